"""`--preset best` on cars, bicycles and chairs, one seed each."""

from pathlib import Path

from benchmarks.detector import given_boxes, trained, whole_photos
from benchmarks.harness import DATA, Figures


def one(work: Path, category: str) -> Figures:
    model, cost = trained(work, f"{category}_best", DATA / f"voc/{category}_train.json", "--preset", "best")
    test = DATA / f"voc/{category}_test.json"
    return given_boxes(model, test) | whole_photos(model, test) | cost


def run(work: Path) -> dict[str, Figures]:
    return {category: one(work, category) for category in ("car", "bicycle", "chair")}
