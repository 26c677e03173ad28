"""Accuracy on real photos, through the command line and the reference scorer."""

import numpy as np
import pytest
from PIL import Image

import partlift
from benchmarks.harness import score
from partlift.cli import main
from partlift.data import formats
from partlift.geometry import boxes


def test_twenty_photos_teach_it_cars(shared, tmp_path):
    model, test = str(tmp_path / "car.partlift"), shared / "data/voc/car_test.json"
    assert main(["train", str(shared / "data/voc/car_train20.json"), "-o", model, "--effort", "0.3"]) == 0
    assert main(["detect", model, str(test), "--boxes", "-o", str(tmp_path / "boxes.json")]) == 0
    figures = score("landmarks", test, tmp_path / "boxes.json")
    assert figures["pck10_visible"] > 68
    assert figures["viewpoint_within30"] > 68


@pytest.fixture(scope="module")
def cars(shared):
    """Four test photos that each show one large car, with its box."""
    photos = formats.read(shared / "data/voc/car_test.json").photos
    alone = [photo for photo in photos if len(photo.labels) == 1 and photo.labels[0].box[2] > 300]
    return [(Image.open(photo.path).convert("RGB"), photo.labels[0].box) for photo in alone[:4]]


@pytest.mark.parametrize(("zoom", "count"), [(2.5, 4), (8, 1)])
def test_the_bundled_model_finds_a_car_that_fills_a_large_photo_once(cars, zoom, count):
    model = partlift.load("car")
    for image, box in cars[:count]:
        found, *others = model.detect(image.resize((round(zoom * image.width), round(zoom * image.height))))
        assert boxes.iou(found.bbox / zoom, box) > 0.5
        assert all(boxes.covered(other.bbox / zoom, box) < 0.8 for other in others)  # None is a piece of it.


def test_the_bundled_model_finds_cars_of_48_px_in_a_wide_frame(cars):
    frame, wanted = Image.new("RGB", (1242, 375), (120, 125, 120)), []
    for place, (image, box) in enumerate(cars):
        shrink, corner = 48 / box[2], np.array([100 + 280 * place, 170])
        frame.paste(image.resize((round(image.width * shrink), round(image.height * shrink))), tuple(corner))
        wanted.append(box * shrink + (*corner, 0, 0))
    found = np.reshape([each.bbox for each in partlift.load("car").detect(frame)], (-1, 4))
    assert sum((boxes.iou(found, box) > 0.5).any() for box in wanted) >= 3
