"""Synthesis against time, and its shape sets against training size: the thesis's figures 3.7 and 3.8."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import partlift
from benchmarks import chapter2, voc
from benchmarks.chapter2 import CARS, CUBES, Data
from benchmarks.detector import given_boxes, results, trained, whole_photos
from benchmarks.harness import Figures, score
from partlift.data import formats
from partlift.metrics import detection, landmarks
from partlift.metrics.rules import Rules
from partlift.parts.shape_sets import ShapeSet
from partlift.parts.templates import Templates
from partlift.training import shape_sets

_COUNTS = {"exemplar": (20, 100, 500), "parametric": (20, 100, 500, 4000)}
_BUDGETS_MS = (15, 30, 60)
_PHOTOS = (20, 50)
_RECALLS = (25, 50, 75)
_STUDY_EFFORT = 0.25  # Of the many models that are only compared with each other.
_LEAST_SCORE = 0.05


def model(work: Path, data: Data, features: str = "hog") -> tuple[Path, Figures]:
    options = "--parts", "linear", "--features", features, *data.options
    return trained(work, f"linear_{data.name}_{features}", data.file("train"), *options)


def _study(work: Path, data: Data, name: str, labels: Path, *options: object) -> Path:
    common = "--parts", "linear", "--effort", _STUDY_EFFORT, *data.options
    return trained(work, f"linear_{data.name}_{name}", labels, *common, *options)[0]


def _templates(path: Path) -> Templates:
    (head,) = partlift.load(path).stored.heads
    return getattr(head, "aligner", head).templates


def _searching(path: Path, name: str, templates: Templates) -> Path:
    """The same parts with another set of shapes, and no training."""
    other = path.with_name(f"{path.stem}_{name}.partlift")
    if not other.exists() or other.stat().st_mtime < path.stat().st_mtime:
        stored = partlift.load(path).stored
        (head,) = stored.heads
        linear = stored.detector == "linear"
        change = (
            {"templates": templates} if linear else {"aligner": replace(head.aligner, templates=templates)}
        )
        partlift.Model(replace(stored, heads=(replace(head, **change),))).save(other)
    return other


def _from_labels(path: Path, labels: Path, name: str, kind: str = "exemplar") -> Path:
    """With a set made from a label file alone. That of the test file is the oracle."""
    (head,), dataset = partlift.load(path).stored.heads, formats.read(labels)
    seen = shape_sets.posed(dataset, dataset.categories[0], head.category, head.shape)
    usual, rng = _templates(path).views.mean(axis=0), np.random.default_rng(0)
    return _searching(path, name, ShapeSet(head.shape, kind, seen).made(usual, 700, rng)[1])


def point(data: Data, path: Path, timed: bool = True, search: bool = True, **options: float) -> Figures:
    """One point of a curve. It is kept beside the model until that changes."""
    record = path.with_suffix("".join(f".{name}{value}" for name, value in options.items()) + ".point.json")
    if not record.exists() or record.stat().st_mtime < path.stat().st_mtime:
        test, scratch = data.file("test"), record.with_name("point.json")
        partlift.detect(path, test, boxes=True, **options).save(scratch)
        figures = {"pck15_of_root_area": score("landmarks", test, scratch)["pck15_of_root_area"]}
        if search:
            threads = 1 if "budget_ms" in options else None  # Two photos at once would each get less done.
            partlift.detect(path, test, min_score=_LEAST_SCORE, threads=threads, **options).save(scratch)
            figures["ap50"] = score("detection", test, scratch)["ap50"]
        if timed:
            figures["photo_seconds"] = chapter2.photo_seconds(data, path, **options)
        record.write_text(json.dumps(figures))
    return json.loads(record.read_text())


def against_recall(data: Data, path: Path) -> Figures:
    """The landmarks of the objects that are found first, up to each recall; section 3.7.1."""
    test, (shape,) = formats.read(data.file("test")), partlift.load(path).shapes.values()
    found: dict[object, list[partlift.Detection]] = {photo.id: [] for photo in test.photos}
    for each in json.loads(results(path, "found", data.file("test"), "--min-score", 0.01).read_text()):
        given = {name: each[name] for name in ("category", "category_id", "score")}
        arrays = {"bbox": np.array(each["bbox"]), "keypoints": np.reshape(each["keypoints"], (-1, 3))}
        found[each["image_id"]].append(partlift.Detection(**given, **arrays))
    rules = Rules(test.categories[0].name, orders=shape.orders, turns=shape.turns)
    ranking = detection.rank(test.photos, list(found.values()), rules)
    pairs = [(match.label, match.detection) for match in ranking.matches if match.label]
    return {
        f"pck15_at_recall{recall}": landmarks.landmark_figures(pairs[:count], rules)["pck15_of_root_area"]
        for recall in _RECALLS
        if (count := round(len(ranking.wanted) * recall / 100)) <= len(pairs)
    }


def default(work: Path, data: Data, features: str = "hog") -> Figures:
    (path, cost), test = model(work, data, features), data.file("test")
    figures = whole_photos(path, test) | given_boxes(path, test) | against_recall(data, path) | cost
    return figures | {"photo_seconds": chapter2.photo_seconds(data, path)}


def against_time(work: Path, data: Data) -> dict[str, Figures]:
    """Figure 3.7."""
    rows, paths = {}, {}
    for kind, counts in _COUNTS.items():
        paths[kind] = _study(
            work, data, kind, data.file("train"), "--shape-set", kind, "--templates", counts[-1]
        )
        rows |= {f"{kind}, K = {count}": point(data, paths[kind], templates=count) for count in counts}
    return rows | {"oracle": point(data, _from_labels(paths["exemplar"], data.file("test"), "oracle"))}


def _some_photos(work: Path, data: Data, count: int) -> tuple[Path, Path]:
    """Label files of `count` labelled photos with every background, and of the other labelled photos."""
    dataset = formats.read(data.file("train"))
    labelled = [photo for photo in dataset.photos if any(not label.crowd for label in photo.labels)]
    others = {labelled[index] for index in np.random.default_rng(0).permutation(len(labelled))[count:]}
    paths = work / f"{data.name}_{count}.json", work / f"{data.name}_but_{count}.json"
    for path, wanted in zip(paths, (False, True), strict=True):
        chosen = tuple(photo for photo in dataset.photos if (photo in others) == wanted)
        formats.write(replace(dataset, photos=chosen), path)
    return paths


def against_size(work: Path, data: Data) -> dict[str, Figures]:
    """Figure 3.8. The parts of the first model with the shapes of the last are what `--no-retrain` trains."""
    rows = {}
    for count in _PHOTOS:
        few, others = _some_photos(work, data, count)
        own = _study(work, data, f"{count}", few, "--shape-set", "exemplar")
        retrained = _study(work, data, f"{count}_retrained", few, "--shape-set", others)
        paths = {
            "exemplar": own,
            "exemplar synthesis": _searching(own, "synthesis", _templates(retrained)),
            "retrained": retrained,
        }
        rows |= {f"{count} photos, {name}": point(data, path, timed=False) for name, path in paths.items()}
    return rows


def budgets(work: Path) -> dict[str, Figures]:
    return {f"cars, {ms} ms": point(CARS, model(work, CARS)[0], budget_ms=ms) for ms in _BUDGETS_MS}


def network_parts(work: Path) -> dict[str, Figures]:
    """The default detector, with boxes given, searching each set in place of its own."""
    path, train = voc.model(work, "car")[0], CARS.file("train")
    paths = {
        "varied": path,
        "exemplar": _from_labels(path, train, "exemplar"),
        "parametric": _from_labels(path, train, "parametric", "parametric"),
        "oracle": _from_labels(path, CARS.file("test"), "oracle"),
    }
    return {f"cars, network parts, {name}": point(CARS, each, False, False) for name, each in paths.items()}


def run(work: Path) -> dict[str, Figures]:
    rows = {"cars, linear on dinov2": default(work, CARS, "dinov2")}
    rows["cars, mixture by recall"] = against_recall(CARS, chapter2.model(work, CARS, effort=1)[0])
    for data in (CARS, CUBES):
        own = {"linear": default(work, data)} | against_time(work, data) | against_size(work, data)
        rows |= {f"{data.name}, {name}": figures for name, figures in own.items()}
    return rows | budgets(work) | network_parts(work)
