import logging
from dataclasses import replace

import numpy as np
import pytest

import partlift
from partlift.data import encoding
from partlift.data.dataset import Category, Label
from partlift.render import scenes
from partlift.training import sources

QUICK = {"features": "hog", "effort": 0.03}


def test_it_finds_and_poses_trucks_that_it_has_not_seen(truck_model, trucks):
    figures = partlift.evaluate(truck_model, trucks[1]).figures
    assert figures["ap50"] > 75
    assert figures["pck10_visible"] > 70
    assert figures["viewpoint_median_unaligned"] < 12


def test_it_says_how_good_it_is(truck_model):
    held_out = truck_model.held_out["truck"]
    assert held_out.photos >= 8
    assert 40 < held_out.figures["pck10_visible"] <= 100
    assert f"On {held_out.photos} held-out photos" in partlift.info(truck_model)


def test_the_same_seed_gives_the_same_file_on_any_number_of_threads(trucks, tmp_path):
    few = replace(trucks[0], photos=trucks[0].photos[:16])
    for name, options in {"a": {}, "b": {"threads": 1}, "c": {"seed": 1}}.items():
        partlift.train(few, tmp_path / name, **QUICK, **options)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_photos_that_are_not_labelled_yet_are_not_taken_for_background(trucks):
    photos = [replace(photo, labels=()) if i % 3 == 1 else photo for i, photo in enumerate(trucks[0].photos)]
    showing = sum(bool(photo.labels) for photo in trucks[0].photos[1::3])
    plain = (encoding.jpeg(np.full((240, 320, 3), grey, np.uint8)) for grey in (40, 120, 200))
    photos += [replace(photos[0], id=900 + i, labels=(), embedded=each) for i, each in enumerate(plain)]
    model = partlift.train(replace(trucks[0], photos=tuple(photos)), features="hog", effort=0.4)
    assert model.stored.tallies["truck"].set_aside >= 0.8 * showing
    assert model.stored.tallies["truck"].backgrounds >= 3


def test_a_box_only_category_trains_beside_one_with_landmarks(trucks, caplog):
    def with_cab(photo):
        cabs = [
            Label(1000 + x.id, "cab", x.box * (1, 1, 0.5, 0.5), np.zeros((0, 2)), np.zeros(0))
            for x in photo.labels
        ]
        return replace(photo, labels=(*photo.labels, *cabs))

    categories = (scenes.TRUCK, Category(5, "cab"), Category(6, "unused", ("a", "b")))
    with caplog.at_level(logging.INFO):
        model = partlift.train(
            replace(trucks[0], categories=categories, photos=tuple(map(with_cab, trucks[0].photos[:16]))),
            **QUICK,
        )
    assert [each.name for each in model.categories] == ["truck", "cab"]
    assert '"cab" has too few landmarks' in caplog.text
    (cab,) = model.detect(trucks[1].photos[0], boxes=[[50, 50, 80, 60]], category="cab")
    assert (cab.category_id, cab.viewpoint, len(cab.keypoints)) == (5, None, 0)


def test_too_few_labels_are_refused(trucks):
    with pytest.raises(partlift.InputError, match=r'labels\.json: too few labels\. "truck" has \d object'):
        partlift.train(replace(trucks[0], photos=trucks[0].photos[:2]), **QUICK)


def test_a_missing_photo_is_named_before_training(trucks, tmp_path):
    lost = replace(trucks[0].photos[0], file_name="lost.jpg", path=tmp_path / "lost.jpg")
    with pytest.raises(partlift.InputError, match=r'photo "lost\.jpg" is not at'):
        partlift.train(replace(trucks[0], photos=(lost, *trucks[0].photos)), **QUICK)


def test_the_model_does_not_replace_its_labels(trucks):
    with pytest.raises(partlift.InputError, match="also an input"):
        partlift.train(trucks[0].source, trucks[0].source, **QUICK)


def test_the_few_photos_with_landmarks_are_kept_among_many_with_boxes(trucks):
    def boxes_only(photo, number):
        labels = tuple(replace(x, flags=0 * x.flags, points_px=0 * x.points_px) for x in photo.labels)
        return replace(photo, id=number, labels=labels)

    photos = [boxes_only(photo, 100 + i) for i, photo in enumerate(trucks[0].photos * 12)]
    model = partlift.train(replace(trucks[0], photos=(*trucks[0].photos[:12], *photos)), **QUICK)
    views = model.stored.heads[0].aligner.templates.views
    assert np.linalg.norm(views[:, 2].mean(axis=0)) < 0.6  # They look from all round, as the twelve do.


def test_boxes_in_shares_of_the_photo_are_refused(trucks):
    photos = [
        replace(p, labels=tuple(replace(x, box=x.box / 320) for x in p.labels)) for p in trucks[0].photos
    ]
    with pytest.raises(partlift.InputError, match="in pixels"):
        partlift.train(replace(trucks[0], photos=tuple(photos)), **QUICK)


def test_a_damaged_photo_stops_training_at_once_only_if_it_has_labels(trucks, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(b"not a photo")
    bad = replace(next(photo for photo in trucks[0].photos if photo.labels), path=tmp_path / "bad.jpg")
    with pytest.raises(partlift.InputError, match=r"bad\.jpg is damaged"):
        sources.usable(replace(trucks[0], photos=(bad, *trucks[0].photos)))
    kept = sources.usable(replace(trucks[0], photos=(replace(bad, labels=()), *trucks[0].photos)))
    assert kept.photos == trucks[0].photos
