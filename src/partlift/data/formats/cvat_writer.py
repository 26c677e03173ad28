"""Writing CVAT for images 1.1: each object is a skeleton and a box in one group."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from partlift.data.dataset import HIDDEN, UNLABELLED, Category, Dataset, Label, Photo
from partlift.data.formats.coco_writer import DECIMALS, category_record, photo_record, to_json, whereabouts
from partlift.data.formats.copying import copy_names, copy_photos
from partlift.data.formats.cvat import CROWD, KEPT
from partlift.data.outputs import filling
from partlift.errors import InputError
from partlift.files import replacing

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_CROWD_SPEC = (
    f"<attributes><attribute><name>{CROWD}</name><mutable>False</mutable><input_type>checkbox</input_type>"
    "<default_value>false</default_value><values>false</values></attribute></attributes>"
)


def write(dataset: Dataset, path: Path) -> None:
    """The XML alone if `path` ends in .xml, or else a folder with annotations.xml and the photos."""
    if path.suffix.lower() == ".xml":
        _write_xml(dataset, [photo_record(p) | whereabouts(p, path.parent) for p in dataset.photos], path)
        return
    names = copy_names(dataset)
    images = [
        photo_record(p) | {"file_name": n.as_posix()} for p, n in zip(dataset.photos, names, strict=True)
    ]
    with filling(path, dataset.files()) as scratch:
        copy_photos(dataset, [scratch / "images" / name for name in names])
        _write_xml(dataset, images, scratch / "annotations.xml")


def _write_xml(dataset: Dataset, images: Sequence[dict[str, Any]], path: Path) -> None:
    categories = {category.name: category for category in dataset.categories}
    box_labels = {name: _box_label(category, categories) for name, category in categories.items()}
    point_labels = {
        name: [_text(each) for each in category.landmarks] for name, category in categories.items()
    }
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
        file.write(f"<meta><task><size>{len(images)}</size><mode>annotation</mode><labels>\n")
        for name, category in categories.items():
            file.writelines(_label_specs(category, box_labels[name]))
        file.write("</labels></task></meta>\n")
        for frame, (photo, image) in enumerate(zip(dataset.photos, images, strict=True)):
            file.write(_image_tag(frame, photo, image))
            for group, label in enumerate(photo.labels, 1):
                file.writelines(
                    _shapes(label, group, box_labels[label.category], point_labels[label.category])
                )
            file.write("</image>\n")
        file.write("</annotations>\n")


def _box_label(category: Category, categories: dict[str, Category]) -> str:
    """In CVAT a skeleton's label cannot be a box's too."""
    name = category.name
    while category.landmarks and name in categories:
        name += "_box"
    return _text(name)


def _label_specs(category: Category, box_label: str) -> Iterator[str]:
    kept, name = f' {KEPT}="{_text(to_json(category_record(category)))}"', _text(category.name)
    if category.landmarks:
        yield f"<label{kept}><name>{name}</name><type>skeleton</type><attributes/>"
        yield f"<svg>{escape(_drawing(category))}</svg></label>\n"
        for each in map(_text, category.landmarks):
            yield f"<label><name>{each}</name><type>points</type><parent>{name}</parent></label>\n"
        kept = ""
    yield f"<label{kept}><name>{box_label}</name><type>any</type>{_CROWD_SPEC}</label>\n"


def _drawing(category: Category) -> str:
    """The skeleton as CVAT's editor holds it, with the nodes on a circle."""
    angles = [math.tau * at / len(category.landmarks) for at in range(len(category.landmarks))]
    x, y = ([f"{50 + 40 * wave(angle):.2f}" for angle in angles] for wave in (math.cos, math.sin))
    lines = [
        f'<line x1="{x[a]}" y1="{y[a]}" x2="{x[b]}" y2="{y[b]}" data-type="edge" '
        f'data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in category.edges
    ]
    circles = [
        f'<circle r="0.75" cx="{x[at]}" cy="{y[at]}" data-type="element node" data-element-id="{at + 1}" '
        f'data-node-id="{at + 1}" data-label-name="{_text(name)}"></circle>'
        for at, name in enumerate(category.landmarks)
    ]
    return "\n".join(lines + circles)


def _image_tag(frame: int, photo: Photo, image: dict[str, Any]) -> str:
    kept = {key: value for key, value in image.items() if key not in ("file_name", "width", "height")}
    size = f' width="{photo.width}" height="{photo.height}"' if photo.width else ""
    return f'<image id="{frame}" name="{_text(image["file_name"])}"{size} {KEPT}="{_text(to_json(kept))}">\n'


def _shapes(label: Label, group: int, box_label: str, point_labels: list[str]) -> Iterator[str]:
    x, y, width, height = label.box.tolist()
    shared = f'source="file" z_order="0" group_id="{group}"'
    polygons, extra = _polygons(label), {**label.extra, "id": label.id}
    if polygons:
        del extra["segmentation"]
    corners = (_number(value) for value in (x, y, x + width, y + height))
    yield '<box label="{}" occluded="0" xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(box_label, *corners)
    yield f' {shared} {KEPT}="{_text(to_json(extra))}">'
    yield f'<attribute name="{CROWD}">{str(label.crowd).lower()}</attribute></box>\n'
    for polygon in polygons:
        pairs = ";".join(
            f"{_number(a)},{_number(b)}" for a, b in zip(polygon[::2], polygon[1::2], strict=False)
        )
        yield f'<polygon label="{box_label}" occluded="0" points="{pairs}" {shared}/>\n'
    if not point_labels:
        return
    yield f'<skeleton label="{_text(label.category)}" {shared}>\n'
    for name, point, flag in zip(point_labels, label.points_px.tolist(), label.flags.tolist(), strict=True):
        # An unlabelled point waits in the box, where it will be wanted if it is switched on.
        px, py = point if flag else (x + width / 2, y + height / 2)
        yield (
            f'<points label="{name}" outside="{int(flag == UNLABELLED)}" occluded="{int(flag == HIDDEN)}" '
            f'points="{_number(px)},{_number(py)}"/>\n'
        )
    yield "</skeleton>\n"


def _polygons(label: Label) -> list[list[float]]:
    """COCO's `segmentation`, where it is polygons and not a run-length mask."""
    given = label.extra.get("segmentation")
    usable = isinstance(given, list) and all(
        isinstance(each, list) and len(each) >= 6 and all(isinstance(value, int | float) for value in each)
        for each in given
    )
    return list(given or ()) if usable else []


def _number(value: float) -> float:
    return round(value, DECIMALS)


def _text(text: str) -> str:
    if _NOT_XML.search(text):
        raise InputError(f"XML cannot hold the control character in {text!r}. Rename it, or convert to coco.")
    return escape(text, _ESCAPES)
