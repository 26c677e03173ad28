"""Cars from 20 labelled photos, alone and with the other 109 training photos unlabelled; and close-ups."""

import shutil
from pathlib import Path

import numpy as np

import partlift
from benchmarks import voc
from benchmarks.detector import given_boxes, trained, whole_photos
from benchmarks.harness import DATA, Figures
from partlift.data import formats, photos
from partlift.geometry.pose import angle_between_deg

_TWENTY, _TEST = DATA / "voc/car_train20.json", DATA / "voc/car_test.json"


def twenty(work: Path, name: str, *options: object) -> Figures:
    model, cost = trained(work, name, _TWENTY, *options)
    return given_boxes(model, _TEST) | whole_photos(model, _TEST) | cost


def self_trained(work: Path) -> Figures:
    labelled, folder = {photo.id for photo in formats.read(_TWENTY).photos}, work / "unlabelled"
    folder.mkdir(exist_ok=True)
    for photo in formats.read(DATA / "voc/car_train.json").photos:
        if photo.labels and photo.id not in labelled:
            shutil.copyfile(photo.path, folder / photo.path.name)
    return twenty(work, "car20_unlabelled", "--unlabelled", folder)


def close_ups(model_file: Path, data: Path = _TEST) -> Figures:
    """A fifth of each large car's box, as a whole photo. A pose is unknown from a sigma of 15 degrees."""
    model, rng, counts = (
        partlift.load(model_file),
        np.random.default_rng(0),
        dict.fromkeys(("right", "unknown", "confidently_wrong"), 0),
    )
    for photo, label in formats.read(data).objects("car"):
        if label.box[2] < 250:
            continue
        sides = label.box[2:] * (0.3, 2 / 3)
        left, top = (label.box[:2] + rng.uniform(0, label.box[2:] - sides)).astype(int)
        part = photos.load(photo).pixels[top : top + int(sides[1]), left : left + int(sides[0])]
        found = model.detect(part, boxes=[[0, 0, *part.shape[1::-1]]])[0]
        assert found.viewpoint
        error = angle_between_deg(
            found.viewpoint.rotation, partlift.Viewpoint(**label.extra["viewpoint"]).rotation
        )
        sigma = np.degrees(np.sqrt(np.linalg.eigvalsh(found.pose_covariance[3:, 3:]).max()))
        counts["right" if error < 30 else "unknown" if sigma >= 15 else "confidently_wrong"] += 1
    return counts


def run(work: Path) -> dict[str, Figures]:
    return {
        "20 photos": twenty(work, "car20"),
        "20 photos and 109 unlabelled": self_trained(work),
        "close-ups of a fifth of a car": close_ups(voc.model(work, "car")[0]),
    }
