"""Training a detector and scoring it. A model that is already in the work folder is used again."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Figures, partlift, score
from partlift import Viewpoint, load
from partlift.data import formats
from partlift.geometry.pose import angle_between_deg


def trained(work: Path, name: str, data: Path, *options: object) -> tuple[Path, Figures]:
    """The model's file, and what training it cost."""
    model, record = work / f"{name}.partlift", work / f"{name}.cost.json"
    if not (model.exists() and record.exists()):
        cost = partlift("train", data, "-o", model, *options)
        record.write_text(json.dumps({"train_seconds": cost.seconds, "train_gb": cost.peak_gb}))
    return model, json.loads(record.read_text())


def results(model: Path, kind: str, *arguments: object) -> Path:
    """The results of `detect`, which are kept beside the model until it changes."""
    path = model.with_suffix(f".{kind}.json")
    if not path.exists() or path.stat().st_mtime < model.stat().st_mtime:
        partlift("detect", model, *arguments, "-o", path)
    return path


def given_boxes(model: Path, test: Path, options: Sequence[object] = ()) -> Figures:
    return score("landmarks", test, results(model, "boxes", test, "--boxes", *options))


def whole_photos(model: Path, test: Path) -> Figures:
    figures = score("detection", test, results(model, "found", test, "--min-score", 0.01))
    return {name: value for name, value in figures.items() if name != "objects"}


def walked_round(work: Path, method: str, name: str) -> Figures:
    """A method that needs no labels, on one of the sets of views."""
    data, result = DATA / "views" / name, work / f"{method}-{name}.json"
    model, cost = trained(work, f"{method}-{name}", data / "train", "--method", method)
    detecting = partlift("detect", model, data / "test", "-o", result)
    figures = score("views", data / "test.csv", result)
    timing = {"photo_seconds": round(detecting.seconds / figures["photos"], 3)} | cluttered_seconds(model)
    return figures | cost | timing


def cluttered_seconds(model: Path) -> Figures:
    """The time of `Model.detect` on 30 of VOC's snapshots, one after another."""
    loaded, spans = load(model), []
    for photo in formats.read(DATA / "voc/chair_train.json").photos[:31]:
        start = time.perf_counter()
        loaded.detect(photo)
        spans.append(round(time.perf_counter() - start, 3))
    return {
        "cluttered_mean_seconds": round(float(np.mean(spans[1:])), 3),
        "cluttered_worst_seconds": max(spans[1:]),
    }


def rescued(model: Path, test: Path) -> Figures:
    """With boxes given: the viewpoints that are over 30 degrees off, and those with a right alternative."""
    found = {
        each["annotation_id"]: each
        for each in json.loads(results(model, "boxes", test, "--boxes").read_text())
    }
    wrong = []
    for truth in json.loads(test.read_text())["annotations"]:
        if (
            "viewpoint" in truth
            and max(truth["bbox"][2:]) >= 48
            and np.count_nonzero(truth["keypoints"][2::3]) >= 4
            and not truth["iscrowd"]
        ):
            said = [found[truth["id"]], *found[truth["id"]]["alternatives"]]
            views = np.array([Viewpoint(**each["viewpoint"]).rotation for each in said])
            right = angle_between_deg(views, Viewpoint(**truth["viewpoint"]).rotation) < 30
            wrong += [] if right[0] else [right.any()]
    return {"wrong_viewpoints": len(wrong), "with_a_right_alternative": int(sum(wrong))}
