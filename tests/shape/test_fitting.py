import numpy as np
import pytest

from partlift import store
from partlift.geometry.pose import angle_between_deg
from partlift.shape.descent import LOG_SCALE
from partlift.shape.fitting import Prior, fit, solve
from partlift.shape.frames import Frames
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import Observations
from tests.shape.simulation import CAMERA, SIZE_PX, VAN, WIDE, simulate


def observed(**settings):
    scenes = simulate(VAN, 20, seed=1, **settings)
    return scenes, Observations.of(list(scenes.dataset.objects("thing")))


@pytest.mark.parametrize(
    "settings", [{}, {"camera": WIDE, "distance": (0.9, 1.3)}, {"camera": WIDE, "off_centre": 0.8}]
)
def test_solve_finds_the_pose_with_no_start(vans, settings):
    scenes, seen = observed(calibrated=True, noise_px=0, hide=False, **settings)
    fits = solve(vans[1].shape, seen.points_px, seen.sigma_px, seen.frames)
    assert scenes.rotation_errors_deg(fits.rotation, any_frame=True).max() < 1
    assert np.median(np.linalg.norm(fits.points_px - seen.points_px, axis=-1)[seen.labelled]) < 1


def test_four_clicks_give_the_rest(vans):
    _, seen = observed(hide=False)
    sigma = np.where(np.isin(np.arange(12), [0, 2, 5, 10]), seen.sigma_px, np.inf)
    fits = solve(
        vans[1].shape, np.where(np.isfinite(sigma)[..., None], seen.points_px, np.nan), sigma, seen.frames
    )
    assert np.median(np.linalg.norm(fits.points_px - seen.points_px, axis=-1) / fits.scale_px[:, None]) < 0.02


def test_one_wild_landmark_hardly_moves_the_fit(vans):
    scenes, seen = observed(hide=False)
    start, wild = scenes.pose.sight_from_object, seen.points_px + np.eye(12)[3, :, None] * 200
    clean, dirty = (
        fit(vans[1].shape, each, seen.sigma_px, seen.frames, start) for each in (seen.points_px, wild)
    )
    assert angle_between_deg(clean.rotation, dirty.rotation).max() < 1.5
    assert (dirty.cost > clean.cost + 10).all()


@pytest.mark.parametrize("settings", [{}, {"calibrated": True, "camera": WIDE}])
def test_the_compiled_projection_is_the_camera_s(vans, settings):
    scenes, seen = observed(**settings)
    shape = vans[1].shape
    fitted = fit(shape, seen.points_px, seen.sigma_px, seen.frames, scenes.pose.sight_from_object)[0]
    in_camera = fitted.pose.apply(shape.instance(fitted.coefficients))
    np.testing.assert_allclose(fitted.points_px, fitted.camera.project(in_camera), atol=1e-3)


def test_the_jacobian_is_that_of_the_projection(vans):
    scenes, seen = observed(distance=(1.5, 2))
    arguments = vans[1].shape, seen.points_px, seen.sigma_px, seen.frames
    fits = fit(*arguments, scenes.pose.sight_from_object)
    for index in range(3, fits.state.shape[1]):
        moved = fits[np.arange(20)]
        moved.state[:, index] += 1e-6
        slopes = (fit(*arguments, moved, iterations=0).pinhole_px - fits.pinhole_px) * 1e6
        np.testing.assert_allclose(slopes, fits.jacobian[..., index], atol=1e-2)


def test_the_covariance_matches_the_scatter_of_repeated_fits(vans):
    scenes, seen = observed(calibrated=True, noise_px=0, hide=False)
    points = seen.points_px[0] + 4 * np.random.default_rng(0).standard_normal((400, 12, 2))
    start = np.tile(scenes.pose.sight_from_object[0], (400, 1, 1))
    fits = fit(
        vans[1].shape,
        points,
        np.full((400, 12), 4.0),
        Frames.one(*SIZE_PX, CAMERA),
        start,
        Prior(coefficient_sigma=0),
    )
    assert fits.state[:, LOG_SCALE].std() == pytest.approx(
        np.sqrt(fits.covariance[:, LOG_SCALE, LOG_SCALE].mean()), rel=0.2
    )
    assert fits.points_px.std(0).mean() == pytest.approx(fits.points_sigma_px.mean(), rel=0.2)


def test_a_prior_holds_shape_and_focal_length(vans):
    _, seen = observed()
    prior = Prior(coefficients=0.5, coefficient_sigma=0, focal_px=999.0, log_focal_sigma=0)
    fits = solve(vans[1].shape, seen.points_px, seen.sigma_px, seen.frames, prior)
    np.testing.assert_allclose(fits.coefficients, 0.5, atol=1e-4)
    assert fits[3].camera.fx == pytest.approx(999)


def test_no_readings_and_no_landmarks_are_no_error(vans):
    shape, frames = vans[1].shape, Frames.one(*SIZE_PX)
    assert len(fit(shape, np.zeros((0, 12, 2)), np.zeros((0, 12)), frames, np.zeros((0, 3, 3)))) == 0
    blind = solve(shape, np.zeros((1, 12, 2)), np.full((1, 12), np.inf), frames)
    assert np.isfinite(blind.points_px).all()


def test_a_stored_shape_fits_alike(vans, tmp_path):
    _, seen = observed()
    store.save(tmp_path / "shape", "shape", vans[1].shape)
    shapes = vans[1].shape, store.load(tmp_path / "shape", "shape", ShapeModel)
    first, second = (solve(shape, seen.points_px, seen.sigma_px, seen.frames) for shape in shapes)
    np.testing.assert_array_equal(first.points_px, second.points_px)
