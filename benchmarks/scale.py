"""Long runs: what the pipeline adds to the model's own time, and how costs grow with the job."""

import itertools
import shutil
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

import partlift
from benchmarks import harness, samples
from benchmarks.detector import trained
from benchmarks.harness import DATA, Figures
from partlift.data import formats
from partlift.data.results import journal
from partlift.data.results.lines import Outcome
from partlift.features import sessions
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg

_LINES = 50_000
ROUGH = ("--features", "hog", "--effort", 0.1)  # The recipe fixes the cost of the network and of the steps.


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _fresh(path: Path) -> Path:
    path.unlink(missing_ok=True)
    return path


def pipeline(work: Path) -> dict[str, Figures]:
    """The bundled model on the test photos that show cars."""
    paths = [photo.path for photo in formats.read(DATA / "voc/car_test.json").photos if photo.labels]
    model, singles, stamps = partlift.load("car"), [], []
    model.detect(paths[0])
    alone, shared = _fresh(work / "alone.jsonl"), _fresh(work / "shared.jsonl")
    spans = {
        "one_at_a_time_ms": seconds(lambda: singles.extend(map(model.detect, paths))),
        "batch_ms": seconds(lambda: partlift.detect(model, paths).save(alone)),
    }
    start = time.perf_counter()
    run = partlift.detect(
        model, paths, cluster="local", progress=lambda *_: stamps.append(time.perf_counter())
    )
    run.save(shared)
    whole = time.perf_counter() - start
    figures = {name: round(1000 * span / len(paths)) for name, span in spans.items()}
    figures |= {
        "cluster_first_result_s": round(stamps[0] - start, 1),
        "cluster_whole_s": round(whole, 1),
        "cluster_equal": float(shared.read_bytes() == alone.read_bytes()),
    }
    outcomes = [Outcome("", 0, found) for found in singles]
    return {
        "61 photos": figures,
        "JSON Lines": _lines(work, outcomes),
        "float against int8": _precisions(paths[::2], singles[::2]),
    }


def _lines(work: Path, outcomes: list[Outcome]) -> Figures:
    path = _fresh(work / "many.jsonl")
    with journal.opened(path, "a-b", resume=False) as file:
        writing = seconds(
            lambda: [
                file.add(replace(each, file_name=f"photos/{i:07}.jpg"))
                for i, each in enumerate(outcomes * 10)
            ]
        )
    path.write_bytes(b"".join(itertools.islice(itertools.cycle(path.read_bytes().splitlines(True)), _LINES)))
    start = time.perf_counter()
    with journal.opened(path, "a-b", resume=True) as file:
        sum(map(file.ticking(), (f"photos/{i:07}.jpg" for i in range(_LINES))))
        resuming = time.perf_counter() - start
    size = path.stat().st_size
    path.unlink()
    return {
        "write_us": round(1e6 * writing / (10 * len(outcomes))),
        "resume_us": round(1e6 * resuming / _LINES),
        "kb_a_photo": round(size / _LINES / 1000, 1),
    }


def _precisions(paths: list[Path], rounded: list[list[partlift.Detection]]) -> Figures:
    """The graph of `--device cuda`, run on the CPU."""
    with mock.patch.dict(sessions.PROVIDERS, cuda=sessions.PROVIDERS["cpu"]):
        whole = list(map(partlift.load("car", device="cuda").detect, paths))
    pairs = [
        (a, b)
        for both in zip(rounded, whole, strict=True)
        for a, b in itertools.product(*both)
        if boxes.iou(a.bbox, b.bbox) > 0.5
    ]
    turns = [angle_between_deg(a.viewpoint.rotation, b.viewpoint.rotation) for a, b in pairs]
    gaps = [np.linalg.norm((a.keypoints - b.keypoints)[:, :2], axis=1) / a.bbox[2:].max() for a, b in pairs]
    return {
        "int8_objects": sum(map(len, rounded)),
        "float_objects": sum(map(len, whole)),
        "shared_objects": len(pairs),
        "viewpoint_median": round(np.median(turns), 2),
        "viewpoints_over_30": int(np.sum(np.array(turns) > 30)),
        "landmarks_percent": round(100 * np.median(gaps), 2),
    }


def listing(work: Path) -> dict[str, Figures]:
    """From the call until a run is ready to start, on empty files."""
    rows, model = {}, partlift.load("car")
    for count in (5_000, 50_000):
        (work / "empty").touch()
        samples.linked([work / "empty"] * count, work / "listed")
        span = seconds(lambda: partlift.detect(model, work / "listed"))
        tracemalloc.start()
        partlift.detect(model, work / "listed")
        rows[f"listing {count}"] = {
            "photo_us": round(1e6 * span / count),
            "peak_mb": round(tracemalloc.get_traced_memory()[1] / 1e6, 1),
        }
        tracemalloc.stop()
    shutil.rmtree(work / "listed")
    return rows


def photos(work: Path) -> dict[str, Figures]:
    """Training and detection on ten times the photos."""
    dataset, rows = samples.trucks(work, 250), {}
    for count in (500, 5000):
        model, rows[f"train, {count} photos"] = trained(
            work, f"trucks_{count}", samples.repeated(dataset, count), *ROUGH
        )
    for count in (150, 1500):
        folder = work / f"detect_{count}"
        samples.linked(
            itertools.islice(itertools.cycle(photo.path for photo in dataset.photos), count), folder
        )
        rows[f"detect, {count} photos"] = vars(
            harness.partlift("detect", model, folder, "-o", _fresh(work / "grown.jsonl"))
        )
    return rows


def run(work: Path) -> dict[str, Figures]:
    return pipeline(work) | listing(work) | photos(work)
