"""`--shape cuboid` on cubes and on KITTI's vehicles: landmarks, metric pose and tracking."""

import itertools
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.detector import given_boxes, results, trained, whole_photos
from benchmarks.harness import DATA, Figures
from partlift import Viewpoint
from partlift.data import formats
from partlift.data.dataset import Photo
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg

_CUBES, _KITTI = DATA / "cubes/cube_test.json", DATA / "kitti/vehicle_test.json"
Sightings = dict[int, dict[int, dict]]  # By true track, then by frame: the result that lies on it.


def cubes(work: Path, shape: str) -> Figures:
    model, cost = trained(work, f"cubes_{shape}", DATA / "cubes/cube_train.json", "--shape", shape)
    return given_boxes(model, _CUBES) | (whole_photos(model, _CUBES) if shape == "cuboid" else {}) | cost


def _sightings(frames: list[Photo], path: Path) -> Sightings:
    found, tracks = defaultdict(list), defaultdict(dict)
    for result in json.loads(path.read_text()):
        if result["score"] >= 0.5:
            found[result["image_id"]].append(result)
    for index, photo in enumerate(frames):
        objects = [label for label in photo.labels if not label.crowd and "track_id" in label.extra]
        for result in found[photo.id]:
            label = max(objects, key=lambda each, box=result["bbox"]: boxes.iou(np.array(box), each.box))
            scored = label.box[2:].max() >= 48 and not label.extra.get("difficult")  # As in the scorer.
            if scored and boxes.iou(np.array(result["bbox"]), label.box) >= 0.5:
                said, true = (Viewpoint(**each["viewpoint"]).rotation for each in (result, label.extra))
                tracks[label.extra["track_id"]].setdefault(index, result | {"error": true.T @ said})
    return tracks


def _steadiness(tracks: Sightings, others: Sightings) -> Figures:
    """Over the sightings that both runs have. Jitter is the change of the error from a frame to the next."""
    shared = [
        {i: each["error"] for i, each in track.items() if i in others[number]}
        for number, track in tracks.items()
    ]
    errors = [angle_between_deg(error, np.eye(3)) for track in shared for error in track.values()]
    steps = [angle_between_deg(track[i], track[i + 1]) for track in shared for i in track if i + 1 in track]
    figures = {
        "jitter_mean": np.mean(steps),
        "jitter_median": np.median(steps),
        "viewpoint_median": np.median(errors),
    }
    return {name: round(float(value), 2) for name, value in figures.items()} | {"sightings": len(errors)}


def tracking(model: Path, work: Path) -> dict[str, Figures]:
    dataset = formats.read(_KITTI)
    frames = [photo for photo in dataset.photos if "track_0001" in photo.file_name]
    formats.write(replace(dataset, photos=tuple(frames)), work / "track.json", "coco")
    single = _sightings(frames, results(model, "found", _KITTI, "--min-score", 0.01))
    tracked = _sightings(frames, results(model, "tracked", work / "track.json", "--track"))
    pairs = (pair for track in tracked.values() for pair in itertools.pairwise(track.values()))
    switches = sum(a["track_id"] != b["track_id"] for a, b in pairs)
    return {
        "track_0001, single frames": _steadiness(single, tracked),
        "track_0001, tracked": _steadiness(tracked, single) | {"identity_switches": switches},
    }


def kitti(work: Path) -> dict[str, Figures]:
    model, cost = trained(work, "kitti", DATA / "kitti/vehicle_train.json", "--shape", "cuboid")
    figures = given_boxes(model, _KITTI, ["--size", "height=1.5"]) | whole_photos(model, _KITTI) | cost
    return {"kitti": figures} | tracking(model, work)


def run(work: Path) -> dict[str, Figures]:
    return {f"cubes, {shape} shape": cubes(work, shape) for shape in ("cuboid", "learned")} | kitti(work)
