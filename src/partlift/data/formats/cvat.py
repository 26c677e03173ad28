"""Reading CVAT for images 1.1."""

import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from html import unescape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from partlift.data.dataset import HIDDEN, UNLABELLED, VISIBLE, Category
from partlift.data.documents import attribute, number, parse_json, record, typed, xml_elements
from partlift.data.folders import natural_key
from partlift.data.formats import coco
from partlift.data.formats.categories import declare
from partlift.data.formats.drafts import Export, Page, numbered, size_px
from partlift.data.formats.grouping import Group, Point, Region, bounds, objects, turned_bounds, whole

ROOT = "annotations"
KEPT = "partlift"  # The attribute that holds, as JSON, what CVAT has no place for. CVAT passes over it.
CROWD = "iscrowd"
_TRUE = ("1", "true", "True")


def read(path: Path) -> Export:
    export = Export(path, [])
    order: dict[str, int] = {}
    for element in xml_elements(path, 1):
        with record(path, where := f'{element.tag} "{element.get("name", len(export.pages) + 1)}"'):
            if element.tag == "track":
                raise ValueError('this is CVAT\'s video format. Export the task as "CVAT for images 1.1"')
            if element.tag == "meta":
                labels = element.findall(".//labels/label")
                order = {label.findtext("name", ""): at for at, label in enumerate(labels)}
                export.categories = _categories(labels)
            elif element.tag == "image":
                export.pages.append(_page(where, element, path.parent))
    export.landmark_order = lambda name: (
        order.get(name, -1) if not name.isdigit() else -1,
        natural_key(name),
    )
    return export


def _categories(labels: list[Element]) -> list[Category]:
    children: dict[str, dict[str, None]] = defaultdict(dict)
    for label in labels:
        if parent := label.findtext("parent"):
            children[parent][label.findtext("name", "")] = None
    categories = []
    for label in (each for each in labels if not each.findtext("parent")):
        name = label.findtext("name", "")
        names = tuple(children.get(name, ()))
        kept = coco.category_from(_kept(label)) if label.get(KEPT) else None
        if kept and kept.landmarks == names:
            categories.append(replace(kept, name=name))
        elif names:
            categories.append(declare(name, names, _edges(label.findtext("svg", ""), names)))
    return categories


def _edges(svg: str, names: tuple[str, ...]) -> list[tuple[int, int]]:
    """From the skeleton's drawing, whose circles give each node a label and whose lines join nodes."""
    tags = [dict(re.findall(r'\bdata-([\w-]{1,20})="([^"]*)"', tag)) for tag in svg.split("<")]
    index = {name: at for at, name in enumerate(names)}
    node = {str(at + 1): at for at in range(len(names))}
    node |= {
        t.get("node-id", ""): index.get(unescape(t["label-name"]), -1) for t in tags if "label-name" in t
    }
    return [
        (node.get(t["node-from"], -1), node.get(t.get("node-to", ""), -1)) for t in tags if "node-from" in t
    ]


def _page(where: str, image: Element, folder: Path) -> Page:
    entry = {"id": image.get("id", ""), **_kept(image), "file_name": attribute(image, "name")}
    page = coco.page_from(entry, folder)
    page.width, page.height = size_px(number(image, "width", 0), number(image, "height", 0))
    if not image.get(KEPT):
        page.id = int(entry["id"]) if entry["id"].isdecimal() else None
    if image.get("subset"):
        page.extra["subset"] = image.get("subset")
    groups: dict[Hashable, Group] = defaultdict(Group)
    for shape in image:
        group = shape.get("group_id", "0")
        _add(where, shape, groups[None if group in ("0", "") else group])
    page.drafts = objects(where, groups)
    return page


def _add(where: str, shape: Element, group: Group) -> None:
    label = shape.get("label")
    if shape.tag == "skeleton":
        flag = _flag(shape)
        points = [
            Point(attribute(each, "label"), *_pairs(each)[0], min(flag, _flag(each)))
            for each in shape.iterfind("points")
            if each.get("points")
        ]
        group.wholes.append(whole(where, attribute(shape, "label"), points))
        group.wholes[-1].extra = _attributes(shape)
    elif shape.get("outside") in _TRUE:
        return
    elif shape.tag == "points":
        pairs, flag = _pairs(shape), _flag(shape)
        if len(pairs) == 1:
            group.points.append(Point(attribute(shape, "label"), *pairs[0], flag))
        else:
            points = [
                Point(name, *pair, flag) for name, pair in zip(numbered(len(pairs)), pairs, strict=True)
            ]
            group.wholes.append(whole(where, label, points))
    elif region := _region(shape):
        region.extra = _kept(shape) | _attributes(shape)
        region.id = region.extra.pop("id", None)
        region.crowd = any(each.get("name") == CROWD and each.text in _TRUE for each in shape)
        group.regions.append(region)


def _region(shape: Element) -> Region | None:
    label = shape.get("label")
    if shape.tag == "polygon":
        pairs = _pairs(shape)
        return Region(label, bounds(pairs), False, [value for pair in pairs for value in pair])
    if shape.tag == "cuboid":
        corners = [f"{corner}{face}" for face in "12" for corner in ("tl", "tr", "bl", "br")]
        return Region(
            label, bounds([(number(shape, f"x{c}"), number(shape, f"y{c}")) for c in corners]), False
        )
    if shape.tag == "box":
        x, y, right, bottom = (number(shape, name) for name in ("xtl", "ytl", "xbr", "ybr"))
        width, height = right - x, bottom - y
    elif shape.tag == "ellipse":
        width, height = 2 * number(shape, "rx"), 2 * number(shape, "ry")
        x, y = number(shape, "cx") - width / 2, number(shape, "cy") - height / 2
    elif shape.tag == "mask":
        x, y, width, height = (number(shape, name) for name in ("left", "top", "width", "height"))
    else:
        return None
    box = turned_bounds((x, y, width, height), (x + width / 2, y + height / 2), number(shape, "rotation", 0))
    return Region(label, box, shape.tag == "box")


def _flag(shape: Element) -> int:
    return (
        UNLABELLED if shape.get("outside") in _TRUE else HIDDEN if shape.get("occluded") in _TRUE else VISIBLE
    )


def _pairs(shape: Element) -> list[tuple[float, float]]:
    text = attribute(shape, "points")
    try:
        return [(float(x), float(y)) for x, y in (pair.split(",") for pair in text.rstrip("; ").split(";"))]
    except ValueError:
        raise ValueError(f'points="{text[:60]}" is not x,y;x,y') from None


def _attributes(shape: Element) -> dict[str, Any]:
    """In the field that CVAT's own COCO export uses."""
    values = {
        each.get("name"): each.text or "" for each in shape.iterfind("attribute") if each.get("name") != CROWD
    }
    return {"attributes": values} if values else {}


def _kept(element: Element) -> dict[str, Any]:
    text = element.get(KEPT)
    return typed(parse_json(text), dict[str, Any]) if text else {}
