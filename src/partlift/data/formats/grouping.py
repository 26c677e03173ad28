"""Objects from loose shapes, for tools in which a box and its points are drawn one by one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from partlift.arrays import Array, Box
from partlift.data import limits
from partlift.data.formats.drafts import Draft, check_landmark_count
from partlift.geometry import boxes

_REACH = 0.05  # Of a box's sides: a point drawn on the outline often lands just outside.
_SAME_OBJECT_IOU = 0.7  # Between a rectangle and the bounds of a polygon.


class Point(NamedTuple):
    name: str
    x: float
    y: float
    flag: int


@dataclass(eq=False, slots=True)
class Region:
    """A rectangle, or the bounds of another outline. `polygon` is flat x, y."""

    label: str | None
    box: Box
    rectangle: bool = True
    polygon: list[float] | None = None
    id: object = None
    crowd: bool = False
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Group:
    """Shapes with one group id. `wholes` were drawn as one object, such as a skeleton."""

    regions: list[Region] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    wholes: list[Draft] = field(default_factory=list)


def bounds(points: Sequence[Sequence[float]]) -> Box:
    if not all(len(point) == 2 and abs(point[0]) + abs(point[1]) < limits.COORDINATE for point in points):
        raise ValueError("an outline's points are not usable x, y pairs")
    xs, ys = zip(*points, strict=True)
    return np.array([min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)], float)


def turned_bounds(box: Sequence[float], pivot: Sequence[float], clockwise_deg: float) -> Box:
    x, y, width, height = box
    corners = [(x, y), (x + width, y), (x, y + height), (x + width, y + height)]
    upright = bounds(corners)
    if not clockwise_deg % 360:
        return upright
    sine, cosine = np.sin(np.radians(clockwise_deg % 360)), np.cos(np.radians(clockwise_deg % 360))
    return boxes.around(np.subtract(corners, pivot) @ [[cosine, sine], [-sine, cosine]] + pivot)


def whole(where: str, category: str | None, points: Sequence[Point]) -> Draft:
    """One object from its points, whose names must differ."""
    check_landmark_count(len(points))
    if repeated := _repeated(points):
        raise ValueError(
            f'the point "{repeated}" is drawn twice, and nothing says which object each belongs to. '
            "Give each landmark its own name, and put each object's box and points in one group"
        )
    ordered = sorted(points)
    rows = np.array([point[1:] for point in ordered], float).reshape(-1, 3)
    return Draft(where, category, tuple(point.name for point in ordered), rows)


def objects(where: str, groups: dict[Hashable, Group], ungrouped_is_a_group: bool = True) -> list[Draft]:
    """The objects of one photo. The key of the shapes without a group is None.

    A group is an object. Points that lack a region take an ungrouped one that holds them, and every region
    that is left is an object without landmarks.
    """
    loose = groups.get(None, Group())
    free = _merge_outlines(loose.regions)
    drafts = [draft for key, group in groups.items() if key is not None for draft in _of_group(where, group)]
    drafts += loose.wholes
    bare = [draft for draft in drafts if draft.box is None]
    drafts += _of_points(where, loose.points, free, ungrouped_is_a_group)
    for draft in bare if free else ():
        fitting = [region for region in free if draft.category in (None, region.label)]
        holding = _holds(fitting, draft.rows[draft.rows[:, 2] > 0, :2]).all(axis=1)
        if holding.any() and draft.rows[:, 2].any():
            _give(draft, min((fitting[at] for at in np.flatnonzero(holding)), key=_preference), free)
    return drafts + [_give(Draft(where, None), region, [region]) for region in free]


def _of_group(where: str, group: Group) -> list[Draft]:
    regions = _merge_outlines(group.regions, always=sum(region.rectangle for region in group.regions) == 1)
    drafts = group.wholes + _of_points(where, group.points, regions, together=True)
    if len(group.wholes) == 1 and regions:
        _give(group.wholes[0], max(regions, key=lambda region: boxes.area(region.box)), regions)
    return drafts + [_give(Draft(where, None), region, [region]) for region in regions]


def _of_points(where: str, points: list[Point], regions: list[Region], together: bool) -> list[Draft]:
    """One object, unless names repeat or the points are shared out among boxes. Takes from `regions`."""
    if not points or not regions:
        return [whole(where, None, points)] if points else []
    if len(points) * len(regions) > limits.LOOSE_PAIRS:
        raise ValueError(
            "it has too many ungrouped points and boxes to match. Put each object's in one group"
        )
    held = _holds(regions, np.array([(point.x, point.y) for point in points]))
    counts = held.sum(axis=1)
    best = min(range(len(regions)), key=lambda at: (-counts[at], _preference(regions[at])))
    repeated = _repeated(points)
    if repeated or counts[best] < len(points):
        owners = _share_out(points, regions, held)
        if owners and (repeated or all(len(each) > 1 for each in owners.values())):
            return [_give(whole(where, None, each), region, regions) for region, each in owners.items()]
    draft = whole(where, None, points)
    return [_give(draft, regions[best], regions) if together or counts[best] == len(points) else draft]


def _share_out(points: list[Point], regions: list[Region], held: Array) -> dict[Region, list[Point]] | None:
    """Each point's region, where position, names and drawing order leave no doubt."""
    load: Counter[str | None] = Counter()
    for region, count in zip(regions, held.sum(axis=1).tolist(), strict=True):
        load[region.label] += count
    choices = []
    for column in held.T:  # A number plate's box does not take points from its car's.
        near = [regions[at] for at in np.flatnonzero(column)]
        most = max((load[region.label] for region in near), default=0)
        choices.append({region for region in near if load[region.label] == most})
    for _ in range(len(regions) + 2):
        settled = [next(iter(each)) if len(each) == 1 else None for each in choices]
        if all(settled):
            owners = defaultdict(list)
            for point, owner in zip(points, filter(None, settled), strict=True):
                owners[owner].append(point)
            return owners
        filled = {(owner, point.name) for owner, point in zip(settled, points, strict=True)}
        before, after = _latest(settled), _latest(settled[::-1])[::-1]
        narrowed = [
            each if settled[at] else {region for region in each if (region, points[at].name) not in filled}
            for at, each in enumerate(choices)
        ]
        if narrowed == choices:  # People finish one object before the next.
            around = [{a, b} - {None} for a, b in zip(before, after, strict=True)]
            narrowed = [
                each & near if len(near) == 1 else each for each, near in zip(choices, around, strict=True)
            ]
        if narrowed == choices or not all(narrowed):
            break
        choices = narrowed
    return None


def _latest(regions: list[Region | None]) -> list[Region | None]:
    latest = None
    return [latest := region or latest for region in regions]


def _merge_outlines(regions: list[Region], always: bool = False) -> list[Region]:
    """The regions, less the outlines that draw a rectangle's object again. The rectangle keeps those."""
    rectangles = [region for region in regions if region.rectangle]
    if len(rectangles) in (0, len(regions)):
        return list(regions)
    frames, kept = np.array([region.box for region in rectangles]), list(rectangles)
    for outline in (region for region in regions if not region.rectangle):
        overlap = boxes.iou(frames, outline.box)
        if not always and overlap.max() < _SAME_OBJECT_IOU:
            kept.append(outline)
        elif outline.polygon:
            rectangles[int(overlap.argmax())].extra.setdefault("segmentation", []).append(outline.polygon)
    return kept


def _holds(regions: Sequence[Region], points: Array) -> Array:
    """(regions, points)"""
    box = np.array([region.box for region in regions]).reshape(-1, 1, 4)
    margin = _REACH * box[..., 2:]
    return boxes.contains(box + np.concatenate([-margin, 2 * margin], axis=-1), points)


def _preference(region: Region) -> tuple[bool, float]:
    return not region.rectangle, float(boxes.area(region.box))


def _give(draft: Draft, region: Region, pool: list[Region]) -> Draft:
    pool.remove(region)
    draft.category = draft.category or region.label
    draft.box, draft.id, draft.crowd = region.box.tolist(), region.id, region.crowd
    draft.extra = region.extra | draft.extra | ({"segmentation": [region.polygon]} if region.polygon else {})
    return draft


def _repeated(points: Sequence[Point]) -> str | None:
    names = [point.name for point in points]
    return None if len(set(names)) == len(names) else Counter(names).most_common(1)[0][0] or '""'
