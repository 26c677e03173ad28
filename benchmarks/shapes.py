"""Shapes from labels alone: `lift`, `check`, metric pose from exact landmarks, and the speed of the fit."""

import json
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Figures, averaged, partlift, score
from partlift.data import formats
from partlift.model.reconstruction import reconstruct
from partlift.shape.fitting import fit, solve
from partlift.shape.learning import learn
from partlift.shape.observations import Observations
from tests.shape.simulation import CAMERA, VAN, WIDE, box, simulate

SEEDS = range(3)
SCENES = {
    "ordinary": {"camera": CAMERA},
    "close": {"camera": WIDE, "distance": (0.9, 1.3)},
    "wide edge": {"camera": WIDE, "distance": (2.5, 4), "off_centre": 0.85},
}


def run(work: Path) -> dict[str, Figures]:
    work = work / "shapes"  # These labels have no photos, and other benchmarks' photos have the same names.
    work.mkdir(exist_ok=True)
    rows = {}
    for name in ("uci_cars", "apollo_cars", "chairs", "motorbikes"):
        rows[f"lift {name}"] = averaged(lifted(name, seed, work) for seed in SEEDS)
    rows["check corrupted uci_cars"] = averaged(corruption_found(seed, work) for seed in SEEDS)
    for scene in SCENES:
        for kind in ("learned", "cuboid", "known"):
            rows[f"metric pose, {kind}, {scene}"] = metric_pose(kind, scene, work)
    return rows | {"fit speed": speed()}


def lifted(name: str, seed: int, work: Path) -> Figures:
    cost = partlift("lift", DATA / "shapes" / f"{name}.json", "-o", work / "lifted.json", "--seed", seed)
    return score("shapes", DATA / "shapes" / f"{name}_truth.json", work / "lifted.json") | vars(cost)


def corruption_found(seed: int, work: Path) -> Figures:
    """Corrupt 5% of the cars, and count those among the first 10% that `check` ranks."""
    rng = np.random.default_rng(seed)
    document = json.loads((DATA / "shapes" / "uci_cars.json").read_text(encoding="utf-8"))
    cars, twins = document["annotations"], np.array(document["categories"][0]["flip_index"])
    corrupted: set[int] = set()
    for car in rng.permutation(cars):
        points = np.reshape(car["keypoints"], (-1, 3)).astype(float)
        visible = points[:, 2] == 2
        if len(corrupted) % 2:
            angle = rng.uniform(0, 2 * np.pi)
            step = max(car["bbox"][2:]) / 4 * np.array([np.cos(angle), np.sin(angle)])
            points[rng.choice(np.flatnonzero(visible)), :2] += step
        elif len(pairs := np.flatnonzero(visible & visible[twins] & (twins > np.arange(len(twins))))):
            one = rng.choice(pairs)
            points[[one, twins[one]]] = points[[twins[one], one]]
        else:
            continue
        car["keypoints"] = points.ravel().tolist()
        corrupted.add(car["id"])
        if len(corrupted) == round(0.05 * len(cars)):
            break
    (work / "corrupted.json").write_text(json.dumps(document), encoding="utf-8")
    command = [sys.executable, "-m", "partlift", "check", str(work / "corrupted.json"), "--json"]
    problems = json.loads(subprocess.check_output(command))["problems"]
    ranked = list(dict.fromkeys(problem["annotation_id"] for problem in problems))
    return {"found_in_first_tenth": 100 * len(corrupted & set(ranked[: len(cars) // 10])) / len(corrupted)}


def metric_pose(kind: str, scene: str, work: Path) -> Figures:
    """The worst errors over 60 simulated scenes with a known camera, a known height and exact landmarks."""
    landmarks = box(4, 1.8, 1.4, named=True) if kind == "cuboid" else VAN
    scenes = simulate(landmarks, noise_px=0, hide=False, calibrated=True, **SCENES[scene])
    formats.write(scenes.dataset, work / "scenes.json")
    (work / "van.json").write_text(json.dumps(VAN), encoding="utf-8")
    shape = work / "van.json" if kind == "known" else kind
    partlift(
        "lift", work / "scenes.json", "-o", work / "poses.json", "--shape", shape, "--size", "height=1.4"
    )
    results = json.loads((work / "poses.json").read_text(encoding="utf-8"))
    rotations, positions = (
        np.array([each[name] for each in results]) for name in ("rotation", "translation")
    )
    truth = scenes.pose.translation
    gaps = np.linalg.norm(positions - truth, axis=1) / np.linalg.norm(truth, axis=1)
    errors = scenes.rotation_errors_deg(rotations.reshape(-1, 3, 3), any_frame=kind == "learned")
    return {
        "worst_position_percent": round(100 * float(gaps.max()), 2),
        "worst_rotation_deg": round(float(errors.max()), 2),
    }


def speed() -> Figures:
    """Milliseconds on cars of 20 landmarks."""
    dataset = formats.read(DATA / "voc" / "car_train.json")
    category = dataset.categories[0]
    learned = learn(dataset, category)
    shape, seen, row = learned.shape, Observations.of(learned.objects[:8]), learned.fits[0]
    start, clicks = learned.fits[:8].sight_from_object, np.where(np.arange(20) % 5, np.inf, 1.0)[None]
    calls = {
        "fit_8_ms": lambda: fit(shape, seen.points_px, seen.sigma_px, seen.frames, start),
        "solve_4_clicks_ms": lambda: solve(shape, seen.points_px[:1], clicks, seen.frames[:1]),
        "reconstruct_ms": lambda: reconstruct(
            category, shape, row, row.points_px, row.noise_px, seen.visible[0], score=1, bbox=seen.boxes[0]
        ),
    }
    return {
        name: round(1e3 * min(timeit.repeat(call, number=1, repeat=100)), 2) for name, call in calls.items()
    }
