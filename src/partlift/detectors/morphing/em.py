"""Variational EM for photos whose viewpoints are given. Each step maximises one bound, so it never falls.

The posterior is factorised into a Dirichlet over each photo's proportions and a part for each cell. The key
view that a cell's words or a photo's proportions come from keeps its prior, S.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln, polygamma

from partlift.arrays import Array
from partlift.detectors.morphing import constraints
from partlift.detectors.morphing.parts import Layout, PartModel, log_gaussians, monomials
from partlift.detectors.morphing.priors import Priors, word_scores
from partlift.detectors.morphing.recipe import Recipe
from partlift.detectors.morphing.statistics import Statistics

_LEAST_CONCENTRATION = 0.05  # Lower rules a part out of a key view for good.
_DIRICHLET_ROUNDS = 4


@dataclass(eq=False)
class Observation:
    """One photo's N cells in the plane of its face.

    Attributes:
        words: (N, W) Y.
        points: (N, 2) X, with the post-warp undone.
        area: That the cells cover there.
        blend: (C,) S.
        posterior: (K + 1,) the Dirichlet over its proportions, once it has one.
    """

    words: sparse.csr_array
    points: Array
    area: float
    face: int
    blend: Array
    posterior: Array | None = None


Instances: TypeAlias = Sequence[Sequence[Observation]]


@dataclass(frozen=True, eq=False)
class Learner:
    """`clutter` (W,) is the probability of each word of `books` codebooks outside objects."""

    clutter: Array
    books: int
    recipe: Recipe

    def priors(self, seen: Statistics, layout: Layout) -> Priors:
        return Priors.of(seen, layout.sphere, self.books, self.recipe)

    def maximised(self, seen: Statistics, layout: Layout, priors: Priors | None = None) -> PartModel:
        """The M step, going on from `layout`."""
        priors = priors or self.priors(seen, layout)
        photos = seen.photos[:, None] + priors.photos
        log_shares = (seen.log_shares + priors.photos * priors.log_shares) / photos
        layout = replace(layout, concentrations=_concentrations(layout.concentrations, log_shares))
        layout = constraints.placed(layout, seen.moments, self.recipe)
        return self.model(seen, layout, priors)

    def model(self, seen: Statistics, layout: Layout, priors: Priors | None = None) -> PartModel:
        priors = priors or self.priors(seen, layout)
        return PartModel(layout, word_scores(seen, priors, self.clutter, self.books, self.recipe))

    def expected(self, model: PartModel, instances: Instances) -> tuple[Statistics, float]:
        """The E step, and the photos' share of the bound before their posteriors were updated."""
        each = (self._expected(model, photos) for photos in instances)
        return functools.reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), each)

    def _expected(self, model: PartModel, photos: Sequence[Observation]) -> tuple[Statistics, float]:
        layout, bound = model.layout, 0.0
        seen = Statistics.none(layout.sphere, len(layout.points), len(self.clutter))
        for photo in photos:
            keys, blend = layout.sphere.faces[photo.face], photo.blend
            prior = blend @ layout.concentrations[keys]
            posterior = prior if photo.posterior is None else photo.posterior
            gaussians = log_gaussians(blend @ layout.means[photo.face], layout.covariances[photo.face])
            scores = photo.words @ np.tensordot(blend.astype(np.float32), model.word_scores[keys], 1)
            scores = scores + monomials(photo.points) @ gaussians.T + np.log(photo.area)
            # A first posterior is the prior, whose expected logarithms would shut out every small part.
            log_shares = np.log(prior / prior.sum()) if photo.posterior is None else _log_shares(posterior)
            scores = np.pad(scores, ((0, 0), (0, 1))) + log_shares
            peaks = scores.max(axis=1, keepdims=True)
            assignments = np.exp(scores - peaks)
            totals = assignments.sum(axis=1, keepdims=True)
            bound += (peaks + np.log(totals)).sum() - _dirichlet(posterior, log_shares)
            bound += blend @ _dirichlet(layout.concentrations[keys], log_shares)
            record(seen, photo, assignments / totals, keys, prior)
        return seen.of_one_instance(), float(bound)

    def rounds(
        self, model: PartModel, photos: Instances, earlier: Statistics
    ) -> Iterator[tuple[PartModel, Statistics, float]]:
        """Endless EM on `photos`, on top of `earlier` statistics: each model, its photos' and its bound."""
        seen = self.expected(model, photos)[0]
        priors = self.priors(earlier + seen, model.layout)
        while True:
            model = self.maximised(earlier + seen, model.layout, priors)
            layout = model.layout
            seen, bound = self.expected(model, photos)
            photos_before = earlier.photos + priors.photos
            log_shares = (earlier.log_shares + priors.photos * priors.log_shares) / photos_before[:, None]
            bound += photos_before @ _dirichlet(layout.concentrations, log_shares)
            bound += float(((earlier.words + priors.words) * model.word_scores).sum(dtype=float))
            yield model, seen, bound + constraints.log_density(layout, earlier.moments, self.recipe)


def record(seen: Statistics, photo: Observation, assignments: Array, keys: Array, prior: Array) -> None:
    """Add a photo whose cells have the parts `assignments` (N, K + 1), rho, and update its posterior."""
    cells, blend, parts = assignments.sum(axis=0), photo.blend, assignments[:, :-1]
    photo.posterior = prior + cells
    seen.photos[keys] += blend
    seen.cells[keys] += np.outer(blend, cells)
    seen.log_shares[keys] += np.outer(blend, _log_shares(photo.posterior))
    seen.words[keys] += blend.astype(np.float32)[:, None, None] * (photo.words.T @ parts.astype(np.float32))
    joint = np.hstack([np.broadcast_to(blend, (len(parts), len(blend))), photo.points])
    products = (joint[:, :, None] * joint[:, None]).reshape(len(joint), -1)
    seen.moments[photo.face] += (parts.T @ products).reshape(seen.moments.shape[1:])


def _log_shares(concentrations: Array) -> Array:
    return digamma(concentrations) - digamma(concentrations.sum(axis=-1, keepdims=True))


def _dirichlet(concentrations: Array, log_shares: Array) -> Array:
    """The expected log density."""
    each = (concentrations - 1) * log_shares - gammaln(concentrations)
    return each.sum(axis=-1) + gammaln(concentrations.sum(axis=-1))


def _concentrations(start: Array, log_shares: Array) -> Array:
    """Minka's (2000) fixed point for a Dirichlet, each round of which raises its likelihood."""
    found = start
    for _ in range(_DIRICHLET_ROUNDS):
        target = digamma(found.sum(axis=1, keepdims=True)) + log_shares
        found = np.where(target >= -2.22, np.exp(target) + 0.5, -1 / (np.minimum(target, -2.22) - digamma(1)))
        for _ in range(3):
            found = found - (digamma(found) - target) / polygamma(1, found)
        found = np.maximum(found, _LEAST_CONCENTRATION)
    return found
