"""Detection from file to result, against YOLO11n-pose's bare forward pass in the same run."""

import time
from pathlib import Path

import partlift
from benchmarks import harness, presets, voc
from benchmarks.harness import DATA, Figures
from partlift.data import formats


def peer(work: Path) -> Figures:
    """The first run in a folder builds the peer, and needs ultralytics: see docs/benchmarks.md."""
    return harness.tool("yolo_speed.py", work / "peer")


def detection(model_file: Path | str, work: Path) -> Figures:
    """The mean over the test photos that show cars, one at a time and as a batch."""
    paths = [photo.path for photo in formats.read(DATA / "voc/car_test.json").photos if photo.labels]
    model, before = partlift.load(model_file), peer(work)["photo_ms"]
    model.detect(paths[0])
    start = time.perf_counter()
    found = sum(len(model.detect(path)) for path in paths)
    middle = time.perf_counter()
    list(partlift.detect(model, paths))
    single_ms, batch_ms = (
        1000 * span / len(paths) for span in (middle - start, time.perf_counter() - middle)
    )
    peer_ms = (before + peer(work)["photo_ms"]) / 2
    return {
        "photo_ms": round(single_ms),
        "batch_photo_ms": round(batch_ms),
        "peer_photo_ms": round(peer_ms, 1),
        "times_peer": round(single_ms / peer_ms, 2),
        "batch_times_peer": round(batch_ms / peer_ms, 2),
        "objects_a_photo": round(found / len(paths), 2),
    }


def run(work: Path) -> dict[str, Figures]:
    model, photo = voc.model(work, "car")[0], min((DATA / "voc/images").iterdir())
    commands = {"--help": ["--help"], "first result": ["detect", model, photo, "-o", work / "one.json"]}
    start_up = {
        name: min(harness.partlift(*each).seconds for _ in range(3)) for name, each in commands.items()
    }
    return {
        "detect voc/car": detection(model, work),
        "the same with --preset fast": detection(presets.model(work, "fast", "car")[0], work),
        "seconds from a new process": start_up,
    }
