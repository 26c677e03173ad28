from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from partlift.data.detection import Alternative
from partlift.geometry import boxes
from partlift.render import scenes
from partlift.studio import assistance
from partlift.studio.sheet import Outline, Point

HALF_TURN = [3, 2, 1, 0, 7, 6, 5, 4, 13, 12, 11, 10, 9, 8]  # A truck read back to front.


def click(outline, found, shape, *landmarks):
    for at in landmarks:
        x, y, flag = found.keypoints[at].tolist()
        points = (*outline.points[:at], Point(x, y, flag == 1), *outline.points[at + 1 :])
        outline = assistance.complete(structs.replace(outline, points=points), shape, 320, 240)
    return outline


def share_right(outline, found):
    gaps = np.linalg.norm([(point.x, point.y) for point in outline.points] - found.keypoints[:, :2], axis=1)
    return np.mean(gaps < 0.1 * boxes.longer_side(found.bbox))


@pytest.fixture(scope="module")
def trucks():
    """True detections of trucks that the shape has not seen."""
    found = (each for scene in scenes.stills(8, seed=5) for each in scene.truth)
    return [replace(each, sigma=np.full(14, 2.0)) for each in found]


def test_four_clicks_place_the_rest_and_three_do_not(trucks, truck_shape):
    shares = []
    for found in trucks:
        three = click(Outline(1, (None,) * 14, (0, 0, 0, 0)), found, truck_shape, 0, 3, 9)
        assert not three.suggested
        four = click(three, found, truck_shape, 12)
        assert [at for at, point in enumerate(four.points) if not point.suggested] == [0, 3, 9, 12]
        assert (four.points[0].x, four.points[0].y) == tuple(found.keypoints[0, :2])
        shares.append(share_right(four, found))
    assert np.mean(shares) > 0.9


def test_a_suggestion_that_the_user_removed_stays_removed(trucks, truck_shape):
    outline = assistance.suggestion(trucks[0], scenes.TRUCK)
    outline = structs.replace(outline, points=(None, *outline.points[1:]))
    assert click(outline, trucks[0], truck_shape, 5).points[0] is None


def test_correcting_one_landmark_leaves_a_good_prelabel_alone(trucks, truck_shape):
    for found in trucks:
        off = replace(found, keypoints=found.keypoints + np.outer(np.arange(14) == 4, (30, 0, 0)))
        assert share_right(click(assistance.suggestion(off, scenes.TRUCK), found, truck_shape, 4), found) == 1


@pytest.mark.parametrize(("offered", "clicks"), [(True, [0]), (False, [0, 9, 12])])
def test_a_few_corrections_turn_round_a_truck_that_was_misread(trucks, truck_shape, offered, clicks):
    shares = []
    for found in trucks:
        others = (Alternative(0.1, found.viewpoint, found.keypoints),) * offered
        misread = replace(found, keypoints=found.keypoints[HALF_TURN], alternatives=others)
        shares.append(
            share_right(
                click(assistance.suggestion(misread, scenes.TRUCK), found, truck_shape, *clicks), found
            )
        )
    assert np.mean(shares) > 0.8


@pytest.mark.parametrize(
    "points", [[(5, 5)] * 4, [(0, 0), (10, 0), (20, 0), (30, 0)], [(-1e6, 1e6), (0, 0), (1, 0), (0, 1)]]
)
def test_clicks_that_fit_nothing_still_give_finite_points(truck_shape, points):
    outline = Outline(1, (*(Point(*each) for each in points), *(None,) * 10), (0, 0, 0, 0))
    assert np.isfinite([(p.x, p.y) for p in assistance.complete(outline, truck_shape, 320, 240).points]).all()
