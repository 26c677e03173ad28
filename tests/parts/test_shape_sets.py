import numpy as np
import pytest

from partlift.geometry.pose import angle_between_deg, view_angles_deg, view_rotation
from partlift.options import ShapeOptions
from partlift.parts.shape_sets import ShapeSet, coarse_to_fine, parametric, quantised, varied
from partlift.parts.templates import Templates, normalised
from partlift.shape.learning import learn
from partlift.studio.shapes import TEMPLATES
from tests.shape.simulation import box, simulate

CAR = TEMPLATES["car"]()[1]


def exemplars(shape, count=40, azimuths=(20, 70), seed=0):
    rng = np.random.default_rng(seed)
    angles = np.column_stack([rng.uniform(*bounds, count) for bounds in (azimuths, (5, 25), (-3, 3))])
    coefficients = rng.normal(0, 0.5, (count, len(shape.basis)))
    return Templates(view_rotation(angles), 4.0, coefficients, rng.uniform(2, 8, count))


def errors(wanted, given, shape=CAR):
    """From each wanted picture to the nearest given one, in radii."""
    a, b = (normalised(each.render(shape))[0] for each in (wanted, given))
    return np.sqrt(((a[:, None] - b) ** 2).sum(axis=-1).mean(axis=-1)).min(axis=1)


def made(kind, count=100, **given):
    return ShapeSet(CAR, kind, exemplars(CAR), **given).made(np.eye(3), count, np.random.default_rng(0))


def test_a_mirrored_shape_renders_as_the_mirror_image():
    seen = exemplars(CAR)
    mirrored = seen.mirrored(CAR).render(CAR)
    np.testing.assert_allclose(mirrored[:, CAR.mirror] * (-1, 1), seen.render(CAR), atol=1e-6)


def test_a_turned_box_renders_the_same_corners_under_other_numbers():
    boxes = simulate(box(1, 1, 1), 20, stretch=0.1)
    shape = learn(boxes.dataset, boxes.category, ShapeOptions(shape="cuboid")).shape
    seen = exemplars(shape)
    turns = np.arange(len(seen)) % len(shape.turns)
    expected = np.take_along_axis(seen.render(shape), shape.orders[turns][..., None], axis=1)
    assert len(shape.turns) > 1
    np.testing.assert_allclose(seen.turned(shape, turns).render(shape), expected, atol=1e-6)


def test_exemplars_are_the_training_shapes_and_their_mirror_images():
    taught, kept = made("exemplar")
    assert len(taught) == len(kept) == 80
    assert errors(exemplars(CAR) + exemplars(CAR).mirrored(CAR), kept).max() < 1e-4


@pytest.mark.parametrize("retrain", [True, False])
def test_other_labels_reach_detection_and_only_with_retraining_the_training(retrain):
    behind = exemplars(CAR, 10, azimuths=(160, 175), seed=1)
    taught, kept = made("exemplar", others=behind, retrain=retrain)
    assert errors(behind, kept).max() < 1e-4
    assert errors(behind, taught).max() < 1e-4 if retrain else errors(behind, taught).min() > 0.5


def test_the_parametric_grid_goes_all_round_within_the_seen_bounds_at_several_focal_lengths():
    grid = parametric(exemplars(CAR), 3000, np.random.default_rng(0))
    azimuths, elevations, _ = view_angles_deg(grid.views).T
    assert np.histogram(azimuths, 12, (0, 360))[0].min() > 100
    assert 5 < elevations.min() < 8 and 22 < elevations.max() < 25
    assert len(set(grid.distances)) == 3 and grid.distances.max() > 2 * grid.distances.min()
    assert np.ptp(grid.coefficients[:, 0]) > 2


def test_varied_shapes_stay_near_the_seen_views():
    seen = exemplars(CAR)
    gaps = angle_between_deg(made("varied")[1].views[:, None], (seen + seen.mirrored(CAR)).views).min(axis=1)
    assert np.median(gaps) < 15 < gaps.max()


def test_every_start_of_a_quantised_set_covers_better_than_as_many_random_shapes():
    rng = np.random.default_rng(0)
    many = varied(exemplars(CAR, azimuths=(0, 360)), 2000, rng)
    kept = quantised(many, CAR, 200, rng)
    reached = [errors(many[-300:], kept[:count]).mean() for count in (10, 40, 200)]
    assert len(kept) == 200 and reached == sorted(reached, reverse=True)
    assert all(
        ours < errors(many[-300:], many[:n]).mean() for ours, n in zip(reached, (10, 40, 200), strict=True)
    )


def test_the_coarse_to_fine_order_is_the_greedy_one():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(40, 5)), rng.uniform(1, 3, 40)
    gaps, expected = ((points[:, None] - points) ** 2).sum(axis=-1), []
    while len(expected) < len(points):
        left = set(range(len(points))) - set(expected)
        expected.append(min(left, key=lambda each: gaps[[*expected, each]].min(axis=0) @ weights))
    assert coarse_to_fine(points, weights) == expected
