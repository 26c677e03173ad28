"""Cross-validating each representation, feature and classifier, and training the best."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from partlift import features
from partlift.arrays import Array
from partlift.options import RuntimeOptions
from partlift.progress import Progress
from partlift.tasks.categorization import classifiers, folds, outreach, retargeting
from partlift.tasks.categorization.calibration import Calibration
from partlift.tasks.categorization.categorizer import Choice, Stored
from partlift.tasks.categorization.classifiers import Setting, Trial, Tuned
from partlift.tasks.categorization.lessons import MOST_OBJECTS, Lessons, train_detector
from partlift.tasks.categorization.options import CategorizeOptions, ClassifierName, PoseName
from partlift.tasks.categorization.representations import Describer, Descriptors, turn_grid
from partlift.tasks.categorization.subjects import Exemplar, Subject

_CLEAR_LEAD = 2.0  # Points of accuracy. A smaller lead on a few hundred objects is chance.
_TUNING_OBJECTS = 400  # More would hardly change the choice.
_FIRST_QUERIES, _MOST_QUERIES = 45, 150  # Retargeting is tested on the first few, and on more if it keeps up.


@dataclass(frozen=True, eq=False)
class Tested:
    """One combination's results on the held-out objects `rows`."""

    choice: Choice
    tuned: Tuned
    rows: Array
    shortlisting: Setting | None = None  # For `retargeted`.


def _to_beat(leader: Tested | None) -> float:
    return (leader.choice.accuracy or 0) + _CLEAR_LEAD if leader else -1


@dataclass(frozen=True, eq=False)
class Study:
    """Experiments on one set of lessons. Each object is described once, however many of them use it."""

    lessons: Lessons
    options: CategorizeOptions
    runtime: RuntimeOptions
    each: Callable[..., Iterable[Any]]
    progress: Progress
    describers: dict[str, Describer] = field(default_factory=dict)
    _described: dict[tuple[Any, ...], Descriptors] = field(default_factory=dict)

    def best(self) -> Stored:
        """The categorizer that does best. A detector takes minutes, so is trained only if that needs one."""
        study, (leader, tried) = self, self._compared()
        if leader.choice.needs_landmarks and not (self.options.true_landmarks or self.lessons.detector):
            detector = train_detector(self.lessons, self.options, self.runtime, self.each, self.progress)
            study = replace(self, lessons=self.lessons.with_detector(detector))
            if study.lessons.spread != self.lessons.spread:
                leader, tried = study._compared()
        return replace(study.trained(leader), tried=tuple(tried))

    def _compared(self) -> tuple[Tested, list[Choice]]:
        """The best of the combinations that the options allow, and all that were tried."""
        options, lessons = self.options, self.lessons
        # Near ties go to the earlier: what reaches farthest past the training viewpoints; the slowest last.
        poses: Sequence[PoseName] = ("normalized", "synthesis", "agnostic", "retargeted")
        poses = (options.pose,) if options.pose else poses if lessons.shape else ("agnostic",)
        kinds: Sequence[ClassifierName] = ("svm",) if options.kernel else ("svm", "nn")
        kinds = (options.classifier,) if options.classifier else kinds
        if len(lessons.categories) == 1:
            # Landmark transfer alone. Edges of either sign, or a network's layout, say most about pose.
            choice = Choice(
                poses[0], options.features or "hog", Setting("nn", kind=1), None, options.mask_background
            )
            untuned = Tuned(choice.setting, Calibration(1.0, np.zeros(1)), np.zeros(0), 0.0)
            return Tested(choice, untuned, np.zeros(0)), []
        leader, tried = None, []
        for pose, name in itertools.product(
            poses, (options.features,) if options.features else ("hog", "dinov2")
        ):
            if _to_beat(leader) >= 100:
                break
            for test in self.tested(pose, name, kinds, leader):
                tried.append(test.choice)
                leader = test if (test.choice.accuracy or 0) > _to_beat(leader) else leader
        assert leader is not None
        return leader, tried

    def tested(
        self, pose: PoseName, name: str, kinds: Sequence[ClassifierName], leader: Tested | None = None
    ) -> list[Tested]:
        """Tune and score each classifier in `kinds`. Retargeting gives nothing if it trails `leader`."""
        if pose == "retargeted":
            return self._tested_retargeting(name, kinds, leader)
        return self._tuned(pose, name, kinds, *self._trials(pose, name))

    def trained(self, test: Tested) -> Stored:
        """The categorizer of one combination, from every lesson."""
        lessons, choice = self.lessons, test.choice
        retargets = choice.pose == "retargeted"
        rows = np.arange(len(lessons.subjects))
        views, owners, _ = self._views("normalized" if retargets else choice.pose, choice.features, rows)
        if retargets:
            views, owners = views[np.unique(owners, return_index=True)[1]], rows
        setting, distances = test.shortlisting or choice.setting, views.distances(views)
        mix = classifiers.mix_of(setting, distances.mean(axis=(2, 3)))
        mixed = np.tensordot(mix, distances, 2)
        classes, count = lessons.classes[owners], len(lessons.categories)
        classifier = classifiers.fit(setting, mix, mixed, classes, self._weights[owners], count)
        if setting.classifier == "svm":
            support = np.flatnonzero(classifier.coefficients.any(1))
            views = replace(views, landmarks=views.landmarks[:, :0])[support]
            classifier = classifier.kept(support)
        return Stored(
            categories=lessons.categories,
            merged=lessons.merged,
            shape=lessons.shape,
            detector=lessons.detector.stored if lessons.detector else None,
            fringe=outreach.fringe(self._azimuths_deg[~np.isnan(self._azimuths_deg)]),
            identity=self.describer(choice.features).extractor.identity,
            choice=choice,
            tried=(choice,),
            views=views,
            classifier=classifier,
            calibration=test.tuned.calibration,
            exemplars=tuple(map(Exemplar.of, lessons.subjects)) if retargets else (),
        )

    def _trials(self, pose: PoseName, name: str) -> tuple[list[Trial], Array]:
        """A trial for each fold, and the objects that they test, in order."""
        views, owners, queries = self._views(pose, name, self._tuning_rows)
        distances = views.distances(views)
        spreads, fold_of, trials = distances.mean(axis=(2, 3)), self._folds[owners], []
        for fold in np.unique(fold_of):
            train, test = np.flatnonzero(fold_of != fold), queries[fold_of[queries] == fold]
            classes, weights = self.lessons.classes[owners[train]], self._weights[owners[train]]
            trials.append(Trial(distances, spreads, train, classes, weights, test))
        return trials, owners[np.concatenate([trial.test for trial in trials])]

    def _tested_retargeting(
        self, name: str, kinds: Sequence[ClassifierName], leader: Tested | None
    ) -> list[Tested]:
        describer, rows, classes = self.describer(name), self._tuning_rows, self.lessons.classes
        shortlisting = self.tested("normalized", name, ["nn"])[0].choice.setting
        views, owners, queries = self._views("normalized", name, rows)
        distances = views[queries].distances(views[np.unique(owners, return_index=True)[1]])
        mixed = np.tensordot(classifiers.mix_of(shortlisting, distances.mean(axis=(2, 3))), distances, 2)
        mixed[self._folds[rows][:, None] == self._folds[rows]] = np.inf
        cutout_of = cache(lambda at: describer.cutout(self.lessons.subjects[rows[at]]))

        def trial(at: int) -> Trial:
            return retargeting.trial(
                describer, self._as_detected(rows[at]), mixed[at], classes[rows], cutout_of
            )

        order = np.searchsorted(rows, self._mixed_order[: len(rows)])
        trials: list[Trial] = []
        for count in (_FIRST_QUERIES, _MOST_QUERIES):
            trials += self._mapped(trial, order[len(trials) : count], f"Testing retargeted {name}")
            tests = self._tuned("retargeted", name, kinds, trials, rows[order[:count]])
            if leader:
                shared = np.isin(leader.rows, tests[0].rows)
                to_beat = self._accuracy(leader.tuned.said[shared], leader.rows[shared])
                if max(test.choice.accuracy or 0 for test in tests) <= to_beat:
                    return []
        return [replace(test, shortlisting=shortlisting) for test in tests]

    def _tuned(
        self, pose: PoseName, name: str, kinds: Sequence[ClassifierName], trials: Sequence[Trial], rows: Array
    ) -> list[Tested]:
        self.progress(f"Testing {pose} {name}", 1)
        truth, count, tests = self.lessons.classes[rows], len(self.lessons.categories), []
        for kind in kinds:
            tuned = classifiers.tune(
                kind, self.options.kernel, trials, truth, self._weights[rows], count, self.each
            )
            accuracy = self._accuracy(tuned.said, rows)
            choice = Choice(pose, name, tuned.setting, accuracy, self.options.mask_background)
            tests.append(Tested(choice, tuned, rows))
        return tests

    def _accuracy(self, said: Array, rows: Array) -> float:
        truth = self.lessons.classes[rows]
        return round(100 * float((said == truth) @ classifiers.balanced(truth, self._weights[rows])), 1)

    def _views(self, pose: PoseName, name: str, rows: Array) -> tuple[Descriptors, Array, Array]:
        """The training views of `rows`, the row that owns each, and the view that tests each row.

        An object's first view is as labelled. A normalized one's last is as a detector would see it.
        """
        describer, lessons, options = self.describer(name), self.lessons, self.options
        most = MOST_OBJECTS // len(lessons.subjects)
        turns_deg = turn_grid(options.rotations)

        def describe(row: int) -> Descriptors:
            subject = lessons.subjects[row]
            if pose == "normalized":
                copies = [subject, self._as_detected(row)] if lessons.spread and most > 1 else [subject]
                return Descriptors.joined([describer.normalized(copy) for copy in copies])
            if pose == "agnostic":
                return describer.agnostic(subject, options.mask_background)
            some = np.random.default_rng([options.seed, row]).permutation(turns_deg)[: most - 1]
            return describer.synthesized(subject, some, options.mask_background)

        variant = {"normalized": lessons.spread, "synthesis": tuple(options.rotations)}.get(pose)
        keys = {
            row: (pose, name, variant, options.mask_background, lessons.subjects[row])
            for row in rows.tolist()
        }
        new = [row for row, key in keys.items() if key not in self._described]
        for row, described in zip(new, self._mapped(describe, new, f"Testing {pose} {name}"), strict=True):
            self._described[keys[row]] = described
        parts = [self._described[key] for key in keys.values()]
        counts = np.array([len(part) for part in parts])
        queries = counts.cumsum() - (1 if pose == "normalized" else counts)
        return Descriptors.joined(parts), np.repeat(rows, counts), queries

    def _as_detected(self, row: int) -> Subject:
        return self.lessons.subjects[row].jittered(
            self.lessons.spread, np.random.default_rng([self.options.seed, row])
        )

    def _mapped(self, work: Callable[[int], Any], items: Sequence[int] | Array, stage: str) -> list[Any]:
        done = []
        for result in self.each(work, items):
            done.append(result)
            self.progress(stage, len(done) / len(items))
        return done

    def describer(self, name: str) -> Describer:
        if name not in self.describers:
            self.describers[name] = Describer(
                features.load(name, replace(self.runtime, threads=1)), self.lessons.shape
            )
        return self.describers[name]

    @cached_property
    def _weights(self) -> Array:
        return folds.novelty(self.lessons.classes, self.lessons.groups)

    @cached_property
    def _azimuths_deg(self) -> Array:
        views = [subject.found and subject.found.viewpoint for subject in self.lessons.subjects]
        return np.array([view.azimuth if view else np.nan for view in views])

    @cached_property
    def _folds(self) -> Array:
        return folds.by_viewpoint(self.lessons.classes, self.lessons.groups, self._azimuths_deg)

    @cached_property
    def _mixed_order(self) -> Array:
        """Every row, in a random order that tends to begin with rare categories and unrepeated scenes."""
        waits = np.random.default_rng(self.options.seed).exponential(size=len(self._weights))
        return np.argsort(waits / classifiers.balanced(self.lessons.classes, self._weights))

    @cached_property
    def _tuning_rows(self) -> Array:
        return np.sort(self._mixed_order[:_TUNING_OBJECTS])
