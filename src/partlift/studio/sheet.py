"""One photo's labels as the studio holds them: with who placed each thing, the user or the model."""

import hashlib
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, json

from partlift.data import limits

MAX_OBJECTS = 999  # A photo. An annotation's id is its photo's id x 1000, plus its place in the photo.
ENOUGH_POINTS = 4  # To fit a pose, and to make a box that means something.
Coordinate = Annotated[float, Meta(ge=-limits.COORDINATE, le=limits.COORDINATE)]


class Point(Struct, frozen=True):
    """A landmark in pixels. It is `suggested` from when the model places it until the user accepts it."""

    x: Coordinate
    y: Coordinate
    hidden: bool = False
    suggested: bool = False


class Reading(Struct, frozen=True):
    """Where the detector saw an object's landmarks. `keypoints` has x, y and COCO's flag for each."""

    score: Annotated[float, Meta(ge=0, le=1)]
    keypoints: tuple[tuple[Coordinate, Coordinate, float], ...]
    sigma: tuple[Coordinate, ...]


class Outline(Struct, frozen=True):
    """One object. Its box follows its points, or was found by the model, or is the user's own."""

    category_id: int
    points: tuple[Point | None, ...]
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    box_by: Literal["points", "model", "user"] = "points"
    crowd: bool = False
    readings: tuple[Reading, ...] = ()  # Kept until acceptance, so that a correction can refit the rest.
    extra: dict[str, Any] = {}  # An imported annotation's other fields.

    @property
    def placed(self) -> int:
        """How many landmarks the user has placed or accepted."""
        return sum(point is not None and not point.suggested for point in self.points)

    @property
    def suggested(self) -> bool:
        return self.box_by == "model" or any(point is not None and point.suggested for point in self.points)

    def trains(self, photo_done: bool) -> bool:
        """Whether this is a finished object that owes nothing unaccepted to the model."""
        if self.crowd or self.suggested or min(self.box[2:]) < 2:
            return False
        return photo_done or self.box_by == "user" or self.placed >= min(ENOUGH_POINTS, len(self.points))


class Tally(Struct, frozen=True):
    """A photo is `reviewed` once the user has vouched for anything in it."""

    reviewed: bool
    trainable: int
    unfinished: int
    training_revision: str


class Sheet(Struct, frozen=True):
    """`done` is the user's word that every object in the photo is labelled, be there none."""

    objects: Annotated[tuple[Outline, ...], Meta(max_length=MAX_OBJECTS)] = ()
    done: bool = False

    def tally(self) -> Tally:
        training = [each for each in self.objects if each.trains(self.done)]
        return Tally(
            reviewed=self.done or any(each.placed or each.box_by == "user" for each in self.objects),
            trainable=len(training),
            unfinished=sum(not each.crowd for each in self.objects) - len(training),
            training_revision=fingerprint(training) if training else "",
        )


def fingerprint(*values: object) -> str:
    return hashlib.sha256(json.encode(values)).hexdigest()[:16]
