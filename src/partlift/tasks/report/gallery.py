"""The worst photos, each cut down to the object in question."""

import base64
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from partlift.arrays import Array, Box
from partlift.data import photos
from partlift.data.dataset import Category, Label, Photo
from partlift.data.detection import Detection
from partlift.data.encoding import jpeg
from partlift.geometry import boxes
from partlift.options import DEFAULT_SCORE
from partlift.render.drawing import draw
from partlift.tasks.evaluation import Scored
from partlift.tasks.report.breakdown import Objects

SIZE_PX = np.array([560, 420])
_SHOWN = 6
_CONTEXT = 1.45


@dataclass(frozen=True, eq=False)
class Card:
    """A picture with the result drawn in. The page lays the labels over it, in the picture's pixels."""

    file_name: str
    caption: str
    jpeg_base64: str
    label_boxes: list[list[float]]
    landmarks: list[tuple[str, list[float], list[float]]]  # The name, the label and the result.


def worst_fits(scored: Scored, objects: Objects) -> list[Card]:
    errors, within, cards = objects.errors, objects.within, []
    flawed = (within.sum(1) < errors.labelled.sum(1)) | objects.misplaced
    rows = [row for row in np.argsort(-errors.per_object) if flawed[row] and objects.results[row]]
    for row in rows[:_SHOWN]:
        caption = f"{within[row].sum()} of {errors.labelled[row].sum()} landmarks within tolerance"
        if not np.isnan(objects.turned_deg[row]):
            caption += f", viewpoint {objects.turned_deg[row]:.0f}° off"
        photo, label, result = objects.photos[row], objects.labels[row], objects.results[row]
        cards.append(_card(photo, label.box, caption, scored.category, result, (label, errors.order[row])))
    return cards


def missed(scored: Scored, objects: Objects, unreadable: Collection[Photo]) -> list[Card]:
    """The largest first: those have the least excuse."""
    by_area = np.argsort(-boxes.area(objects.errors.box))
    rows = [row for row in by_area if objects.missed[row] and objects.photos[row] not in unreadable]
    cards = []
    for row in rows[:_SHOWN]:
        caption = f"Found only at score {objects.score[row]:.2f}" if objects.score[row] else "Not found"
        cards.append(_card(objects.photos[row], objects.labels[row].box, caption, scored.category))
    return cards


def false_alarms(scored: Scored) -> list[Card]:
    cards = []
    for match in [match for match in scored.ranking.matches if match.outcome == "miss"][:_SHOWN]:
        found = match.detection
        if found.score >= DEFAULT_SCORE:
            labels = [label for label in match.photo.labels if label.category == found.category]
            overlap = max((boxes.iou(found.bbox, label.box) for label in labels), default=0)
            why = f"overlaps a label by {overlap:.0%}" if overlap > 0.1 else "no label here"
            cards.append(
                _card(match.photo, found.bbox, f"Score {found.score:.2f}, {why}", scored.category, found)
            )
    return cards


def _card(
    photo: Photo,
    box: Box,
    caption: str,
    category: Category,
    result: Detection | None = None,
    compared: tuple[Label, Array] | None = None,
) -> Card:
    picture = Image.fromarray(photos.load(photo).pixels)
    scale = min(_CONTEXT * (box[2:] / SIZE_PX).max(), (picture.size / SIZE_PX).max())
    span = np.round(SIZE_PX * max(scale, 0.1))
    room, zoom = picture.size - span, SIZE_PX / span
    origin = np.round(np.where(room < 0, room / 2, np.clip(boxes.centre(box) - span / 2, 0, room)))

    def moved(points: Array) -> Array:
        return (points - origin) * zoom

    def moved_box(box: Box) -> Box:
        return np.concatenate([moved(box[:2]), box[2:] * zoom])

    crop = picture.crop((*origin.tolist(), *(origin + span).tolist()))
    pixels = np.array(crop.resize(tuple(SIZE_PX.tolist()), Image.Resampling.BICUBIC))
    landmarks = []
    if result:
        points_px = moved(result.keypoints[:, :2])
        keypoints = np.column_stack([points_px, result.keypoints[:, 2]])
        parts = tuple(replace(part, polygon=moved(part.polygon)) for part in result.parts)
        shown = replace(
            result, bbox=moved_box(result.bbox), keypoints=keypoints, sigma=result.sigma * 0, parts=parts
        )
        pixels = draw(pixels, [shown], [category])
        if compared:
            label, order = compared
            landmarks = [
                (category.landmarks[at], _plain(moved(label.points_px[at])), _plain(points_px[order[at]]))
                for at in np.flatnonzero(label.flags)
            ]
    labels = [compared[0]] if compared else [each for each in photo.labels if each.category == category.name]
    label_boxes = [_plain(moved_box(label.box)) for label in labels]
    return Card(photo.file_name, caption, base64.b64encode(jpeg(pixels, 78)).decode(), label_boxes, landmarks)


def _plain(values: Array) -> list[float]:
    return values.round(1).tolist()
