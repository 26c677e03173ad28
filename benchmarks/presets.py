"""`--preset fast` and `--preset best` on cars, bicycles and chairs, one seed each."""

from pathlib import Path

from benchmarks.detector import given_boxes, trained, whole_photos
from benchmarks.harness import DATA, Figures


def model(work: Path, preset: str, category: str) -> tuple[Path, Figures]:
    return trained(work, f"{category}_{preset}", DATA / f"voc/{category}_train.json", "--preset", preset)


def one(work: Path, preset: str, category: str) -> Figures:
    (file, cost), test = model(work, preset, category), DATA / f"voc/{category}_test.json"
    return given_boxes(file, test) | whole_photos(file, test) | cost


def run(work: Path) -> dict[str, Figures]:
    return {
        f"{preset}, {category}": one(work, preset, category)
        for preset in ("fast", "best")
        for category in ("car", "bicycle", "chair")
    }
