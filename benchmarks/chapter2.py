"""Mixtures of trees against their baselines: the thesis's figures 2.3 and 2.4."""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import partlift
from benchmarks import harness
from benchmarks.detector import given_boxes, results, trained, whole_photos
from benchmarks.harness import DATA, Figures
from partlift.data import formats
from partlift.geometry.pose import angle_between_deg
from partlift.metrics.rules import MIN_SIDE_PX, percent

STRUCTURES = ("dpm", "view-star", "view-tree", "local", "mixture")
_STATES = ("visible", "self_occluded", "occluded")
_ERROR_BINS_DEG = (0, 10, 20, 30, 150, 181)
_TIMED_PHOTOS = 15
_COMPARED_EFFORT = 0.1  # Every labelled object, with fewer jittered copies and negatives.


@dataclass(frozen=True)
class Data:
    name: str
    stem: str
    options: tuple[str, ...] = ()

    def file(self, split: str) -> Path:
        return DATA / f"{self.stem}_{split}.json"


CARS, CUBES = Data("cars", "voc/car"), Data("cubes", "cubes/cube", ("--shape", "cuboid"))


def model(
    work: Path,
    data: Data,
    structure: str = "mixture",
    features: str = "hog",
    effort: float = _COMPARED_EFFORT,
) -> tuple[Path, Figures]:
    name = f"trees_{data.name}_{structure}_{features}{'' if effort == 1 else '_quick'}"
    options = "--method", "trees", "--structure", structure, "--features", features, "--effort", effort
    return trained(work, name, data.file("train"), *options, *(() if structure == "dpm" else data.options))


def unrefined(path: Path) -> Path:
    """The model with `--no-refinement`, which changes no weight. Only `sigma` would be calibrated anew."""
    other = path.with_name(f"{path.stem}_unrefined.partlift")
    if not other.exists() or other.stat().st_mtime < path.stat().st_mtime:
        stored = partlift.load(path).stored
        heads = tuple(replace(head, refines=False) for head in stored.heads)
        partlift.Model(replace(stored, heads=heads)).save(other)
    return other


def _by_label(path: Path) -> dict[int, dict]:
    return {each["annotation_id"]: each for each in json.loads(path.read_text())}


def by_state(work: Path, data: Data, path: Path) -> Figures:
    """With boxes given: landmarks by their true state, that state itself, and the viewpoint's errors.

    The test labels' own 3D fit says which landmarks the object itself hides, and gives cubes a viewpoint.
    """
    test, lifted = data.file("test"), work / f"{data.name}_test_lifted.json"
    if not lifted.exists():
        harness.partlift("lift", test, "-o", lifted, *data.options)
    fits, found = _by_label(lifted), _by_label(results(path, "boxes", test, "--boxes"))
    (shape,), rows, errors_deg = partlift.load(path).shapes.values(), [], []
    for label in json.loads(test.read_text())["annotations"]:
        if label["id"] not in fits or max(label["bbox"][2:]) < MIN_SIDE_PX:
            continue
        fit, result = fits[label["id"]], found[label["id"]]
        truth, said = (np.reshape(each["keypoints"], (-1, 3)) for each in (label, result))
        gaps, labelled = np.linalg.norm(said[shape.orders, :2] - truth[:, :2], axis=-1), truth[:, 2] > 0
        turn = gaps[:, labelled].sum(axis=1).argmin()
        near, states = gaps[turn] < max(label["bbox"][2:]) / 10, np.array(fit["visibility"])
        rows.append((states, np.array(result["visibility"])[shape.orders[turn]] == states, near, labelled))
        true, guess = (partlift.Viewpoint(**each["viewpoint"]).rotation for each in (fit | label, result))
        errors_deg.append(angle_between_deg(guess @ shape.turns, true).min())
    states, agree, near, labelled = map(np.concatenate, zip(*rows, strict=True))
    figures = {f"pck10_{s}": percent(near[own]) for s in _STATES if (own := labelled & (states == s)).any()}
    shares = 100 * np.histogram(errors_deg, _ERROR_BINS_DEG)[0] / len(errors_deg)
    figures |= {
        f"viewpoints_from_{low}": round(share) for low, share in zip(_ERROR_BINS_DEG, shares, strict=False)
    }
    return figures | {"three_states": percent(agree), "error_median": round(float(np.median(errors_deg)), 1)}


def photo_seconds(data: Data, path: Path, **options: float) -> float:
    """From file to result, one photo at a time, on the first test photos that show an object."""
    photos = [photo.path for photo in formats.read(data.file("test")).photos if photo.labels][:_TIMED_PHOTOS]
    loaded = partlift.load(path)
    loaded.detect(photos[0], min_score=0, **options)
    start = time.perf_counter()
    for photo in photos:
        loaded.detect(photo, **options)
    return round((time.perf_counter() - start) / len(photos), 3)


def landmarks(work: Path, data: Data, path: Path) -> Figures:
    figures = given_boxes(path, data.file("test"))
    kept = ("pck10_all", "pck05_all", "pck15_of_root_area")
    return (
        {name: figures[name] for name in kept}
        | by_state(work, data, path)
        | {"pck10_visible": figures["pck10_visible"]}
    )


def row(work: Path, data: Data, structure: str, **training: Any) -> Figures:
    path, cost = model(work, data, structure, **training)
    figures = whole_photos(path, data.file("test")) | (
        {} if structure == "dpm" else landmarks(work, data, path)
    )
    return figures | cost | {"photo_seconds": photo_seconds(data, path)}


def run(work: Path) -> dict[str, Figures]:
    rows = {}
    for data in (CARS, CUBES):
        rows |= {f"{data.name}, {structure}": row(work, data, structure) for structure in STRUCTURES}
        rows[f"{data.name}, mixture with no 3D"] = landmarks(work, data, unrefined(model(work, data)[0]))
    for features in ("hog", "dinov2"):
        rows[f"cars, full effort on {features}"] = row(work, CARS, "mixture", features=features, effort=1)
    full = model(work, CARS, effort=1)[0]
    return rows | {"cars, full effort on hog with no 3D": landmarks(work, CARS, unrefined(full))}
