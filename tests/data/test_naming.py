import string

import pytest

from partlift.data.naming import mirror_from_names, name_directions


@pytest.mark.parametrize(
    "pair",
    [
        "left_wheel right_wheel",
        "wheel_L wheel_R",
        "LeftWheel RightWheel",
        "front-left front-right",
        "LEye REye",
        "leye reye",
        "hand.l hand.r",
        "LEFT_EYE2 RIGHT_EYE2",
        "leftwheel rightwheel",
        "wheelFL wheelFR",
        "LF_foot RF_foot",
        "left_eye_right_corner right_eye_left_corner",
        "wheel_left right_wheel",
        "Rad_links Rad_rechts",
        "左眼 右眼",
    ],
)
def test_names_pair_as_people_write_them(pair):
    left, right = pair.split()
    assert mirror_from_names([right, "headlight", left, "upright"]) == (2, 1, 0, 3)


@pytest.mark.parametrize(
    "names",
    [["0", "1", "2"], ["tip", "handle"], ["left_a", "right_a", "left_b"], list(string.ascii_uppercase), []],
)
def test_nothing_is_mirrored_unless_the_names_say_so(names):
    assert mirror_from_names(names) is None


@pytest.mark.parametrize("names", ["FL FR RL RR", "LF RF LR RR", "FL FR BL BR", "LF RF LB RB"])
def test_short_corner_names(names):
    assert mirror_from_names(names.split()) == (1, 0, 3, 2)
    assert name_directions(names.split()).tolist() == [[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]


@pytest.mark.parametrize("names", ["TL TR BL BR", "UL UR LL LR", "topleft topright bottomleft bottomright"])
def test_short_names_of_an_upright_face(names):
    assert name_directions(names.split()).tolist() == [[0, 1, 1], [0, -1, 1], [0, 1, -1], [0, -1, -1]]


def test_directions_come_from_whole_words():
    names = ["rear_right_top", "forearm", "left_backrest", "front_door_back_edge"]
    assert name_directions(names).tolist() == [[-1, -1, 1], [0, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert name_directions(["lear", "rear"]).tolist() == [[0, 1, 0], [0, -1, 0]]
