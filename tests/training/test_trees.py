from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.data import encoding, photos
from partlift.errors import InputError
from partlift.render.drawing import draw


def some(dataset, count):
    return replace(dataset, photos=dataset.photos[:count])


@pytest.fixture(scope="module")
def model(trucks, tmp_path_factory):
    """From an export in which a sixth of the photos are not labelled yet, and three are plain."""
    listed = [replace(photo, labels=()) if i % 6 == 1 else photo for i, photo in enumerate(trucks[0].photos)]
    plain = (encoding.jpeg(np.full((240, 320, 3), grey, np.uint8)) for grey in (40, 120, 200))
    listed += [replace(listed[0], id=900 + i, labels=(), embedded=each) for i, each in enumerate(plain)]
    path = tmp_path_factory.mktemp("trees") / "trees.partlift"
    partlift.train(replace(trucks[0], photos=tuple(listed)), path, method="trees", effort=0.15)
    return partlift.load(path)


def test_it_finds_and_poses_trucks_that_it_has_not_seen(model, trucks):
    figures = partlift.evaluate(model, trucks[1]).figures
    assert model.stored.features.name == "hog"
    assert figures["ap50"] > 70 and figures["pck10_visible"] > 60
    assert 40 < model.held_out["truck"].figures["pck10_visible"] <= 100


def test_photos_that_are_not_labelled_yet_are_not_taken_for_background(model, trucks):
    tally = model.stored.tallies["truck"]
    assert tally.backgrounds >= 1
    assert tally.set_aside + tally.not_searched >= sum(bool(p.labels) for p in trucks[0].photos[1::6])
    assert tally.set_aside > tally.not_searched


@pytest.mark.parametrize("box", [(5, 5, 1, 1), (-50, -50, 30, 30), (0, 0, 4000, 2), (-900, -900, 3000, 3000)])
def test_any_box_gets_one_unlikely_result(model, box):
    (found,) = model.detect(np.full((60, 80, 3), 128, np.uint8), boxes=[box])
    assert (
        found.score < 0.5 and np.isfinite(found.keypoints).all() and np.isfinite(found.pose_covariance).all()
    )


def test_the_ground_plane_is_drawn_under_the_object(model, trucks):
    photo = next(photo for photo in trucks[1].photos if photo.labels)
    pixels = photos.load(photo).pixels
    (found,) = model.detect(pixels, boxes=photo.labels[:1])
    bare, grounded = (draw(pixels, [found], model.categories, ground) for ground in (False, True))
    rows = np.nonzero((bare != grounded).any(axis=-1))[0]
    assert len(rows) > 100 and rows.mean() > found.keypoints[:, 1].mean()


def test_info_draws_the_templates_and_the_trees(model, tmp_path):
    assert "a mixture of trees" in partlift.info(model, draw=tmp_path / "pictures")
    for name in ("templates", "trees"):
        assert np.array(Image.open(tmp_path / "pictures" / f"truck-{name}.png")).std() > 20


def test_a_star_for_each_view_has_templates_of_its_own(trucks):
    options = {"method": "trees", "structure": "view-star", "no_refinement": True, "effort": 0.01}
    head = partlift.train(some(trucks[0], 10), **options).stored.heads[0]
    for tree in range(2):
        own = head.forest.springs[head.forest.springs[:, 0] == tree]
        assert np.bincount(own[:, 1:3].ravel()).max() == len(own) == len(head.category.landmarks) - 1
    assert len(head.forest.parts) == 2 * len(head.category.landmarks) and not head.refines


def test_latent_parts_learn_from_boxes_alone_and_the_same_on_any_number_of_threads(trucks, tmp_path):
    for threads in (1, 2):
        options = {"method": "trees", "structure": "dpm", "effort": 0.01, "threads": threads}
        model = partlift.train(some(trucks[0], 20), tmp_path / str(threads), **options)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    assert not model.shapes and partlift.evaluate(model, trucks[1]).figures["ap50"] > 40


def test_its_options_apply_to_no_other_method(trucks):
    with pytest.raises(InputError, match="--structure does not apply"):
        partlift.train(trucks[0], structure="local")
