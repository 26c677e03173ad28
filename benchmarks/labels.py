"""Training on the cars' labels as users have them: in other formats, half done, and without names."""

from dataclasses import replace
from pathlib import Path

from benchmarks.detector import given_boxes, trained, whole_photos
from benchmarks.harness import DATA, Figures, partlift
from partlift.data import formats
from partlift.data.dataset import Dataset

_TRAIN, _TEST = DATA / "voc/car_train.json", DATA / "voc/car_test.json"


def _model(work: Path, name: str, dataset: Dataset) -> Path:
    formats.write(dataset, work / f"{name}.labels.json", "coco")
    return trained(work, name, work / f"{name}.labels.json")[0]


def converted(work: Path, to: str) -> Figures:
    partlift("convert", _TRAIN, "-o", work / f"car_as_{to}", "--to", to)
    return given_boxes(trained(work, f"car_{to}", work / f"car_as_{to}")[0], _TEST)


def halved(work: Path, keep_unlabelled: bool) -> Figures:
    """Every second photo loses its labels, and is either still listed or left out."""
    dataset = formats.read(_TRAIN)
    rest = [replace(photo, labels=()) for photo in dataset.photos[1::2]] if keep_unlabelled else []
    half = replace(dataset, photos=(*dataset.photos[::2], *rest))
    return whole_photos(_model(work, "car_half_labelled" if keep_unlabelled else "car_half", half), _TEST)


def nameless(work: Path) -> Figures:
    dataset = formats.read(_TRAIN)
    (car,) = dataset.categories
    numbered = replace(car, landmarks=tuple(map(str, range(len(car.landmarks)))), mirror=None)
    return given_boxes(_model(work, "car_nameless", replace(dataset, categories=(numbered,))), _TEST)


def run(work: Path) -> dict[str, Figures]:
    return {
        "through YOLO": converted(work, "yolo"),
        "through CVAT": converted(work, "cvat"),
        "half the photos unlabelled": halved(work, keep_unlabelled=True),
        "the labelled half alone": halved(work, keep_unlabelled=False),
        "numbers for names, no flip pairs": nameless(work),
    }
