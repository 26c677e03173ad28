"""Detections drawn on their photo: the one picture behind `--draw`, videos, reports and the demo."""

import colorsys
from collections.abc import Iterable, Sequence
from itertools import pairwise, product

import numpy as np

from partlift.arrays import Array, Box, Pixels, Points3D
from partlift.data.dataset import Category
from partlift.data.detection import Detection, Part
from partlift.geometry import boxes
from partlift.render import lettering
from partlift.render.overlay import Colour, Overlay

# Light, to stand out from their dark rims and carry dark text. None is the red of an occluded point.
PALETTE: tuple[Colour, ...] = (
    (64, 224, 255),
    (255, 214, 64),
    (140, 240, 120),
    (215, 160, 255),
    (255, 170, 110),
    (150, 185, 255),
    (255, 160, 205),
    (110, 240, 205),
)
_DARK, _WHITE, _RED = (16, 20, 28), (255, 255, 255), (255, 64, 64)
_AXES: tuple[Colour, ...] = ((255, 72, 72), (72, 220, 88), (72, 132, 255))  # x, y, z, as in RViz
_GROUND, _GROUND_SQUARES = (150, 255, 170), 6  # Squares along the longest side.
_LONGEST_NAME = 40
_FAR_PX = 1e9  # A landmark farther out than this, or not a number, is left out.


def draw(
    pixels: Pixels, detections: Iterable[Detection], categories: Iterable[Category], ground: bool = False
) -> Pixels:
    """A copy of the photo with each detection's box, wireframe, landmarks, axes and label.

    A visible landmark is a white dot, a self-occluded one a ring at the end of dashed lines, and one that
    something else hides a red cross. The halo round a landmark has the radius `sigma`. The axes are the
    object's x (forward, red), y (left, green) and z (up, blue). A track keeps its colour. A model
    without landmarks shows its parts, each `id` in a colour of its own, fainter the lower its score.
    With `ground`, a grid shows the plane under each 3D shape, as in Hejrati (2015), figure 2.2.
    """
    picture = np.array(pixels, order="C")
    known = {category.name: (index, category.edges) for index, category in enumerate(categories)}
    photo_px = float(np.sqrt(picture.shape[0] * picture.shape[1]))
    best_first = sorted(detections, key=lambda found: -found.score)
    colours = []
    for found in best_first if ground else ():
        _draw_ground(picture, found, max(photo_px / 500, 0.85))
    for found in reversed(best_first):
        index, edges = known.get(found.category, (0, ()))
        colours.append(PALETTE[(index if found.track_id is None else found.track_id) % len(PALETTE)])
        _draw_object(picture, found, edges or neighbour_edges(found.shape_3d), colours[-1], photo_px)
    taken: list[Box] = []
    for found, colour in zip(best_first, reversed(colours), strict=True):
        _draw_label(picture, found, colour, max(round(photo_px / 44), 11), taken)
    return picture


def neighbour_edges(shape: Points3D) -> tuple[tuple[int, int], ...]:
    """A wireframe for landmarks (K, 3) that came without one: their relative neighbourhood graph.

    Two are joined unless a third is clearly nearer to both. That is connected, and a box gets its 12 edges.
    """
    if len(shape) < 2:
        return ()
    distance = np.linalg.norm(shape[:, None] - shape, axis=-1)
    detour = np.array([np.maximum(row, distance).min(axis=1) for row in distance])
    return tuple((a, b) for a, b in np.argwhere(np.triu(detour >= distance * (1 - 1e-6), 1)).tolist())


def _draw_object(
    picture: Pixels, found: Detection, edges: Sequence[tuple[int, int]], colour: Colour, photo_px: float
) -> None:
    box = np.asarray(found.bbox, float)
    side = min(float(boxes.longer_side(box)), 2 * photo_px)
    # Lines follow the photo's size, so that they survive its being shrunk, but never bury a small object.
    stroke = max(min(photo_px / 300, side / 70), photo_px / 900, 0.85)
    usable = (np.abs(found.keypoints[:, :2]) < _FAR_PX).all(axis=1)
    points = found.keypoints[:, :2]
    extent = np.vstack([points[usable], box[:2], box[:2] + box[2:], *(part.polygon for part in found.parts)])
    reach = side / 8 + 8 * stroke
    sheet = Overlay(picture, extent.min(axis=0) - reach, extent.max(axis=0) + reach)

    radii = np.minimum(np.nan_to_num(found.sigma), side / 8)
    for index in np.argsort(-radii):
        if usable[index] and radii[index] > 2 * stroke:
            # Wide halos are fainter, or they would veil the object.
            sheet.circle(points[index], radii[index], colour, opacity=min(0.008 * side / radii[index], 0.25))
    _draw_parts(sheet, found.parts, stroke)
    _draw_box(sheet, box, colour, stroke)
    states = found.visibility or tuple("visible" if v == 2 else "occluded" for v in found.keypoints[:, 2])
    _draw_wireframe(
        sheet, points, [edge for edge in edges if usable[list(edge)].all()], states, colour, stroke
    )
    if found.viewpoint is not None:
        _draw_axes(sheet, boxes.centre(box), found.viewpoint.rotation, side / 8 + 3 * stroke, stroke)
    for index in sorted(np.flatnonzero(usable), key=lambda index: states[index] == "visible"):
        _draw_landmark(sheet, points[index], states[index], colour, stroke)
    sheet.press()


def part_colour(number: int) -> Colour:
    """Hues by the golden angle, so that parts with neighbouring numbers differ most."""
    red, green, blue = colorsys.hsv_to_rgb(number * 0.381966 % 1, 0.85 - 0.25 * (number % 2), 1)
    return round(255 * red), round(255 * green), round(255 * blue)


def _draw_parts(sheet: Overlay, parts: Sequence[Part], stroke: float) -> None:
    for part in sorted(parts, key=lambda part: part.score):
        sheet.polygon(part.polygon, part_colour(part.id), 0.8 * stroke, opacity=0.35 + 0.6 * part.score)


def _draw_ground(picture: Pixels, found: Detection, stroke: float) -> None:
    """The plane through the shape's lowest landmark, at right angles to its upright axis."""
    if found.intrinsics is None:
        return
    square = found.size.max() / _GROUND_SQUARES
    counts = np.ceil(found.size[:2] / 2 / square).astype(int) + 1
    plane = np.stack(
        np.meshgrid(*(square * np.arange(-n, n + 1) for n in counts), -found.size[2] / 2), axis=-1
    )
    in_camera = found.pose.apply(plane[:, :, 0])
    points = found.intrinsics.project(np.where(in_camera[..., 2:] > square / 4, in_camera, np.nan))
    sheet = Overlay(picture, np.zeros(2), np.array(picture.shape[1::-1]))
    for line in (*points, *points.swapaxes(0, 1)):
        for a, b in pairwise(line[(np.abs(line) < _FAR_PX).all(axis=1)]):
            sheet.line(a, b, _GROUND, stroke, opacity=0.6)
    sheet.press()


def _draw_box(sheet: Overlay, box: Box, colour: Colour, stroke: float) -> None:
    """A faint outline with firm corners, which does not compete with the wireframe."""
    corners = boxes.corners(box)
    sides = [(corners[i], corners[(i + turn) % 4]) for i, turn in product(range(4), (1, -1))]
    for a, b in sides[::2]:
        sheet.line(a, b, colour, 0.7 * stroke, opacity=0.6)
    for ink, width, opacity in ((_DARK, 2.2, 0.45), (colour, 1.2, 1)):
        for a, b in sides:
            share = 0.16 * box[2:].min() / max(np.abs(b - a).max(), 1e-9)
            sheet.line(a, a + share * (b - a), ink, width * stroke, opacity)


def _draw_wireframe(
    sheet: Overlay,
    points: Array,
    edges: Sequence[tuple[int, int]],
    states: Sequence[str],
    colour: Colour,
    stroke: float,
) -> None:
    near = [(a, b) for a, b in edges if "self_occluded" not in (states[a], states[b])]
    for a, b in (edge for edge in edges if edge not in near):
        sheet.line(points[a], points[b], colour, 0.75 * stroke, opacity=0.7, dash=3 * stroke)
    for (ink, width, opacity), (a, b) in product(((_DARK, 2.2, 0.5), (colour, 1.1, 1)), near):
        sheet.line(points[a], points[b], ink, width * stroke, opacity)


def _draw_axes(sheet: Overlay, origin: Array, rotation: Array, length: float, stroke: float) -> None:
    for axis in np.argsort(-rotation[2]):  # The one that points at the viewer comes last.
        tip = origin + length * rotation[:2, axis]
        sheet.line(origin, tip, _DARK, 2.3 * stroke, opacity=0.6)
        sheet.line(origin, tip, _AXES[axis], 1.3 * stroke)
        sheet.circle(tip, (1.7 if axis == 0 else 0.9) * stroke, _AXES[axis])


def _draw_landmark(sheet: Overlay, point: Array, state: str, colour: Colour, stroke: float) -> None:
    if state == "visible":
        sheet.circle(point, 2.4 * stroke, _DARK, opacity=0.8)
        sheet.circle(point, 1.7 * stroke, _WHITE)
    elif state == "self_occluded":
        sheet.circle(point, 1.7 * stroke, _DARK, opacity=0.45)
        sheet.circle(point, 1.7 * stroke, colour, width=0.75 * stroke)
    else:
        for (ink, width), slope in product(((_WHITE, 2.0), (_RED, 1.1)), (1, -1)):
            arm = 1.9 * stroke * np.array([1, slope])
            sheet.line(point - arm, point + arm, ink, width * stroke)


def _words(found: Detection) -> tuple[str, ...]:
    names = [name for name in (found.category, found.sub_category) if name]
    words = [name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "..." for name in names]
    if found.track_id is not None:
        words.insert(0, f"#{found.track_id}")
    words.append(f"{found.score:.0%}")
    if found.viewpoint is not None:
        words.append(f"{np.round(found.viewpoint.azimuth) % 360:.0f}°")
    return tuple(words)


def _draw_label(picture: Pixels, found: Detection, colour: Colour, size_px: int, taken: list[Box]) -> None:
    """Put the label at the corner of the box where it least covers those already `taken`, and add it."""
    ink = lettering.line(_words(found), size_px)[: picture.shape[0], : picture.shape[1]]
    size = np.array(ink.shape[::-1])
    x, y, width, height = np.asarray(found.bbox, float)
    rows = (y - size[1], y + height, y - 2 * size[1], y + height + size[1])
    corners = np.array([(left, top) for top, left in product(rows, (x, x + width - size[0]))])
    corners = np.clip(corners, 0, picture.shape[1::-1] - size).round().astype(int)
    places = np.hstack([corners, np.broadcast_to(size, corners.shape)])
    place = places[np.argmin(sum((boxes.covered(places, other) for other in taken), np.zeros(len(places))))]
    taken.append(place)
    under = picture[place[1] : place[1] + size[1], place[0] : place[0] + size[0]]
    plate, share = 0.12 * under + 0.88 * np.array(colour), ink[..., None] / 255
    under[:] = plate * (1 - share) + share * _DARK
