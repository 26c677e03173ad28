"""Training linear parts: what the structural SVM is shown of them; Hejrati (2015), section 3.6."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.data.dataset import Category
from partlift.detectors.linear.framing import in_box
from partlift.detectors.linear.head import Head
from partlift.detectors.linear.mixtures import Mixtures
from partlift.detectors.linear.rendering import Margins, Rendered, Renderer
from partlift.detectors.linear.search import Index, Search
from partlift.detectors.linear.weights import Weights
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.learning.svm import Vector
from partlift.model.trained import Trained
from partlift.options import Preset
from partlift.parts.levels import Level
from partlift.parts.outline import Outline, free_sides
from partlift.parts.pyramid import Geometry, diagonal
from partlift.parts.suppression import clusters
from partlift.parts.templates import Templates
from partlift.shape.fitting import fit
from partlift.shape.frames import Frames
from partlift.shape.observations import CLICK_PX
from partlift.training import schooling, shape_sets
from partlift.training.discriminants import first_weights, true_patches
from partlift.training.material import Material
from partlift.training.mining import Allowed, Costs, Syllabus
from partlift.training.samples import Sample


@dataclass(frozen=True)
class _Recipe:
    """What depends on the kind of features.

    Attributes:
        geometry: Of the pyramid.
        mixtures: The most visible mixtures and hidden ones for a part, as `Mixtures.of` takes them.
        on_object: As `first_weights` takes it. To a network, all of an object looks much alike.
        costs: The SVM's.
        rival_margin: By how much a true shape should outscore a wholly wrong one.
        cut_share: Of the samples, which are also shown cut by the border.
        excess: By how much new photos outscore what the default calibration expects.
    """

    geometry: Geometry
    mixtures: tuple[int, int]
    on_object: bool
    costs: Costs
    rival_margin: float
    cut_share: float
    excess: float


# HOG says nothing of a hidden part, and a network's one cell already describes its surroundings.
_ON_HOG = _Recipe(
    Geometry(object_cells=18, side=5, channels=16, per_octave=3),
    mixtures=(6, 0),
    on_object=False,
    costs=Costs(positive=0.02, rival=0.02, negative=0.02),
    rival_margin=1.0,
    cut_share=0.0,
    excess=0.0,
)
_ON_NETWORKS = _Recipe(
    Geometry(object_cells=16, side=1, channels=384, per_octave=3),
    mixtures=(4, 2),
    on_object=True,
    costs=Costs(positive=0.02, rival=0.1, negative=0.03),
    rival_margin=3.0,
    cut_share=0.3,
    excess=0.6,
)
_TEMPLATES: dict[Preset, int] = {"fast": 100, "normal": 500, "best": 2000}
_MINED_SHAPES = 50  # Drawn from the set for each batch of photos.
_MOST_HITS, _RIVAL_HITS, _RIVALS = 2000, 300, 2
_WRONG_AT = 0.2  # Of the diagonal: the error at which a part is wholly wrong.
_LEAST_WRONG = 0.4  # Of a rival.
_RIVAL_BOX_WEIGHT = 0.05  # A rival that fits the box badly need not lose by as much.


def train(material: Material) -> Trained[Head]:
    if plain := [category.name for category, learned in material.shapes.items() if learned is None]:
        raise InputError(
            f'{material.dataset.source}: --parts linear needs a 3D shape, and "{plain[0]}" has boxes alone. '
            "Label its landmarks, name the others with --category, or leave out --parts."
        )
    sets, kept = shape_sets.chosen(material), dict[Category, Templates]()
    recipe = _ON_HOG if schooling.features_of(material) == "hog" else _ON_NETWORKS
    count = _TEMPLATES[material.options.preset or "normal"]

    def enrol(syllabus: Syllabus, rng: np.random.Generator) -> Student:
        assert syllabus.learned
        shapes, seen = sets[syllabus.category], _fitted(syllabus)
        usual = seen.views.mean(axis=0)
        taught, kept[syllabus.category] = shapes.made(usual, count, rng)
        # The held-out objects' own shapes would flatter the model that is tested on them.
        fair = replace(shapes, seen=shape_sets.exemplars(syllabus.learned, syllabus.held_out))
        return Student(syllabus, recipe, seen, taught, fair.made(usual, count, rng)[1], rng)

    trained = schooling.train(material, enrol, recipe.geometry, recipe.cut_share)
    return replace(
        trained, heads=tuple(replace(each, templates=kept[each.category]) for each in trained.heads)
    )


def _labels(samples: Sequence[Sample]) -> tuple[Points2D, Box, Box]:
    """The parts (N, P, 2), the boxes and the frames."""
    points_px = np.array([sample.placement.points_px for sample in samples if sample.placement])
    return points_px, np.array([each.box for each in samples]), np.array([each.frame for each in samples])


def _fitted(syllabus: Syllabus) -> Templates:
    """The shape and the camera of each sample, as it is mirrored and turned."""
    assert syllabus.layout
    placed = [sample.placement for sample in syllabus.samples if sample.placement]
    points_px, _, frames = _labels(syllabus.samples)
    photos = Frames.of(sample.photo for sample in syllabus.samples)
    points_px -= (boxes.centre(frames) - photos.size_px / 2)[:, None]
    sigma_px = np.array([each.sigma_px for each in placed]) + CLICK_PX
    views = np.array([each.sight_from_object for each in placed])
    return Templates.of(fit(syllabus.layout.part_shape, points_px, sigma_px, photos, views))


class Student:
    """`seen` are the samples' own shapes. Mining draws from `taught`, and a head searches `tested`."""

    def __init__(
        self,
        syllabus: Syllabus,
        recipe: _Recipe,
        seen: Templates,
        taught: Templates,
        tested: Templates,
        rng: np.random.Generator,
    ) -> None:
        assert syllabus.layout
        objects, options = round(len(seen) / syllabus.copies), syllabus.options
        mixtures = Mixtures.of(syllabus.layout, seen, objects, recipe.mixtures, options.seed)
        points_px, labelled, frames = _labels(syllabus.samples)
        margins = Margins.of(points_px, labelled, free_sides(labelled, frames))
        renderer = Renderer(syllabus.layout, mixtures, margins)
        own, self._taught = renderer(seen, recipe.geometry), renderer(taught, recipe.geometry)
        self._truths = {sample: own[index] for index, sample in enumerate(syllabus.samples)}
        self._recipe = recipe

        self.start = first_weights(mixtures, self._truths, syllabus, recipe.on_object, rng).flat
        self.floor = np.full(len(self.start), -np.inf)
        self.costs = replace(recipe.costs, rival=0) if options.no_wrong_shapes else recipe.costs
        outline = Outline.of(points_px, labelled, frames)
        self._head = Head(syllabus.category, syllabus.pyramid, renderer, self.start, tested, outline)

    def head(self, weights: Array) -> Head:
        lowered = Weights(self._head.renderer.mixtures, weights).lowered(self._recipe.excess)
        return replace(self._head, weights=lowered.flat)

    def miner(self, weights: Array, rng: np.random.Generator) -> "Miner":
        renderer, drawn = self._head.renderer, rng.permutation(len(self._taught))[:_MINED_SHAPES]
        index = Index(Weights(renderer.mixtures, weights), self._taught[drawn])
        return Miner(index, self._truths, renderer.margins.sigmas, self._recipe.rival_margin)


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
        seen = true_patches(sample, sample.stack.levels(), own)
        occluded = weights.faint(own.mixtures, seen) & ~sample.placement.visible
        return weights.vector(own.mixtures, seen, occluded)

    def rivals(self, sample: Sample) -> list[tuple[Vector, float]]:
        """The shapes that would most nearly be taken for the object in its box, and are wrong."""
        assert sample.placement
        search, true_px = Search(sample.stack.levels(), self.index), sample.placement.points_px
        hits, costs = in_box(search, slice(None), sample.box, sample.frame, self.box_sigmas)
        costs *= _RIVAL_BOX_WEIGHT
        best = np.argsort(costs - hits.scores)[:_RIVAL_HITS]
        gaps = np.linalg.norm(search.points_px(hits[best]) - true_px, axis=-1) / diagonal(true_px)
        errors = np.average(np.minimum(gaps / _WRONG_AT, 1), axis=1, weights=sample.placement.visible + 0.2)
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
