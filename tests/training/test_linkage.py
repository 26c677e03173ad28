"""`--method linkage` from folders to results. The walk's angles are given, and are tested on their own."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.geometry import boxes
from partlift.training.views import walk

RING = 22.5 * np.arange(16)


@pytest.fixture(scope="module")
def eth80(shared):
    return shared / "data/views/eth80/train"


@pytest.fixture(scope="module")
def model(eth80, tmp_path_factory):
    folder = tmp_path_factory.mktemp("linkage")
    for name in ("car", "horse"):
        for instance, count in (("walkaround", 16), ("02", 8)):
            (folder / name / instance).mkdir(parents=True)
            for photo in sorted((eth80 / name / instance).iterdir())[:count]:
                shutil.copyfile(photo, folder / name / instance / photo.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            walk, "estimate", lambda *_: SimpleNamespace(angles_deg=np.column_stack([RING, 0 * RING]))
        )
        partlift.train(folder, folder / "two.partlift", method="linkage", features="hog")
    return partlift.load(folder / "two.partlift")


def frame(eth80, name, number):
    return Image.open(sorted((eth80 / name / "walkaround").iterdir())[number])


@pytest.mark.parametrize(("name", "number"), [("car", 17), ("car", 19), ("horse", 17), ("horse", 19)])
def test_a_view_from_higher_up_gets_its_category_azimuth_and_parts(model, eth80, name, number):
    found = model.detect(frame(eth80, name, number), min_score=0.01)[0]
    assert found.category == name
    assert abs(found.viewpoint.azimuth - 90 * (number - 16)) <= 30
    assert len({part.id for part in found.parts}) == len(found.parts) >= 3
    assert np.mean([boxes.contains(found.bbox, part.polygon.mean(axis=0)) for part in found.parts]) > 0.8


def test_a_given_box_gets_one_result_and_a_blank_photo_none(model, eth80):
    [found] = model.detect(frame(eth80, "horse", 4), boxes=[[35, 60, 190, 140]])
    assert (found.category, found.score > 0.5) == ("horse", True)
    assert model.detect(np.full((200, 300, 3), 128, np.uint8)) == []
    assert model.detect(np.zeros((3, 2, 3), np.uint8)) == []


def test_info_draws_each_aspect_graph(model, tmp_path):
    assert "canonical parts" in partlift.info(model, draw=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["car-aspects.png", "horse-aspects.png"]
