from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from partlift import Detection, Viewpoint
from partlift.data.dataset import Category
from partlift.render import lettering
from partlift.render.drawing import draw, neighbour_edges

GREY = np.full((600, 800, 3), 90, np.uint8)
CATEGORY = Category(1, "part", ("a", "b", "c"), edges=((0, 1), (1, 2)))
FOUND = Detection(
    category="part",
    category_id=1,
    score=0.9,
    bbox=np.array([200.0, 200, 400, 300]),
    keypoints=np.array([[250.0, 250, 2], [550, 250, 1], [550, 450, 1]]),
    visibility=("visible", "occluded", "self_occluded"),
    sigma=np.ones(3),
    viewpoint=Viewpoint(30, 10, 0),
)


def changed(*detections, photo=GREY):
    return (draw(photo, detections, [CATEGORY]) != photo).any(axis=2)


def test_the_three_states_look_different_and_the_photo_is_left_alone():
    picture = draw(GREY, [FOUND], [CATEGORY])
    assert picture[250, 250].tolist() == [255, 255, 255]
    assert picture[250, 550].tolist() == [255, 64, 64]
    assert picture[450, 550].max() < 90
    assert (GREY == 90).all()


def test_an_edge_is_solid_unless_it_goes_behind_the_object():
    marks = changed(FOUND)
    assert marks[250, 270:530].all()
    assert 0.3 < marks[270:430, 550].mean() < 0.9


def test_the_halo_has_the_radius_sigma():
    marks = changed(replace(FOUND, sigma=np.array([20.0, 1, 1])))
    assert marks[268, 250]
    assert not marks[273, 250]


@pytest.mark.parametrize("far", [1e5, -1e8, 1e300, np.inf, np.nan])
def test_a_far_landmark_leaves_the_others_in_place(far):
    keypoints = FOUND.keypoints.copy()
    keypoints[2, :2] = far
    assert changed(replace(FOUND, keypoints=keypoints))[250, 270:530].all()


@pytest.mark.parametrize("box", [[0, 0, 0, 0], [-500, -500, 20, 20], [5, 5, 1e6, 1e6], [2, 2, 8, 8]])
def test_a_box_alone_gets_a_label_inside_even_a_tiny_photo(box):
    found = Detection(category="a long name " * 20, category_id=7, score=0.5, bbox=np.array(box))
    assert changed(found, photo=GREY[:12, :30]).mean() > 0.9


@pytest.mark.parametrize("change", [{"sub_category": "van"}, {"track_id": 8}, {"score": 0.6}])
def test_the_label_tells_results_apart(change):
    assert (draw(GREY, [replace(FOUND, **change)], [CATEGORY]) != draw(GREY, [FOUND], [CATEGORY])).any()


@pytest.mark.parametrize(
    "names", [("車", "猫"), ("кот", "дом"), ("شاحنة", "سيارة"), ("रथ", "बस"), ("é", "ü")]
)
def test_names_in_any_script_stay_distinct(names):
    first, second = (lettering.line((name,), 20) for name in names)
    assert first.any()
    assert not np.array_equal(first, second)


def test_a_box_without_a_skeleton_gets_its_twelve_edges():
    corners = np.array(list(product((0, 4.0), (0, 1.5), (0, 1))))
    edges = neighbour_edges(corners)
    assert len(edges) == 12
    assert all(np.count_nonzero(corners[a] - corners[b]) == 1 for a, b in edges)
