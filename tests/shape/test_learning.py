from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from partlift.errors import InputError
from partlift.geometry.pose import view_angles_deg, view_rotation
from partlift.options import ShapeOptions
from partlift.shape.learning import SUSPECT, learn
from tests.shape.simulation import DOOR, TOOL, VAN, box, numbered, simulate


def learned_from(scenes, **options):
    return learn(scenes.dataset, scenes.category, ShapeOptions(**options))


def renumbered(scenes, orders):
    def change(index, label):
        order = orders[index % len(orders)]
        return replace(label, points_px=label.points_px[order], flags=label.flags[order])

    return scenes.changed(change)


def worst_misfit_px(learned):
    labels = [label for _, label in learned.objects]
    gaps = np.linalg.norm(learned.fits.points_px - [label.points_px for label in labels], axis=-1)
    return gaps[np.array([label.flags for label in labels]) > 0].max()


def test_the_shape_and_its_frame_are_the_true_ones(vans):
    scenes, learned = vans
    np.testing.assert_allclose(learned.shape.mean, np.array(list(VAN.values())) / 4, atol=0.02)
    assert np.median(scenes.rotation_errors_deg(learned.fits.rotation)) < 2
    assert learned.suspects == 0
    assert learned.pose_trust.min() > 0.8


def test_proportions_follow_the_object_and_not_the_view(vans):
    scenes, learned = vans
    fitted, true = (
        np.ptp(each, axis=1) for each in (learned.shape.instance(learned.fits.coefficients), scenes.points)
    )
    errors = np.log(fitted[:, 0] / fitted[:, 2]) - np.log(true[:, 0] / true[:, 2])
    end_on = np.abs(np.cos(np.radians(view_angles_deg(learned.fits.sight_from_object)[:, 0]))) > 0.8
    assert np.median(np.abs(errors)) < 0.04
    assert abs(errors[end_on].mean() - errors[~end_on].mean()) < 0.04


def test_the_surface_is_closed_and_wound_outwards(vans):
    shape = vans[1].shape
    edges = Counter((face[at], face[at - 1]) for face in shape.faces.tolist() for at in range(3))
    assert all(count == edges[b, a] == 1 for (a, b), count in edges.items())
    assert np.linalg.det(shape.mean[shape.faces]).min() > 0


def test_the_far_side_is_hidden(vans):
    facing = dict(zip(VAN, vans[1].shape.facing(view_rotation(np.array([90.0, 5, 0]))), strict=True))
    assert facing["left_front_wheel"] > 0.9
    assert facing["right_front_wheel"] < 0.1


def test_the_same_seed_gives_the_same_shape(vans):
    np.testing.assert_array_equal(learned_from(vans[0]).shape.basis, vans[1].shape.basis)


@pytest.mark.parametrize(
    ("landmarks", "settings"),
    [
        (numbered(VAN), {}),
        (numbered(VAN), {"elevation": (-25, 0), "hide": False}),
        (DOOR, {"azimuth": (-55, 55), "elevation": (-10, 15), "distance": (2, 3), "hide": False}),
        (TOOL, {"elevation": (65, 90), "tilt": (-180, 180), "hide": False}),
    ],
    ids=["nameless", "from below", "flat", "overhead"],
)
def test_hard_cases_come_out_upright_and_unflipped(landmarks, settings):
    scenes = simulate(landmarks, **settings)
    rotations = learned_from(scenes).fits.rotation
    assert np.median(scenes.rotation_errors_deg(rotations, any_frame=True)) < 2.5
    assert np.median((rotations[..., 2] * scenes.pose.rotation[..., 2]).sum(1)) > np.cos(np.radians(4))


def test_an_object_with_two_landmarks_gets_a_pose_that_is_not_trusted(vans):
    def thin(index, label):
        return replace(label, flags=label.flags * (label.flags.cumsum() <= 4)) if index < 5 else label

    learned = learned_from(vans[0].changed(thin))
    assert len(learned.fits) == 60
    assert learned.pose_trust[:5].max() < 0.3
    assert np.allclose(learned.fits.scale_px[:5], vans[1].fits.scale_px[:5], rtol=0.5)


def test_wrong_labels_lose_their_trust():
    def spoil(index, label):
        if index == 0:
            return replace(label, points_px=label.points_px + np.eye(12)[4, :, None] * 70)
        return replace(label, points_px=label.points_px[np.arange(12) ^ 1]) if index == 1 else label

    scenes = simulate(VAN, hide=False).changed(spoil)
    learned = learned_from(scenes)
    assert learned.suspects == 2
    assert np.flatnonzero(learned.trust[0] < SUSPECT).tolist() == [4]
    assert (learned.trust[1] < SUSPECT).all()
    assert scenes.rotation_errors_deg(learned.fits.rotation)[:2].max() < 3


def test_a_plain_box_may_be_numbered_anew_in_every_photo():
    shuffle = np.random.default_rng(0).permutation(8)
    scenes = renumbered(simulate(box(1, 0.7, 0.4), elevation=(15, 50), stretch=0.1), [shuffle])
    shape = learned_from(scenes, shape="cuboid").shape
    assert (len(shape.turns), len(shape.edges), len(shape.faces)) == (24, 12, 12)
    np.testing.assert_allclose(shape.mean[shape.orders], shape.mean @ shape.turns.swapaxes(1, 2), atol=1e-9)

    learned = learned_from(renumbered(scenes, shape.orders), shape="cuboid")
    sides = np.sort(np.ptp(learned.shape.instance(learned.fits.coefficients), axis=1))
    assert worst_misfit_px(learned) < 6
    np.testing.assert_allclose(np.median(sides / sides[:, 2:], axis=0), [0.4, 0.7, 1], atol=0.05)


def test_a_box_with_a_named_front_keeps_it():
    scenes = simulate(box(0.5, 1, 0.8, named=True), 30)
    learned = learned_from(scenes, shape="cuboid")
    assert len(learned.shape.turns) == 1
    assert np.median(scenes.rotation_errors_deg(learned.fits.rotation)) < 1.5


@pytest.mark.parametrize("turns", [2, 4])
def test_symmetry_finds_which_landmarks_a_turn_exchanges(turns):
    pallet = box(1, 1, 0.3) | dict(
        zip("abcd", [(0, 0.5, 0), (0, -0.5, 0), (0.5, 0, 0), (-0.5, 0, 0)], strict=True)
    )
    learned = learned_from(simulate(pallet, 30, elevation=(15, 40), hide=False), symmetry=turns)
    shape = learned.shape
    assert len(shape.turns) == turns
    np.testing.assert_allclose(shape.mean[shape.orders], shape.mean @ shape.turns.swapaxes(1, 2), atol=1e-6)
    assert worst_misfit_px(learned) < 6


def test_a_landmark_that_is_never_labelled_is_a_guess_with_a_warning(caplog):
    scenes = simulate(numbered(VAN), 30).changed(
        lambda _, label: replace(label, flags=label.flags * (np.arange(12) > 0))
    )
    learned = learned_from(scenes)
    assert 'landmark "0" is never labelled' in caplog.text
    assert learned.shape.noise[0] > 0.2
    assert worst_misfit_px(learned) < 6


def test_a_label_far_off_the_photo_does_not_spoil_the_shape():
    scenes = simulate(VAN, 12, hide=False)
    far = np.eye(12)[0, :, None] * 1e6
    learned = learned_from(
        scenes.changed(lambda at, label: replace(label, points_px=label.points_px + far * (at == 0)))
    )
    assert scenes.rotation_errors_deg(learned.fits.rotation, any_frame=True).max() < 3
    assert learned.trust[0, 0] == 0


def test_labels_that_cannot_be_relied_on_give_a_warning(caplog):
    learned_from(simulate(DOOR, 15, azimuth=(0, 0), elevation=(0, 0), off_centre=0, hide=False))
    assert "from one side" in caplog.text
    shuffles = [np.random.default_rng(seed).permutation(12) for seed in range(20)]
    learned_from(renumbered(simulate(VAN, 20, hide=False), shuffles))
    assert "agree poorly" in caplog.text


def rare(index, label):
    return replace(label, flags=label.flags * ((np.arange(7) > 0) | (index == 0)))


@pytest.mark.parametrize(
    ("scenes", "options", "message"),
    [
        (simulate(VAN, 3), {}, "too few labels"),
        (simulate(dict(list(TOOL.items())[:3])), {}, "has 3 landmarks"),
        (simulate({str(x): (x, 0, 0) for x in range(5)}, hide=False), {}, "all in a line"),
        (simulate(TOOL, hide=False).changed(rare), {}, '(?s)"a" is labelled on 1 object,.*--drop a'),
        (simulate(VAN), {"shape": "cuboid"}, "needs 8 corners"),
        (
            simulate(dict(list(VAN.items())[:7]) | {"x": (0, 0, 0)}, hide=False),
            {"shape": "cuboid"},
            "not the corners",
        ),
        (simulate(TOOL, 20, hide=False), {"symmetry": 4}, "has no twin"),
        (simulate(VAN), {"shape": "cubiod"}, "no such file"),
    ],
)
def test_labels_that_cannot_give_a_shape_are_refused(scenes, options, message):
    with pytest.raises(InputError, match=message):
        learned_from(scenes, **options)
