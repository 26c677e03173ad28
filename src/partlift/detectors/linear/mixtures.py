"""A part's appearances, told apart by its neighbours' places in 3D; Hejrati (2015), eq. 3.6 and 3.7."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.parts.layout import Layout
from partlift.parts.templates import Templates

_NEIGHBOURS = 3
_OBJECTS_A_MIXTURE = 8  # With fewer, a template learns its examples and not the part.


def _relative(in_camera: Points3D, neighbours: Array) -> Array:
    """(V, P, 3 N) where each part's neighbours are from it; eq. 3.6."""
    return (in_camera[:, neighbours] - in_camera[:, :, None]).reshape(*in_camera.shape[:2], -1)


def _hidden(layout: Layout, templates: Templates) -> Array:
    """(V, P) whether the object hides each of its own parts."""
    return layout.shape.facing(templates.views)[:, layout.ends].min(axis=-1) < 0.5


@dataclass(frozen=True, eq=False)
class Mixtures:
    """F mixtures of P parts.

    Attributes:
        neighbours: (P, N) the parts nearest to each.
        parts: (F,) the part that each mixture is of, in rising order.
        hidden: (F,) whether it is an occlusion mixture, for views in which the object hides that part.
        means: (F, 3 N) the usual places of the neighbours, in the camera's frame.
        blank: (F,) whether its template is all zeros, and so is never looked up.
    """

    neighbours: Array
    parts: Array
    hidden: Array
    means: Array
    blank: Array

    @classmethod
    def of(
        cls, layout: Layout, seen: Templates, objects: int, most: tuple[int, int], seed: int
    ) -> "Mixtures":
        """By k-means on the views `seen` of so many different objects.

        Each part has at `most` so many visible mixtures and hidden ones. For 0 hidden, it has one blank.
        """
        from sklearn.cluster import KMeans

        mean = layout.part_shape.mean
        neighbours = np.argsort(np.linalg.norm(mean[:, None] - mean, axis=-1), axis=1)[:, 1 : 1 + _NEIGHBOURS]
        relative, hidden = _relative(seen.in_camera(layout.part_shape), neighbours), _hidden(layout, seen)
        rows = []
        for part in range(len(mean)):
            for state, allowed in zip((False, True), most, strict=True):
                own = relative[hidden[:, part] == state, part]
                if len(own):
                    affordable = round(objects * len(own) / len(seen) / _OBJECTS_A_MIXTURE)
                    count = max(min(allowed, affordable, len(np.unique(own.round(3), axis=0))), 1)
                    centres = KMeans(count, n_init=2, random_state=seed).fit(own).cluster_centers_
                    rows += [(part, state, centre, allowed == 0) for centre in centres]
        return cls(neighbours, *map(np.array, zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.parts)

    def chosen(self, layout: Layout, templates: Templates) -> Array:
        """(V, P) each part's mixture: the nearest, and of the right state if training saw that; eq. 3.7."""
        relative = _relative(templates.in_camera(layout.part_shape), self.neighbours)
        gaps = ((relative[:, self.parts] - self.means) ** 2).sum(axis=-1)
        gaps += gaps.max() * (_hidden(layout, templates)[:, self.parts] != self.hidden)
        owned = (np.flatnonzero(self.parts == part) for part in range(len(self.neighbours)))
        return np.column_stack([own[gaps[:, own].argmin(axis=1)] for own in owned])
