"""`--method linkage` from folders to results, on rendered boxes."""

import numpy as np
import pytest

import partlift
from partlift.geometry import boxes
from tests import turntable

NAMES = ("crate", "tower")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linkage")
    for pattern, name in enumerate(NAMES):
        turntable.write(folder / name / "walkaround", range(0, 360, 15), pattern=pattern)
    turntable.write(folder / "crate/second", np.random.default_rng(0).uniform(0, 360, 12), instance=1)
    turntable.write(folder / "crate/third", [100], instance=2)
    partlift.train(folder, folder / "two.partlift", method="linkage", features="hog")
    return partlift.load(folder / "two.partlift")


def test_a_new_instance_gets_its_category_azimuth_and_parts(model):
    for azimuth in (20, 65, 140, 205, 250, 320):
        [found], [other] = (model.detect(turntable.photo(azimuth, pattern=n, instance=7)) for n in (0, 1))
        assert (found.category, other.category) == NAMES
        assert turntable.apart(found.viewpoint.azimuth, azimuth) < 15
        assert len({part.id for part in found.parts}) == len(found.parts) > 3
        assert all(boxes.contains(found.bbox, part.polygon.mean(axis=0)) for part in found.parts)


def test_objects_of_two_categories_are_found_at_any_place_and_size(model):
    scene = np.tile(turntable.photo(0)[:1, :1], (448, 448, 1))
    tower = turntable.photo(200, pattern=1, zoom=0.7)
    scene[:224, :224], scene[224:, 224:] = (
        turntable.photo(50),
        np.where(tower == tower[0, 0], scene[0, 0], tower),
    )
    found = sorted(model.detect(scene), key=lambda each: each.bbox[0])
    assert tuple(each.category for each in found) == NAMES
    assert np.abs(boxes.centre(np.array([each.bbox for each in found])) - [[112], [336]]).max() < 15
    assert turntable.apart(found[0].viewpoint.azimuth, 50) < 15


def test_a_given_box_gets_one_result_and_a_blank_photo_none(model):
    [found] = model.detect(turntable.photo(90), boxes=[[40, 60, 144, 104]])
    assert (found.category, found.score > 0.5) == ("crate", True)
    assert model.detect(np.full((200, 300, 3), 128, np.uint8)) == []
    assert model.detect(np.zeros((3, 2, 3), np.uint8)) == []


@pytest.mark.parametrize("option", [{"camera": (200, 200, 112, 112)}, {"size": "height=1"}, {"mesh": "out"}])
def test_an_option_that_needs_a_3d_shape_is_refused(model, option):
    with pytest.raises(partlift.InputError, match=f"--{next(iter(option))} .* Leave it out"):
        partlift.detect(model, "photo.jpg", **option)


def test_info_draws_each_aspect_graph(model, tmp_path):
    assert "canonical parts" in partlift.info(model, draw=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["crate-aspects.png", "tower-aspects.png"]
