"""Training mixtures of trees: what the structural SVM is shown of them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from partlift.arrays import Array
from partlift.detectors.trees import structures
from partlift.detectors.trees.forest import CLOSE_MARGIN, VISIBLE
from partlift.detectors.trees.head import Head
from partlift.detectors.trees.inference import CHILD, CHILD_PART, NEVER, PARENT, PARENT_PART, Parses, parse
from partlift.detectors.trees.latent import latent_stars
from partlift.detectors.trees.planting import plant
from partlift.geometry import boxes
from partlift.learning.svm import Vector
from partlift.model.trained import Trained
from partlift.parts.levels import Level
from partlift.parts.outline import Outline
from partlift.parts.pyramid import Geometry
from partlift.parts.suppression import clusters
from partlift.parts.windows import cell_centres
from partlift.training import schooling
from partlift.training.material import Material
from partlift.training.mining import Allowed, Costs, Syllabus
from partlift.training.samples import Sample


@dataclass(frozen=True)
class _Recipe:
    """A true reading should outscore a wholly wrong one by `rival_margin`. See `schooling.train` too."""

    geometry: Geometry
    costs: Costs
    rival_margin: float
    cut_share: float


# HOG cannot tell every reading from its rivals, and forcing it to costs more in detection than it gains.
_ON_HOG = _Recipe(
    Geometry(object_cells=18, side=5, channels=20, per_octave=3),
    Costs(positive=0.03, rival=0.02, negative=0.03),
    rival_margin=1.0,
    cut_share=0.0,
)
_ON_NETWORKS = _Recipe(
    Geometry(object_cells=16, side=3, channels=256, per_octave=3),
    Costs(positive=0.03, rival=0.15, negative=0.03),
    rival_margin=2.0,
    cut_share=0.25,
)
_LABEL_SLACK = (1.0, 1.5)  # Cells by which a visible part, and a hidden one, may leave its label.
_LATENT_IOU = 0.65  # With its labelled box, of a placement of latent parts that counts as the object.
_RIGHT_WITHIN = 0.12  # Of the box's longer side: how near its label a part is right.
_LEAST_WRONG = 0.4  # The share of its parts that a rival has wrong.
_RIVALS = 2


def train(material: Material) -> Trained[Head]:
    recipe = _ON_HOG if schooling.features_of(material) == "hog" else _ON_NETWORKS
    return schooling.train(material, partial(Student, recipe), recipe.geometry, recipe.cut_share)


class Student:
    """A forest whose structure is fixed at the start (section 2.3.2), and whose weights the SVM learns."""

    def __init__(self, recipe: _Recipe, syllabus: Syllabus, rng: np.random.Generator) -> None:
        samples, options, layout = syllabus.samples, syllabus.options, syllabus.layout
        levels = [sample.level for sample in samples]
        structure = _structure(syllabus, levels, rng)
        usable = [
            None if s.photo in syllabus.held_out else each for s, each in zip(samples, levels, strict=True)
        ]
        planted = plant(structure, usable, syllabus.copies, syllabus.discriminants)
        self.start, self.floor = planted.forest.weights, planted.floor
        self.costs = replace(recipe.costs, rival=0) if options.no_wrong_shapes or not layout else recipe.costs
        self._rival_margin = recipe.rival_margin
        self._labels = dict(zip(samples, zip(planted.templates, planted.springs, strict=True), strict=True))
        outlined = structure.rigid or structure.points.shape[1]
        points_px = [level.window.to_px(each) for level, each in zip(levels, structure.points, strict=True)]
        outline = Outline.of(
            np.array(points_px)[:, :outlined], *np.array([(s.box, s.frame) for s in samples]).swapaxes(0, 1)
        )
        self._head = Head(
            syllabus.category,
            options.structure if layout else "dpm",
            syllabus.pyramid,
            planted.forest,
            layout,
            outline,
            outlined,
            refines=not options.no_refinement,
        )

    def head(self, weights: Array) -> Head:
        return replace(self._head, forest=replace(self._head.forest, weights=weights))

    def miner(self, weights: Array, rng: np.random.Generator) -> "Miner":
        return Miner(self.head(weights), self._labels, self._rival_margin)


def _structure(syllabus: Syllabus, levels: list[Level], rng: np.random.Generator) -> structures.Structure:
    samples, layout, copies = syllabus.samples, syllabus.layout, syllabus.copies
    if layout is None:
        return latent_stars(levels, np.array([s.box for s in samples]), copies, syllabus.discriminants, rng)
    placed = [sample.placement for sample in samples if sample.placement]
    points = np.array([level.window.to_cells(p.points_px) for level, p in zip(levels, placed, strict=True)])
    facing = layout.shape.facing(np.array([each.sight_from_object for each in placed]))
    states = structures.states_of(
        np.array([each.visible for each in placed]),
        facing[:, layout.ends].min(axis=-1),
        np.array([boxes.contains(s.frame, each.points_px) for s, each in zip(samples, placed, strict=True)]),
    )
    match syllabus.options.structure:
        case "view-star" | "view-tree" as name:
            return structures.multi_view(points, states, copies, rng, star=name == "view-star")
        case "local":
            return structures.mixture_of_trees(points, states, copies, rng, most=1)
    return structures.mixture_of_trees(points, states, copies, rng)


@dataclass(frozen=True, eq=False)
class Miner:
    """`labels` has each sample's templates and springs."""

    head: Head
    labels: dict[Sample, tuple[Array, Array]]
    rival_margin: float

    def truth(self, sample: Sample) -> Vector | None:
        """The best placement of the sample's own tree and mixtures that is close to its labels."""
        if sample.placement is None:
            return self._latent_truth(sample)
        forest, level, (templates, used) = self.head.forest, sample.level, self.labels[sample]
        responses = forest.responses(level, CLOSE_MARGIN, templates)
        size = np.array(responses.shape[:0:-1])
        labelled = np.clip(level.window.to_cells(sample.placement.points_px) + CLOSE_MARGIN, 0.5, size - 0.5)
        slack = np.where(forest.states[templates] == VISIBLE, *_LABEL_SLACK)
        gaps = np.abs(cell_centres(*size[::-1]) - labelled[:, None, None].astype(np.float32))
        responses[np.maximum(gaps[..., 0], gaps[..., 1]) > slack[:, None, None]] = NEVER
        springs = forest.springs[used]
        # There is one map for each part here, so a part's number is its template's.
        springs[:, [CHILD, PARENT]] = springs[:, [CHILD_PART, PARENT_PART]]
        found = parse(responses, springs, forest.terms[used], -np.inf, 1)
        if not len(found.scores):
            return None
        return forest.vector(level, found.cells[0] - CLOSE_MARGIN, templates, used)

    def _latent_truth(self, sample: Sample) -> Vector | None:
        """The best placement of any component that covers the sample's box."""
        levels = [sample.level]
        parses = self.head.parses(levels, -np.inf, sample.box)
        found = self.head.readings(levels, parses)
        covering = np.flatnonzero(boxes.iou(found.boxes, sample.box) > _LATENT_IOU)
        if not len(covering):
            return None
        return self._vector(levels, parses, covering[found.scores[covering].argmax()])[1]

    def rivals(self, sample: Sample) -> list[tuple[Vector, float]]:
        assert sample.placement
        levels = [sample.level, sample.finest]
        parses = self.head.parses(levels, -np.inf, sample.box)
        found, weights = self.head.readings(levels, parses), sample.placement.visible + 0.2
        gaps = np.linalg.norm(found.points_px - sample.placement.points_px, axis=-1)
        wrong = (gaps > _RIGHT_WITHIN * boxes.longer_side(sample.box)) @ weights / weights.sum()
        filled = boxes.iou(boxes.intersection(found.boxes, sample.frame), sample.box)
        ranked = [
            i
            for i in np.argsort(-found.scores - self.rival_margin * wrong - filled)
            if wrong[i] > _LEAST_WRONG
        ]
        return [(self._vector(levels, parses, i)[1], self.rival_margin * wrong[i]) for i in ranked[:_RIVALS]]

    def negatives(
        self, levels: list[Level], allowed: Allowed, threshold: float, limit: int
    ) -> list[tuple[int, Vector]]:
        parses = self.head.parses(levels, threshold, None)
        found = self.head.readings(levels, parses)
        free = np.flatnonzero(allowed(found.boxes))
        groups = clusters(found.boxes[free], found.scores[free], limit)
        return [self._vector(levels, parses, free[group[0]]) for group in groups]

    def _vector(self, levels: list[Level], parses: list[Parses], index: int) -> tuple[int, Vector]:
        """The level and the features of one of `Head.readings`."""
        ends = np.cumsum([len(each.scores) for each in parses])
        level = int(np.searchsorted(ends, index, side="right"))
        own, row = parses[level], index - ends[level]
        return level, self.head.forest.vector(
            levels[level], own.cells[row], own.templates[row], own.springs[row]
        )
