"""The order in which the linear detectors are trained: samples, mining, backgrounds and calibration."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from partlift import features
from partlift.arrays import Array
from partlift.data import photos
from partlift.data.dataset import Category, Photo
from partlift.errors import InputError
from partlift.learning.calibration import Calibration
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally, Trained
from partlift.parts.grids import Grids
from partlift.parts.head import Head
from partlift.parts.layout import Layout
from partlift.parts.look import Look
from partlift.parts.numbering import Numbering, turn_range_deg
from partlift.parts.pyramid import Geometry, Pyramid, Stack, is_dense
from partlift.parts.scenes import Scene
from partlift.progress import steps
from partlift.training import examples, holdout, samples
from partlift.training.material import Material
from partlift.training.mining import Coach, Student, Syllabus
from partlift.training.roster import Roster, assembled
from partlift.training.samples import Sample, Sampler

Enrol: TypeAlias = Callable[[Syllabus, np.random.Generator], Student[Any]]
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class _Budget:
    """What depends on the cost of the features."""

    fewest_photos: int  # That a low effort cuts them down to. On HOG, photos cost less than mining.
    samples: int  # At an effort of 1.
    most_copies: int  # Of one object.
    mined_cells: int  # In one pass, at an effort of 1. A small photo has about 17,000.


_ON_HOG = _Budget(fewest_photos=150, samples=1000, most_copies=12, mined_cells=3_200_000)
_ON_NETWORKS = _Budget(fewest_photos=40, samples=330, most_copies=6, mined_cells=1_000_000)
_MOST_PHOTOS, _MOST_BACKGROUNDS = 300, 100  # At an effort of 1.
_RIVALLED = 500  # Samples in one pass, at an effort of 1.
_EMBEDDING_PHOTOS, _COVARIANCE_PATCHES = 48, 12_000
_TRIED_PHOTOS = 16  # Labelled photos that show what score an object gets from a first model.


def features_of(material: Material) -> str:
    return material.options.features or "hog"


def train(material: Material, enrol: Enrol, geometry: Geometry, cut_share: float) -> Trained:
    """A model whose heads are those of the students that `enrol` makes, one for each category.

    This share of the samples is also shown cut by the photo's border.
    """
    runtime = material.runtime
    grids = Grids(features.load(features_of(material), replace(runtime, threads=1)))
    with workers(runtime.cores) as pool:
        school = _School(material, grids, geometry, enrol, cut_share, pool)
        return assembled(material, grids.extractor.identity, map(school.teach, material.shapes))


@dataclass(frozen=True)
class _School:
    material: Material
    grids: Grids
    geometry: Geometry
    enrol: Enrol
    cut_share: float
    pool: Executor

    @property
    def _budget(self) -> _Budget:
        return _ON_HOG if is_dense(self.grids) else _ON_NETWORKS

    def teach(self, category: Category) -> tuple[Head, Tally, HeldOut | None]:
        material, name, learned = self.material, category.name, self.material.shapes[category]
        rng = np.random.default_rng(material.options.seed)
        most = self._scaled(_MOST_PHOTOS, self._budget.fewest_photos), self._scaled(_MOST_BACKGROUNDS, 8)
        roster = Roster(material, category, *most, self.pool, rng)
        layout, held_out = roster.layout, roster.held_out

        scenes = examples.scenes(roster.shown, name, roster.placed)
        pyramid, stacks, positives = self._read(scenes, layout, f"{name}: reading photos", rng)
        backgrounds = examples.scenes(roster.known, name, {})
        stacks += self._each(partial(self._stacked, pyramid), backgrounds, f"{name}: reading backgrounds")
        covariance = _patch_covariance([stack for _, stack in stacks], rng)
        objects = sum(each.placement is not None or not layout for scene in scenes for each in scene.examples)
        copies = len(positives) / objects / (1 + samples.is_mirrored(layout))
        syllabus = Syllabus(
            category, learned, layout, pyramid, positives, copies, set(held_out), covariance, material.options
        )
        coach = Coach(self.enrol(syllabus, rng), self.pool, rng)

        most_cells = self._scaled(self._budget.mined_cells, 200_000)

        def practise(stage: str, unseen: set[Photo], first: Sequence[Photo] = (), share: float = 1.0) -> None:
            seen = [sample for sample in positives if sample.photo not in unseen]
            coach.show(seen)
            usable = [stacks[i] for i in rng.permutation(len(stacks)) if stacks[i][0].photo not in unseen]
            usable.sort(key=lambda each: each[0].photo not in first)
            spent = np.cumsum([stack.cells for _, stack in usable])
            count = np.searchsorted(spent, share * min(most_cells, spent[-1])) + 1
            close = [seen[i] for i in rng.permutation(len(seen)) if seen[i].close]
            rivalled = close[: round(share * self._scaled(_RIVALLED, 40))]
            coach.mine(usable[:count], rivalled, partial(material.progress, f"{name}: {stage}"))

        practise("learning a first model", set(held_out), share=0.6)
        tried = [each for each in stacks if each[0].photo in held_out] or stacks
        cleared = self._cleared(
            examples.scenes(roster.searched, name, {}), tried[:_TRIED_PHOTOS], pyramid, coach
        )
        stacks += cleared
        clear = [scene.photo for scene, _ in cleared]
        unseen = roster.unseen(clear, rng)
        practise("learning from mistakes", {*held_out, *unseen}, first=[*roster.known, *clear])

        test, calibration = None, Calibration()
        if held_out:
            trial = Trained(self.grids.extractor.identity, material.scales, (coach.head,))
            model = Model(trial, material.runtime)
            test, calibration = holdout.examine(model, held_out, unseen, roster.placed, material.progress)
        practise("learning from every photo", set(), first=[*held_out, *unseen], share=0.5)
        return replace(coach.head, calibration=calibration), roster.tally(clear), test

    def _read(
        self, scenes: list[Scene], layout: Layout | None, stage: str, rng: np.random.Generator
    ) -> tuple[Pyramid, list[tuple[Scene, Stack]], list[Sample]]:
        """The pyramid that suits these photos, each one's levels, and their objects as samples."""
        subjects = [
            e for s in scenes for e in s.examples if (e.placement or not layout) and samples.is_teachable(e)
        ]
        if not subjects:
            raise InputError(f"{self.material.dataset.source}: no object has enough landmarks to learn from.")
        first = [scenes[i] for i in rng.permutation(len(scenes))[:_EMBEDDING_PHOTOS]]

        def cells_of(scene: Scene) -> tuple[Array, Look | None]:
            look = self._look(scene)
            cells = samples.embedding_cells(self.grids, self.geometry, look, scene)
            return cells, None if is_dense(self.grids) else look

        cells, kept = zip(*self._each(cells_of, first, stage), strict=True)
        passed = dict(zip(first, kept, strict=True))  # A network's pass is too dear to make twice.
        pyramid = samples.fitted_pyramid(self.geometry, np.concatenate(cells), scenes)
        views = np.array([each.placement.sight_from_object for each in subjects if each.placement])
        numbering = Numbering.of(layout, views) if layout else None
        if numbering:
            shape = numbering.layout.shape
            views = views @ shape.turns[shape.nearest_turn(views, numbering.usual)]
        sampler, budget = Sampler(pyramid, numbering, turn_range_deg(views) / 2), self._budget
        copies = int(np.clip(self._scaled(budget.samples, 1) // len(subjects), 2, budget.most_copies))
        wanted, streams = set(subjects), dict(zip(scenes, rng.spawn(len(scenes)), strict=True))

        def read(scene: Scene) -> tuple[tuple[Scene, Stack], list[Sample]]:
            look, stream = passed.pop(scene, None) or self._look(scene), streams[scene]
            whole, own = pyramid.of_photo(look).compact(), [e for e in scene.examples if e in wanted]
            made = [sampler.close(look, scene, each, copy, stream) for each in own for copy in range(copies)]
            cut = [each.cut(stream) for each in made if self.cut_share and stream.random() < self.cut_share]
            if not is_dense(self.grids):
                made += [sampler.distant(whole, scene, each, stream) for each in own for _ in range(2)]
            return (scene, whole), made + cut

        stacks, made = zip(*self._each(read, scenes, stage), strict=True)
        return pyramid, list(stacks), [sample for some in made for sample in some]

    def _stacked(self, pyramid: Pyramid, scene: Scene) -> tuple[Scene, Stack]:
        return scene, pyramid.of_photo(self._look(scene)).compact()

    def _cleared(
        self, empty: list[Scene], tried: list[tuple[Scene, Stack]], pyramid: Pyramid, coach: Coach
    ) -> list[tuple[Scene, Stack]]:
        """Those of the unlabelled photos in which the first model finds nothing."""
        if not empty:
            return []
        suspect = coach.suspicion(tried)

        def check(scene: Scene) -> tuple[Scene, Stack] | None:
            stacked = self._stacked(pyramid, scene)
            return None if suspect(*stacked) else stacked

        return list(
            filter(None, self._each(check, empty, f"{coach.head.category.name}: checking unlabelled photos"))
        )

    def _look(self, scene: Scene) -> Look:
        return Look(photos.load(scene.photo).pixels, None, self.grids, self.material.scales)

    def _each(self, job: Callable[[Item], Result], items: Sequence[Item], stage: str) -> list[Result]:
        results = self.pool.map(job, items)
        return [next(results) for _ in steps(items, stage, self.material.progress)]

    def _scaled(self, count: int, least: int) -> int:
        return max(round(self.material.options.effort * count), least)


def _patch_covariance(stacks: Sequence[Stack], rng: np.random.Generator) -> Array:
    patches = []
    for index in rng.integers(len(stacks), size=_EMBEDDING_PHOTOS):
        windows = stacks[index].windows
        level = stacks[index].level(windows[rng.integers(len(windows) // 2, len(windows))])
        cells = rng.integers(-2, np.add(level.window.cells, 2), (_COVARIANCE_PATCHES // _EMBEDDING_PHOTOS, 2))
        patches.append(level.patches(cells))
    return np.cov(np.concatenate(patches), rowvar=False, dtype=np.float32)
