"""Cars, bicycles and chairs with default options, as the mean of three seeds."""

from pathlib import Path

from benchmarks.detector import given_boxes, rescued, trained, whole_photos
from benchmarks.harness import DATA, Figures, averaged


def model(work: Path, category: str, seed: int = 0) -> tuple[Path, Figures]:
    return trained(work, f"{category}_{seed}", DATA / f"voc/{category}_train.json", "--seed", seed)


def one_seed(work: Path, category: str, seed: int) -> Figures:
    (path, cost), test = model(work, category, seed), DATA / f"voc/{category}_test.json"
    return given_boxes(path, test) | whole_photos(path, test) | rescued(path, test) | cost


def run(work: Path) -> dict[str, Figures]:
    return {
        category: averaged(one_seed(work, category, seed) for seed in range(3))
        for category in ("car", "bicycle", "chair")
    }
