"""Training linear parts: what the structural SVM is shown of them; Hejrati (2015), section 3.6."""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array
from partlift.detectors.linear.framing import in_box
from partlift.detectors.linear.head import Head
from partlift.detectors.linear.mixtures import Mixtures
from partlift.detectors.linear.rendering import Margins, Rendered, Renderer
from partlift.detectors.linear.search import Index, Search, patches
from partlift.detectors.linear.weights import Weights
from partlift.errors import InputError
from partlift.learning.svm import Vector
from partlift.model.trained import Trained
from partlift.options import Preset
from partlift.parts.levels import Level
from partlift.parts.outline import Outline, free_sides
from partlift.parts.pyramid import Geometry, diagonal
from partlift.parts.shape_sets import ShapeSet
from partlift.parts.suppression import clusters
from partlift.parts.templates import Templates
from partlift.shape.fitting import Frames, fit
from partlift.training import schooling, shape_sets
from partlift.training.material import Material
from partlift.training.mining import Allowed, Costs, Syllabus
from partlift.training.samples import Sample


@dataclass(frozen=True)
class _Recipe:
    """What depends on the kind of features.

    Attributes:
        geometry: Of the pyramid.
        mixtures: The most visible mixtures and hidden ones for a part, as `Mixtures.of` takes them.
        among_objects: How far the first templates tell a part from the rest of its object (1), and not from
            the background (0). To a network, all of an object looks much alike.
        costs: The SVM's.
        rival_margin: By how much a true shape should outscore a wholly wrong one.
        cut_share: Of the samples, which are also shown cut by the border.
    """

    geometry: Geometry
    mixtures: tuple[int, int]
    among_objects: float
    costs: Costs
    rival_margin: float
    cut_share: float
    half: float = 0.5
    part_prior: float = 1.0


_ON_HOG = _Recipe(Geometry(18, 5, 16, 3), (6, 0), 0.0, Costs(0.02, 0.02, 0.02), 1.0, 0.0, 0.0, 0.0)
_ON_NETWORKS = _Recipe(Geometry(16, 1, 256, 3), (6, 0), 1.0, Costs(0.02, 0.3, 0.03), 3.0, 0.3)
_TEMPLATES: dict[Preset, int] = {"fast": 100, "normal": 500, "best": 2000}
_MINED_SHAPES = 50
# The SVM starts from linear discriminants, under which a training object's parts gain this much in all. They
# are its prior too: with a few dozen examples a template, the margin alone learns far worse ones.
_START_GAIN, _START_SCORE = 3.0, 2.0
_START_OCCLUDED = -0.3  # Of a part's share of that gain.
_RARE = 0.5  # Of the mean mixture's examples. One with so few starts halfway to its prior.
_OBJECT_PATCHES = 6000
_CLICK_PX = 0.7
_MOST_HITS, _RIVAL_HITS, _RIVALS = 2000, 300, 2
_WRONG_AT = 0.2  # Of the diagonal: the error at which a part is wholly wrong.
_LEAST_WRONG = 0.4  # Of a rival.
_RIVAL_BOX_WEIGHT = 0.05


def train(material: Material) -> Trained[Head]:
    if plain := [category.name for category, learned in material.shapes.items() if learned is None]:
        raise InputError(
            f'{material.dataset.source}: --parts linear needs a 3D shape, and "{plain[0]}" has boxes alone. '
            "Label its landmarks, name the others with --category, or leave out --parts."
        )
    sets, students = shape_sets.chosen(material), list[Student]()
    recipe = _ON_HOG if material.options.features in (None, "hog") else _ON_NETWORKS

    def enrol(syllabus: Syllabus, rng: np.random.Generator) -> Student:
        students.append(Student(sets[syllabus.category], recipe, syllabus, rng))
        return students[-1]

    trained = schooling.train(material, enrol, recipe.geometry, recipe.cut_share)
    heads = (replace(head, templates=each.kept) for head, each in zip(trained.heads, students, strict=True))
    return replace(trained, heads=tuple(heads))


class Student:
    """Its `head` lacks the held-out objects' own shapes, which would flatter it. `kept` has them all."""

    def __init__(
        self, shapes: ShapeSet, recipe: _Recipe, syllabus: Syllabus, rng: np.random.Generator
    ) -> None:
        layout, learned, samples = syllabus.layout, syllabus.learned, syllabus.samples
        assert layout and learned
        placed = [sample.placement for sample in samples if sample.placement]
        points_px, views = (
            np.array([p.points_px for p in placed]),
            np.array([p.sight_from_object for p in placed]),
        )
        labelled, frames = np.array([(sample.box, sample.frame) for sample in samples]).swapaxes(0, 1)
        sigma_px, photos = (
            np.array([p.sigma_px for p in placed]) + _CLICK_PX,
            Frames.of(s.photo for s in samples),
        )
        middles = frames[:, :2] + (frames[:, 2:] - photos.size_px) / 2
        seen = Templates.of(fit(layout.part_shape, points_px - middles[:, None], sigma_px, photos, views))
        mixtures = Mixtures.of(
            layout, seen, round(len(samples) / syllabus.copies), recipe.mixtures, syllabus.options.seed
        )
        renderer = Renderer(layout, mixtures, Margins.of(points_px, labelled, free_sides(labelled, frames)))

        usual, geometry = views.mean(axis=0), syllabus.pyramid.geometry
        count, self._recipe = _TEMPLATES[syllabus.options.preset or "normal"], recipe
        taught, self.kept = shapes.made(usual, count, rng)
        tested = replace(shapes, seen=shape_sets.exemplars(learned, syllabus.held_out)).made(
            usual, count, rng
        )[1]
        own, self._taught = renderer(seen, geometry), renderer(taught, geometry)
        self._truths = {sample: own[index] for index, sample in enumerate(samples)}
        self.start = _discriminants(mixtures, self._truths, syllabus, recipe, rng).flat
        self.floor = np.full(len(self.start), -np.inf)
        self.costs = replace(recipe.costs, rival=0) if syllabus.options.no_wrong_shapes else recipe.costs
        outline = Outline.of(points_px, labelled, frames)
        self._head = Head(syllabus.category, syllabus.pyramid, renderer, self.start, tested, outline)

    def head(self, weights: Array) -> Head:
        return replace(self._head, weights=weights)

    def miner(self, weights: Array, rng: np.random.Generator) -> "Miner":
        renderer, shapes = (
            self._head.renderer,
            self._taught[rng.permutation(len(self._taught))[:_MINED_SHAPES]],
        )
        return Miner(
            Index(Weights(renderer.mixtures, weights), shapes),
            self._truths,
            renderer.margins.sigmas,
            self._recipe.rival_margin,
        )


def _true_patches(sample: Sample, levels: list[Level], truth: Rendered) -> Array:
    assert sample.placement
    return patches(levels, 1, truth.scales, levels[1].cells_of(sample.placement.points_px))


def _discriminants(
    mixtures: Mixtures,
    truths: dict[Sample, Rendered],
    syllabus: Syllabus,
    recipe: _Recipe,
    rng: np.random.Generator,
) -> Weights:
    taught = [sample for sample in truths if sample.photo not in syllabus.held_out] or list(truths)
    sums, counts = np.zeros((len(mixtures), recipe.geometry.template_size)), np.zeros(len(mixtures))
    anywhere, each = [], -(-_OBJECT_PATCHES // len(taught))
    for sample in taught:
        levels, own = sample.stack.levels(), truths[sample].mixtures
        sums[own] += _true_patches(sample, levels, truths[sample])
        counts[own] += 1
        anywhere.append(
            levels[1].patches(levels[1].cells_of(sample.box[:2] + sample.box[2:] * rng.random((each, 2))))
        )
    others, share = np.concatenate(anywhere), recipe.among_objects
    centre = share * others.mean(axis=0)
    covariance = (
        share * others.T @ others / len(others) + (1 - share) * syllabus.covariance - np.outer(centre, centre)
    )

    counts *= ~mixtures.blank
    sums = (sums - counts[:, None] * centre) * ~mixtures.blank[:, None]
    alike = (mixtures.parts == mixtures.parts[:, None]) & (mixtures.hidden == mixtures.hidden[:, None])
    prior, pull = (
        recipe.part_prior * alike @ sums / (alike @ counts + 1)[:, None],
        _RARE * counts[~mixtures.blank].mean(),
    )
    means = (sums + pull * prior) / (counts + pull)[:, None]
    templates = replace(syllabus, covariance=covariance).discriminants(means)
    templates *= _START_GAIN * len(taught) / max((templates * sums).sum(), 1e-9)
    usual, gains = templates @ centre, (templates * means).sum(axis=1)
    occluded = usual + _START_OCCLUDED * _START_GAIN * len(taught) / counts.sum()
    return Weights.of(
        mixtures,
        templates,
        -usual - recipe.half * gains,
        occluded,
        _START_SCORE - _START_GAIN * (1 - recipe.half),
    )


@dataclass(frozen=True, eq=False)
class Miner:
    """`index` has a few shapes drawn from the set, and `box_sigmas` are those of `Margins`."""

    index: Index
    truths: dict[Sample, Rendered]
    box_sigmas: Array
    rival_margin: float

    def truth(self, sample: Sample) -> Vector:
        """A part that is not labelled as visible may be read as occluded."""
        assert sample.placement
        own, weights = self.truths[sample], self.index.weights
        seen = _true_patches(sample, sample.stack.levels(), own)
        return weights.vector(
            own.mixtures, seen, weights.faint(own.mixtures, seen) & ~sample.placement.visible
        )

    def rivals(self, sample: Sample) -> list[tuple[Vector, float]]:
        """The shapes that would most nearly be taken for the object in its box, and are wrong."""
        assert sample.placement
        search, true_px = Search(sample.stack.levels(), self.index), sample.placement.points_px
        hits, costs = in_box(search, slice(None), sample.box, sample.frame, self.box_sigmas)
        costs *= _RIVAL_BOX_WEIGHT
        best = np.argsort(costs - hits.scores)[:_RIVAL_HITS]
        gaps = np.linalg.norm(search.points_px(hits[best]) - true_px, axis=-1) / (
            _WRONG_AT * diagonal(true_px)
        )
        errors = np.average(np.minimum(gaps, 1), axis=1, weights=sample.placement.visible + 0.2)
        wrong = errors > _LEAST_WRONG
        hits, margins = hits[best[wrong]], self.rival_margin * errors[wrong] - costs[best[wrong]]
        ranked = np.argsort(-hits.scores - margins)
        first = np.sort(np.unique(hits.shapes[ranked], return_index=True)[1])
        return [(search.vector(hits[i]), float(margins[i])) for i in ranked[first[:_RIVALS]]]

    def negatives(
        self, levels: list[Level], allowed: Allowed, threshold: float, limit: int
    ) -> list[tuple[int, Vector]]:
        search = Search(levels, self.index)
        for level in range(len(levels)):
            search.sweep(level, slice(0, len(search.shapes)))
        hits = search.hits(threshold, _MOST_HITS, below_peak=1e-3)
        hits = hits[allowed(search.boxes(hits))]
        best = (hits[group[0]] for group in clusters(search.boxes(hits), hits.scores, limit))
        return [(int(hit.levels), search.vector(hit)) for hit in best]
