"""Teaching one category's head. Features of a view are computed once, and then practised on many times."""

import itertools
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import photos
from partlift.data.dataset import Category, Photo
from partlift.detectors.synthesis import aligner_lessons, proposer, proposer_lessons
from partlift.detectors.synthesis.aligner import Aligner
from partlift.detectors.synthesis.augmenting import Augmenter, View
from partlift.detectors.synthesis.crops import crop_window
from partlift.detectors.synthesis.head import Head
from partlift.detectors.synthesis.responses import output_sizes
from partlift.detectors.synthesis.workshop import Workshop
from partlift.geometry import boxes
from partlift.learning import network
from partlift.learning.descent import Descent
from partlift.learning.noise import Noise
from partlift.parts.alignment import Sighting
from partlift.parts.layout import Layout
from partlift.parts.look import Look
from partlift.parts.numbering import Numbering, turn_range_deg
from partlift.parts.outline import Outline
from partlift.parts.scenes import Scene
from partlift.parts.shape_sets import ShapeSet
from partlift.parts.templates import Templates
from partlift.progress import steps

_SUSPECT_SCORE = 0.5  # An unlabelled photo with a detection above this may show an object.
_MISTAKE_SCORE = 0.1
_SURROUNDINGS_REPEATS = 2  # The proposer sees them this many times as often as a crop.
_TEMPLATES = 700
_WEIGHED_PHOTOS = 20
_WIDTH = 64  # Channels of both networks. Twice as many take three times as long, and are no better.


class _Course:
    """One network, its lessons by photo, and its own random stream, so that two can train side by side."""

    def __init__(self, descent: Descent, batch: Callable[..., Any], rng: np.random.Generator) -> None:
        self.descent, self._batch, self._rng, self._noise = descent, batch, rng, Noise(rng)
        self.lessons: list[tuple[Photo, Any]] = []

    def practise(self, share: float, held_out: Collection[Photo], stop: Event) -> None:
        lessons = [lesson for photo, lesson in self.lessons if photo not in held_out]
        while lessons and self.descent.done < share * self.descent.steps and not stop.is_set():
            self.descent.step(self._batch(lessons, self._rng, self._noise))


class Teacher:
    """`layout` and `shapes` are None for a category without landmarks."""

    def __init__(
        self,
        category: Category,
        layout: Layout | None,
        shapes: ShapeSet | None,
        scenes: Sequence[Scene],
        shop: Workshop,
        rng: np.random.Generator,
    ) -> None:
        self._category, self._shop, self._rng = category, shop, rng
        recipe = shop.recipe
        seen = np.array([e.placement.sight_from_object for s in scenes for e in s.examples if e.placement])
        if layout and len(layout.shape.up_axes) > 1:  # Such a shape's labels may call any side the top.
            seen = (
                seen @ layout.shape.turns[layout.shape.nearest_turn(seen, Numbering.of(layout, seen).usual)]
            )
        mirrors = bool(layout and layout.shape.mirror is not None)
        self._augmenter = Augmenter(rng, mirrors, turn_range_deg(seen), recipe.crop_cells)
        crops = self._augmenter.crops(scenes, recipe.crops if layout else recipe.crops // 3)
        if layout and recipe.repainted_share:
            crops = [replace(each, repainted=rng.random() < recipe.repainted_share) for each in crops]
        views = crops + self._augmenter.surroundings(scenes, recipe.surroundings, shop.scales)
        self._embedding, grids = shop.embedded(views, rng, category.name)

        weights = network.initial(rng, grids[0].shape[-1], _WIDTH, proposer.OUTPUTS)
        descent = Descent(weights, proposer_lessons.loss, recipe.proposer_steps)
        self._courses = [_Course(descent, proposer_lessons.batch, rng.spawn(1)[0])]
        self._surroundings: list[tuple[View, Array]] = []
        self._teach_proposer(views, grids)
        self._aligner, self._weighing = None, recipe.weighing
        if layout and shapes:
            self._aligner = self._enrol_aligner(layout, shapes, scenes, crops, grids[: len(crops)])

    def _enrol_aligner(
        self,
        layout: Layout,
        shapes: ShapeSet,
        scenes: Sequence[Scene],
        crops: Sequence[View],
        grids: Sequence[Array],
    ) -> Aligner:
        """Add the part network's course, and return the aligner with its untrained weights."""
        rng, recipe = self._rng, self._shop.recipe
        placed = [
            (each.placement, each.box, s.frame) for s in scenes for each in s.examples if each.placement
        ]
        outline = Outline.of(
            *(np.array(column) for column in zip(*((p.points_px, *rest) for p, *rest in placed), strict=True))
        )
        numbering = Numbering.of(
            layout, np.array([placement.sight_from_object for placement, _, _ in placed])
        )
        shown = [
            numbering.placement(view.subject.placement, view.window, view.frame)
            for view in crops
            if view.subject and view.subject.placement
        ]
        sure = np.array([each.pose_trust for each in shown]) + 1e-6
        views = rng.choice([each.sight_from_object for each in shown], 4 * len(sure), p=sure / sure.sum())
        if shapes.kind == "varied":  # The crops are turned and mirrored, and the fit finds the shape.
            templates = kept = Templates.covering(
                views, shapes.seen.distance, shapes.count or _TEMPLATES, rng
            )
        else:
            templates, kept = shapes.made(numbering.usual, _TEMPLATES, rng)

        weights = network.initial(rng, grids[0].shape[-1] + 1, _WIDTH, *output_sizes(len(layout.ends)))
        descent = Descent(weights, partial(aligner_lessons.loss, templates.views), recipe.aligner_steps)
        self._courses.append(_Course(descent, aligner_lessons.batch, rng.spawn(1)[0]))
        for view, grid, placement in zip(crops, grids, shown, strict=True):
            self._courses[1].lessons.append(
                (view.scene.photo, aligner_lessons.lesson(view, grid, placement, templates.views))
            )
        return Aligner(layout, weights, kept, outline, recipe.search)

    @property
    def head(self) -> Head:
        """The head as it stands."""
        aligner = self._aligner and replace(self._aligner, weights=self._courses[1].descent.weights)
        weights, cells = self._courses[0].descent.weights, self._shop.recipe.crop_cells
        return Head(
            self._category, self._embedding, weights, aligner, crop_cells=cells, weighing=self._weighing
        )

    def settle_weighing(self, unseen: Sequence[Scene]) -> None:
        """Measure how vague the landmarks are on objects that have not been practised on."""
        head, shop = self.head, self._shop

        def aligned(scene: Scene) -> list[Sighting]:
            look = Look(photos.load(scene.photo).pixels, None, shop.grids, shop.scales)
            return [head.align(look, each.box) for each in scene.examples[:2]]

        if self._aligner and unseen:
            self._weighing = self._weighing.with_landmarks(
                [*itertools.chain(*shop.pool.map(aligned, unseen[:_WEIGHED_PHOTOS]))]
            )

    def practise(self, share: float, held_out: Collection[Photo] = ()) -> None:
        """Go on until `share` of all the steps are done."""
        stop, total = Event(), sum(course.descent.steps for course in self._courses)
        running = [self._shop.pool.submit(course.practise, share, held_out, stop) for course in self._courses]
        try:
            while wait(running, timeout=0.25).not_done:
                done = sum(course.descent.done for course in self._courses)
                self._shop.progress(f"{self._category.name}: learning", done / total)
        finally:
            stop.set()
        for future in running:
            future.result()

    def study_backgrounds(self, scenes: Sequence[Scene]) -> None:
        """Learn from photos that are known not to show the category."""
        views = self._augmenter.surroundings(scenes, len(scenes), self._shop.scales)
        self._teach_proposer(views, self._features(views, "reading backgrounds"))

    def adopt_backgrounds(self, empty: Sequence[Scene]) -> list[Photo]:
        """Learn from those of the unlabelled photos in which nothing is found, and return them."""
        head, shop = self.head, self._shop

        def search(scene: Scene) -> list[tuple[View, Array]]:
            look = Look(photos.load(scene.photo).pixels, None, shop.grids, shop.scales)
            votes = head.propose(look, _SUSPECT_SCORE)
            in_crowd = (boxes.covered(votes.boxes[:, None], scene.crowds) > 0.5).any(axis=1)
            suspects = votes[~in_crowd]
            if any(
                head.confirm(look, *each, _SUSPECT_SCORE)
                for each in zip(suspects.boxes, suspects.scores, strict=True)
            ):
                return []
            return [
                (View(scene, w, scene.frame), self._embedding.compact(features))
                for w, features in look.pyramid()
            ]

        searched = shop.pool.map(search, empty)
        stage = f"{self._category.name}: checking unlabelled photos"
        levels = [next(searched) for _ in steps(empty, stage, shop.progress)]
        clear = [scene for scene, found in zip(empty, levels, strict=True) if found]
        for view, grid in itertools.chain(*levels):
            self._teach_proposer([view], [grid])
        return [scene.photo for scene in clear]

    def study_mistakes(self) -> None:
        """Crop what the proposer takes for an object and is not: the hard negatives of a closer look."""
        weights, mistakes = self._courses[0].descent.weights, list[tuple[float, View]]()
        for view, grid in self._surroundings:
            votes = proposer.Votes.cast(weights, grid.astype(np.float32), view.window).within(view.frame)
            votes = votes[votes.scores > _MISTAKE_SCORE].counted(limit=8)
            known = np.reshape([*(each.box for each in view.scene.examples), *view.scene.crowds], (-1, 4))
            wrong = votes[(boxes.iou(votes.boxes[:, None], known) < 0.3).all(axis=1)][:2]
            crops = (
                View(view.scene, crop_window(box, self._shop.recipe.crop_cells), view.frame)
                for box in wrong.boxes
            )
            mistakes += zip(wrong.scores, crops, strict=True)
        views = [
            view for _, view in sorted(mistakes, key=lambda each: -each[0])[: self._shop.recipe.mistakes]
        ]
        self._teach_proposer(views, self._features(views, "studying mistakes"), repeats=1)

    def _teach_proposer(
        self, views: Sequence[View], grids: Sequence[Array], repeats: int | None = None
    ) -> None:
        for view, grid in zip(views, grids, strict=True):
            if view.repainted:
                continue
            wide = repeats is None and view.subject is None
            lesson = view.scene.photo, proposer_lessons.Lesson.of(view, grid)
            self._courses[0].lessons += [lesson] * (_SURROUNDINGS_REPEATS if wide else 1)
            if wide:
                self._surroundings.append((view, grid))

    def _features(self, views: Sequence[View], stage: str) -> list[Array]:
        return self._shop.features(views, self._embedding.compact, f"{self._category.name}: {stage}")
