"""`--method linkage` on ETH-80, and what its parts, links, matching and other instances each contribute."""

import csv
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import partlift as library
from benchmarks.detector import walked_round
from benchmarks.harness import DATA, Figures, score
from partlift.arrays import Array
from partlift.data import photos
from partlift.detectors.linkage.merging import merged
from partlift.detectors.linkage.recognition import combine
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.matching.dense import unit
from partlift.matching.homographies import apply
from partlift.options import DetectOptions
from partlift.parts.windows import cell_centres
from partlift.training import linkage as training

_ETH80 = DATA / "views" / "eth80"
Scorer = Callable[[View], Array]  # The score of each of a category's poses.


def run(work: Path) -> dict[str, Figures]:
    return {"eth80": walked_round(work, "linkage", "eth80"), **ablations(work)}


def ablations(work: Path) -> dict[str, Figures]:
    with (
        patch.object(training, "merged", wraps=merged) as merges,
        patch.object(training, "_thumbnails", wraps=training._thumbnails) as pictured,
    ):
        model = library.train(_ETH80 / "train", method="linkage")
    scorers = {}
    for head, merge, frames in zip(
        model.stored.heads, merges.call_args_list, pictured.call_args_list, strict=True
    ):
        walked, others = merge.args
        alone = [replace(each, pose=int(each.found.scores.argmax())) for each in others]
        scorers[head.category.name] = {
            "the whole model": _linked(head.linkage),
            "merged without quadratic matching": _linked(merged(walked, alone)),
            "the walk-around alone": _linked(walked),
            "parts without links": _unlinked(head.linkage),
            "the nearest frame, without parts": _nearest(frames.args[1]),
        }
    return _viewpoints(model, scorers, work)


def _viewpoints(
    model: library.Model, scorers: dict[str, dict[str, Scorer]], work: Path
) -> dict[str, Figures]:
    """Each row knows the category, and reads the finder's first window with the same features."""
    with (_ETH80 / "test.csv").open(newline="") as file:
        posed = [row for row in csv.DictReader(file) if row["azimuth"]]
    results: dict[str, list[dict]] = {}
    for photo in posed:
        [head] = model.heads([photo["category"]])
        with model.looking(photos.load(_ETH80 / "test" / photo["file"]), DetectOptions()) as look:
            features = head.finder.close(look, head.finder.proposals(look)[0])[1]
            view = View.of(features, head.finder.separator(features), head.embedding)
            for name, scorer in scorers[photo["category"]].items():
                found = {"category": photo["category"], "viewpoint": vars(head.viewpoint(scorer(view)))}
                results.setdefault(name, []).append({"file_name": photo["file"], "score": 1, **found})
    figures = {}
    for name, found in results.items():
        (work / "linkage-ablation.json").write_text(json.dumps(found))
        scored = score("views", _ETH80 / "test.csv", work / "linkage-ablation.json")
        figures[name] = {key: scored[key] for key in ("eight_views", "azimuth_mean")}
    return figures


def _linked(linkage: Linkage) -> Scorer:
    return lambda view: combine(linkage, view).scores


def _unlinked(linkage: Linkage) -> Scorer:
    """A pose is its set of parts, and each of their points takes its best cell, wherever that is."""
    numbers, _, starts = linkage.placed
    spans = starts[linkage.pose_starts]

    def scores(view: View) -> Array:
        cosines = (linkage.templates @ view.features[view.own].T)[numbers]
        under = np.add.reduceat(cosines.max(axis=1), spans[:-1]) / np.diff(spans)
        return (under + np.maximum.reduceat(cosines, spans[:-1]).mean(axis=1)) / 2

    return scores


def _nearest(frames: list[View]) -> Scorer:
    """Each frame as a whole: the features on one coarse grid over its object."""

    def whole(view: View) -> Array:
        return unit(view.sample(apply(view.frame, (cell_centres(7, 7).reshape(-1, 2) - 3.5) / 2)).ravel())

    known = np.array([whole(frame) for frame in frames])
    return lambda view: known @ whole(view)
