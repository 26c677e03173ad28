"""`planes` on the labelled pairs with their matches given, its ablations, and plain sequential RANSAC."""

import json
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

import partlift as library
from benchmarks.harness import DATA, Figures, averaged, partlift, score
from partlift.arrays import Array
from partlift.matching import planes, sequential

_TOLERANCE_PX, _FEWEST = 3.0, 15  # Of plain sequential RANSAC.


def _plain(matches: Path) -> Array:
    a, b = np.hsplit(np.loadtxt(matches, delimiter=",", skiprows=1), 2)
    labels = np.zeros(len(a), int)
    while len(left := np.flatnonzero(labels == 0)) >= _FEWEST:
        inliers = cv2.findHomography(a[left], b[left], cv2.RANSAC, _TOLERANCE_PX, maxIters=20_000)[1]
        if inliers.sum() < _FEWEST:
            break
        labels[left[inliers.ravel() > 0]] = labels.max() + 1
    return labels


def _photos(matches: Path) -> list[Path]:
    return [matches.with_name(f"{matches.stem}_{side}.jpg") for side in "ab"]


def run(work: Path) -> dict[str, Figures]:
    pairs, result = sorted((DATA / "planes").glob("*.csv")), work / "planes.json"

    def scored(label: Callable[[Path], Array]) -> Figures:
        runs = []
        for pair in pairs:
            result.write_text(json.dumps({"labels": label(pair).tolist()}))
            runs.append(score("planes", pair.with_suffix(".npz"), result))
        return averaged(runs)

    def ours(seed: int = 0) -> Figures:
        return scored(lambda pair: library.planes(*_photos(pair), matches=pair, seed=seed).labels)

    rows = {}
    for pair in pairs:
        cost = partlift("planes", *_photos(pair), "--matches", pair, "-o", result)
        rows[pair.stem] = score("planes", pair.with_suffix(".npz"), result) | {"seconds": cost.seconds}
    rows["mean"] = averaged(rows.values())
    rows["seeds 1 to 3"] = averaged(map(ours, (1, 2, 3)))
    with patch.object(sequential, "_STRANGERS", 1e6):
        rows["without neighbours"] = ours()
    with patch.object(
        planes, "_constrained", lambda _, *given: (sequential.Ransac(*given[:3]).run(given[3]), None)
    ):
        rows["without the epipolar constraint"] = ours()
    rows["plain sequential RANSAC"] = scored(_plain)
    return rows
