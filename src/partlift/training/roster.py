"""Which photos teach a category, which test it, and which may serve as background."""

from collections.abc import Iterable
from concurrent.futures import Executor

import numpy as np

from partlift.data.dataset import Category, Label, Photo
from partlift.features.protocol import Identity
from partlift.model.trained import AnyHead, HeldOut, Tally, Trained
from partlift.parts.layout import Layout
from partlift.parts.scenes import Placement
from partlift.training import examples, self_training, sources
from partlift.training.groups import HELD_OUT_SHARE, group_ids, hold_out
from partlift.training.material import Material


class Roster:
    """One category's photos.

    Attributes:
        layout: Its parts; None for boxes alone.
        placed: Its labels, completed by the shape.
        shown: The photos of it that are used, `most_shown` at most.
        held_out: Those of them that are tested before they are taught.
        known: Photos that certainly do not show it.
        searched: Photos with no label, which a first model is to check.
    """

    def __init__(
        self,
        material: Material,
        category: Category,
        most_shown: int,
        most_backgrounds: int,
        pool: Executor,
        rng: np.random.Generator,
    ) -> None:
        self._objects = [photo for photo, _ in material.dataset.objects(category.name)]
        showing, learned = list(dict.fromkeys(self._objects)), material.shapes[category]
        self._suspects = learned.suspects if learned else 0
        self.layout = Layout(learned.shape) if learned else None
        self.placed: dict[Label, Placement] = (
            examples.placements(learned, self.layout) if learned and self.layout else {}
        )
        marked = {photo for photo in showing if any(label in self.placed for label in photo.labels)}
        self.shown = sources.some(showing, most_shown, rng, first=marked)
        labelled = [photo for photo in self.shown if not self_training.is_model_labelled(photo)]
        material.progress(f"{category.name}: looking for repeated photos", 0)
        self.held_out = hold_out(labelled, group_ids(labelled, pool.map), rng)
        others, self._empty = sources.without(material.dataset, set(showing))
        self.known = sources.some([*others, *material.backgrounds], most_backgrounds, rng)
        some_empty = sources.some(self._empty, most_backgrounds, rng)
        self.searched = sources.affordable(some_empty, material.scales, most_backgrounds)

    def unseen(self, clear: list[Photo], rng: np.random.Generator) -> list[Photo]:
        """The backgrounds to hold out, once the first model has found nothing in the photos `clear`."""
        backgrounds = [*self.known, *clear]
        return sources.some(backgrounds, round(HELD_OUT_SHARE * len(backgrounds)), rng)

    def tally(self, clear: list[Photo]) -> Tally:
        showing = set(self._objects)
        return Tally(
            photos=len(showing),
            objects=len(self._objects),
            suspect_labels=self._suspects,
            backgrounds=len(self.known) + len(clear),
            set_aside=len(self.searched) - len(clear),
            not_searched=len(self._empty) - len(self.searched),
            model_labelled=sum(map(self_training.is_model_labelled, showing)),
        )


def assembled(
    material: Material, features: Identity, taught: Iterable[tuple[AnyHead, Tally, HeldOut | None]]
) -> Trained[AnyHead]:
    """The model of each category's head, tally and held-out figures."""
    rows = list(taught)
    tallies = {head.category.name: tally for head, tally, _ in rows}
    held_out = {head.category.name: test for head, _, test in rows if test}
    heads = tuple(head for head, _, _ in rows)
    return Trained(features, material.scales, heads, tallies, held_out, material.options.detector)
