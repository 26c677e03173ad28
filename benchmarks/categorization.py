"""Categorization: the commands' defaults, table 4.1 of Hejrati (2015), and that chapter's further studies.

`boxes` is rendered, and `kitti` is photographed. The defaults go through the command line. The other rows go
through the classes behind it, so that they share one detector, and describe each picture once.
"""

import hashlib
import itertools
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.harness import DATA, Figures, score
from partlift import cli
from partlift.data import formats, photos
from partlift.data.dataset import Label
from partlift.metrics.rules import MIN_SIDE_PX
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.options import RuntimeOptions
from partlift.progress import silent
from partlift.tasks.categorization import lessons
from partlift.tasks.categorization.categorizer import Categorizer, Choice
from partlift.tasks.categorization.classifiers import Setting
from partlift.tasks.categorization.options import ALIGNED, CategorizeOptions
from partlift.tasks.categorization.representations import Describer, Descriptors
from partlift.tasks.categorization.study import Study, Tested
from partlift.tasks.categorization.subjects import Subject
from partlift.tasks.label_fits import fitted

SETS = {"boxes (rendered)": "boxes/box", "kitti": "kitti/types"}
POSES = "agnostic", "normalized", "retargeted", "synthesis"
RETARGETED_STEP = (
    4  # Retargeting describes 21 pictures a query, so its network rows score every fourth object.
)
DESCRIBE, RETARGET = Describer.described, Describer.retargeted
Rows = dict[str, Figures]


def run(work: Path) -> Rows:
    rows: Rows = {}
    for name, stem in SETS.items():
        with remembering({}):
            figures = {"default": default(work, stem)}
            with bench(work, stem) as experiments:
                figures |= experiments.table("hog") | experiments.table("dinov2") | experiments.studies()
                figures["retargeting cost"] = experiments.retargeting_cost()
        rows |= {f"{name}: {row}": values for row, values in figures.items()}
    return rows | landmark_transfer(work)


def default(work: Path, stem: str, *options: str, kind: str = "categories") -> Figures:
    model, result = model_file(work, stem), work / "categories.json"
    test = DATA / f"{stem}_test.json"
    seconds = {
        "train_seconds": timed("train", DATA / f"{stem}_train.json", "-o", model, *options),
        "predict_seconds": timed("predict", model, test, "-o", result),
    }
    return score(kind, test, result) | seconds


def landmark_transfer(work: Path) -> Rows:
    rows = {}
    for pose in ("agnostic", "synthesis"):
        figures = default(work, "cubes/cube", "--pose", pose, "--classifier", "nn", kind="landmarks")
        rows[f"cubes: landmark transfer, {pose}"] = {"pck15_of_root_area": figures["pck15_of_root_area"]}
    return rows


def model_file(work: Path, stem: str) -> Path:
    return work / f"{Path(stem).name}.partlift"


def timed(*arguments: object) -> float:
    start = time.perf_counter()
    if cli.main(["categorize", *map(str, arguments)]):
        raise RuntimeError(f"partlift categorize {arguments} failed")
    return round(time.perf_counter() - start, 1)


@contextmanager
def remembering(known: dict[bytes, Descriptors]) -> Iterator[None]:
    """Within this block, the same pictures are described only once."""

    def remembered(self: Describer, pictures: Any, landmarks: Any = None) -> Descriptors:
        key = hashlib.sha1(
            f"{self.extractor.identity}{landmarks}".encode() + np.array(pictures).tobytes()
        ).digest()
        if key not in known:
            known[key] = DESCRIBE(self, pictures, landmarks)
        return known[key]

    def retargeted(self: Describer, cutouts: Any, query: Subject) -> Descriptors:
        key = self.extractor.identity, query, np.array([each.found.keypoints for each in cutouts]).tobytes()
        if key not in warped:
            warped[key] = RETARGET(self, cutouts, query)
        return warped[key]

    warped: dict[Any, Descriptors] = {}
    with mock.patch.multiple(Describer, described=remembered, retargeted=retargeted):
        yield


@contextmanager
def bench(work: Path, stem: str) -> Iterator["Experiments"]:
    """The experiments on one set, with the detector of its default model if that has one."""
    options, runtime = CategorizeOptions(), RuntimeOptions()
    with workers(runtime.cores) as pool:
        each = pool.map
        taught = lessons.prepare(formats.read(DATA / f"{stem}_train.json"), options, None, each, silent)
        categorizer = Categorizer.load(model_file(work, stem))
        stored = categorizer.stored
        if stored.detector is None:
            detector = lessons.train_detector(taught, replace(options, effort=0.4), runtime, each, silent)
            stored = replace(stored, detector=detector.stored)
            Categorizer(stored).save(model_file(work, stem))
        assert stored.detector and taught.shape
        aligner = Categorizer(replace(stored, choice=replace(stored.choice, pose="normalized")))
        test = formats.read(DATA / f"{stem}_test.json")
        objects = [
            (photo, label)
            for photo in test.photos
            for label in photo.labels
            if not label.crowd and max(label.box[2:]) >= MIN_SIDE_PX
        ]

        def cut(at: int) -> tuple[list[Subject], ...]:
            picture, box = photos.load(objects[at][0]), objects[at][1].box
            return aligner.readings(picture, box), aligner.readings(picture, box, poses[at])

        poses = fitted(taught.merged, taught.shape, objects)
        found, true = zip(*each(cut, range(len(objects))), strict=True)
        study = Study(taught.with_detector(Model(stored.detector)), options, runtime, each, silent)
        yield Experiments(work, study, [label for _, label in objects], list(found), list(true))


@dataclass(frozen=True)
class Experiments:
    """A study of a training file, and the scored test objects with their found and their true landmarks."""

    work: Path
    study: Study
    labels: list[Label]
    found: list[list[Subject]]
    true: list[list[Subject]]

    def table(self, features: str, poses: Sequence[Any] = POSES) -> Rows:
        """Half of table 4.1. Its two landmark rows share a model, trained for a detector's errors."""
        rows = {}
        for pose in poses:
            step = RETARGETED_STEP if pose == "retargeted" and features != "hog" else 1
            for test in self.study.tested(pose, features, ("nn", "svm")):
                name = f"{pose}, {features}, {test.choice.setting.classifier}"
                rows[name] = self.scored(self.study, test, step=step)
                if pose in ALIGNED:
                    rows[f"{name}, true landmarks"] = self.scored(self.study, test, true=True, step=step)
        return rows

    def studies(self) -> Rows:
        """All on HOG. The kernels and the confusions are the SVM's, and the rest the nearest neighbour's."""
        rows = {"synthesis, background masked": self.varied("synthesis", mask_background=True)}
        for rotations in ((30.0,), (15.0, 30.0)):
            rows[f"synthesis, rotations {rotations}"] = self.varied("synthesis", rotations=rotations)
        for pose, kernel in itertools.product(("agnostic", "normalized"), ("linear", "gaussian")):
            rows[f"{pose}, {kernel} kernel"] = self.varied(pose, kernel=kernel)
        for pose, count in itertools.product(("agnostic", "normalized", "synthesis"), (5, 10)):
            rows[f"{pose}, {count} objects a category"] = self.varied(pose, count)
        [test] = self.study.tested("normalized", "hog", ("svm",))
        counts = Counter(
            zip((label.category for label in self.labels), self.said(self.study, test), strict=True)
        )
        names = [category.name for category in self.study.lessons.categories]
        return rows | {
            f"normalized, confusion of {name}": {said: counts[name, said] for said in names} for name in names
        }

    def retargeting_cost(self) -> Figures:
        """The time to name one object on HOG, from the training set and from that set repeated to 1,000."""
        [nearest] = self.study.tested("normalized", "hog", ("nn",))
        choice = Choice("retargeted", "hog", Setting("svm"))
        test = replace(nearest, choice=choice, shortlisting=nearest.choice.setting)
        taught, figures = self.study.lessons, {}
        for count in (len(taught.classes), 1000):
            study = replace(self.study, lessons=taught.some(np.arange(count) % len(taught.classes)))
            categorizer, queries = Categorizer(study.trained(test)), self.true[:30]
            start = time.perf_counter()
            with mock.patch.multiple(Describer, described=DESCRIBE, retargeted=RETARGET):
                categorizer.classify(queries, study.each)
            figures[f"ms_from_{count}"] = round(1000 * (time.perf_counter() - start) / len(queries))
        return figures

    def varied(self, pose: Any, count: int | None = None, **options: Any) -> Figures:
        taught = self.study.lessons
        if count:
            order = np.random.default_rng(0).permutation(len(taught.classes))
            rows = [order[taught.classes[order] == each][:count] for each in range(len(taught.categories))]
            taught = taught.some(np.sort(np.concatenate(rows)))
        study = replace(self.study, lessons=taught, options=replace(self.study.options, **options))
        [test] = study.tested(pose, "hog", ("svm" if "kernel" in options else "nn",))
        return self.scored(study, test)

    def said(self, study: Study, test: Tested, true: bool = False, step: int = 1) -> list[str]:
        categorizer = Categorizer(study.trained(test))
        categorizer.describer = study.describer(test.choice.features)
        readings = (self.true if true else self.found)[::step]
        readings = readings if test.choice.pose in ALIGNED else [some[:1] for some in readings]
        return [verdict.category.name for verdict in categorizer.classify(readings, study.each)]

    def scored(self, study: Study, test: Tested, true: bool = False, step: int = 1) -> Figures:
        labels, truth, result = self.labels[::step], self.work / "truth.json", self.work / "said.json"
        annotations = [
            {"id": each.id, "category_id": each.category, "bbox": each.box.tolist()} for each in labels
        ]
        categories = [{"id": each.name, "name": each.name} for each in study.lessons.categories]
        truth.write_text(json.dumps({"annotations": annotations, "categories": categories}))
        said = zip(labels, self.said(study, test, true, step), strict=True)
        result.write_text(json.dumps([{"annotation_id": label.id, "category": name} for label, name in said]))
        return score("categories", truth, result)
