from dataclasses import replace

import cv2
import numpy as np
import pytest

from partlift import Detection, InputError, Viewpoint
from partlift.geometry.pose import camera_from_sight
from partlift.render import scenes, views
from partlift.render.inpainting import inpaint
from partlift.render.unfolding import unfolded
from tests.render import cuboids

PRINTS = cuboids.printed(0)
FOUND = cuboids.detection(35, 25)
PHOTO = cuboids.render(FOUND, PRINTS)


@pytest.fixture(scope="module")
def cutout():
    return views.cut_out(PHOTO, FOUND, cuboids.SHAPE)


def truck(seed):
    scene = next(scenes.stills(1, seed=seed))
    found = scene.truth[0]
    return scene.pixels, found, cuboids.shape_of(found.shape_3d, "learned", scenes.TRUCK.mirror)


@pytest.mark.parametrize("textures", [cuboids.printed, cuboids.photographic])
@pytest.mark.parametrize("seed", range(4))
def test_a_view_20_degrees_away_matches_the_true_rendering(seed, textures):
    assert cuboids.psnr_after_turn(seed, textures) >= 28


@pytest.mark.parametrize("background", ["inpainted", "kept"])
@pytest.mark.parametrize("seed", [None, 0, 1, 2, 3])
def test_the_identity_warp_returns_the_input(seed, background):
    pixels, found, shape = (PHOTO, FOUND, cuboids.SHAPE) if seed is None else truck(seed)
    noise = np.random.default_rng(0).integers(0, 30, pixels.shape, np.uint8)
    pixels = cv2.add(pixels, noise)
    view = views.cut_out(pixels, found, shape, np.inf).view(found, background=background)
    np.testing.assert_array_equal(view.pixels, pixels)


@pytest.mark.parametrize(("azimuth", "elevation"), [(215, 25), (-40, 20)])
def test_a_hidden_face_shows_its_opposite_with_the_print_readable(cutout, azimuth, elevation):
    target = cuboids.detection(azimuth, elevation)
    assert cuboids.psnr_inside(target, cutout.view(target).pixels, cuboids.render(target, PRINTS)) > 26


def test_a_box_with_a_left_and_a_right_gets_its_hidden_side_mirrored():
    sided = replace(cuboids.SHAPE, mirror=np.arange(8) ^ 2)
    faces = views.cut_out(PHOTO, FOUND, sided).faces()
    assert cv2.PSNR(faces["right"].pixels, faces["left"].pixels[:, ::-1]) > 40


def test_retargeting_takes_the_proportions_size_and_window_of_another_detection(cutout):
    target = cuboids.detection(50, 30, size=(1.1, 0.7, 0.6), distance=6)
    metric = replace(
        target,
        shape_3d=3 * target.shape_3d,
        landmarks_3d=3 * target.landmarks_3d,
        translation=3 * target.translation,
    )
    view = cutout.view(metric, np.array([0, 0, 256, 256]), (128, 128), "masked")
    truth = cv2.resize(cuboids.render(target, PRINTS), (128, 128), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(view.points_px, target.keypoints[:, :2] / 2)
    assert cuboids.psnr_inside(replace(target, keypoints=view.points_px), view.pixels, truth) > 28
    assert not view.pixels[view.mask == 0].any()


def test_the_hole_that_the_object_leaves_is_filled_unless_the_photo_is_kept():
    found = cuboids.detection(5, 20, size=(0.3, 1.2, 0.8))
    cutout = views.cut_out(cuboids.render(found, PRINTS), found, cuboids.SHAPE)
    target = views.turned(found, Viewpoint(85, 20, 0).rotation)
    inpainted, kept = (cutout.view(target, background=kind) for kind in ("inpainted", "kept"))
    off = inpainted.mask == 0
    assert np.abs(inpainted.pixels.astype(int) - cuboids.BACKGROUND)[off].max() <= 3
    assert np.abs(kept.pixels.astype(int) - cuboids.BACKGROUND)[off].max() > 100


def test_inpainting_carries_a_horizon_and_its_grain_through_the_hole():
    truth = np.repeat([200, 60], 50)[:, None, None] + np.random.default_rng(0).integers(
        -20, 20, (100, 200, 3)
    )
    hole = np.zeros((100, 200), bool)
    hole[20:80, 70:130] = True
    filled = inpaint(np.where(hole[..., None], 255, truth).astype(np.uint8), hole)
    np.testing.assert_array_equal(filled[~hole], truth[~hole])
    assert filled[:50, 70:130].mean(axis=(1, 2)).min() > 165
    assert filled[50:, 70:130].mean(axis=(1, 2)).max() < 95
    assert filled[25:35, 70:130].std() > 8


def test_unfolded_faces_are_the_prints_in_their_true_proportions(cutout):
    faces = cutout.faces(100)
    assert [name for name, face in faces.items() if face.seen] == ["front", "left", "top"]
    assert [faces[name].pixels.shape[:2] for name in ("front", "left", "top")] == [
        (90, 100),
        (90, 80),
        (80, 100),
    ]
    for name in ("front", "left", "top", "back"):
        truth = cv2.resize(PRINTS[name], faces[name].pixels.shape[1::-1], interpolation=cv2.INTER_AREA)
        assert cv2.PSNR(faces[name].pixels[3:-3, 3:-3], truth[3:-3, 3:-3]) > 25
    assert 280 < unfolded(faces).shape[1] < 360


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_learned_surface_grows_past_its_landmarks_to_the_objects_box(seed):
    pixels, found, shape = truck(seed)
    cutout = views.cut_out(pixels, found, shape)
    wheel_centres = found.shape_3d[:, 2].min()
    assert 0.1 < wheel_centres - cutout.surface.vertices[:, 2].min() < 0.7


def test_a_mirrored_view_of_a_symmetric_object_is_its_mirror_image():
    pixels, found, shape = truck(3)
    cutout, seen = views.cut_out(pixels, found, shape), found.viewpoint
    centred = replace(found, translation=np.array([0, 0, found.translation[2]]))
    left, right = (
        cutout.view(
            views.turned(centred, Viewpoint(side * seen.azimuth, seen.elevation, 0).rotation),
            np.array([0, 0, 320, 240]),
            background="masked",
        )
        for side in (1, -1)
    )
    both = (left.mask == 255) & (right.mask[:, ::-1] == 255)
    assert both.sum() > 0.8 * (left.mask == 255).sum()
    assert np.median(np.abs(left.pixels.astype(int) - right.pixels[:, ::-1])[both]) < 4


@pytest.mark.parametrize("kind", ["flat", "off the photo", "tiny", "at the lens", "distorted"])
@pytest.mark.parametrize("shape", [cuboids.SHAPE, replace(cuboids.SHAPE, kind="learned")])
def test_an_awkward_object_still_renders(kind, shape):
    change = {
        "flat": {"shape_3d": FOUND.shape_3d * (1, 0, 1), "landmarks_3d": FOUND.shape_3d * (1, 0, 1)},
        "off the photo": {"translation": np.array([4.0, 0, 3])},
        "tiny": {"translation": np.array([0, 0, 90.0])},
        "at the lens": {"translation": np.array([0, 0, 0.6])},
        "distorted": {"intrinsics": replace(FOUND.intrinsics, distortion=(-0.3, 0.1, 0, 0))},
    }[kind]
    found = views.turned(replace(FOUND, **change), FOUND.rotation)
    cutout = views.cut_out(PHOTO, found, shape, np.inf)
    target = views.turned(found, camera_from_sight(found.translation) @ Viewpoint(20, 25, 0).rotation)
    view = cutout.view(target)
    assert view.pixels.shape == PHOTO.shape
    assert view.mask.any() == (kind != "off the photo")
    assert np.isfinite(cutout.surface.vertices).all()
    assert cutout.skin.atlas.texels.any()


def test_a_box_alone_cannot_be_rendered():
    found = Detection(category="sign", category_id=1, score=1, bbox=FOUND.bbox)
    with pytest.raises(InputError, match="no 3D shape"):
        views.cut_out(PHOTO, found, cuboids.SHAPE)


def test_a_large_hole_is_filled_without_a_trace_and_the_rest_is_untouched():
    pixels, hole = np.full((301, 2001, 3), 80, np.uint8), np.zeros((301, 2001), bool)
    hole[51:250, 101:1900], pixels[0, ::2] = True, 90
    filled = inpaint(np.where(hole[..., None], 255, pixels), hole)
    np.testing.assert_array_equal(filled[~hole], pixels[~hole])
    assert np.abs(filled[hole].astype(int) - 80).max() <= 2


def test_uncertain_corners_bring_no_background_onto_a_face_and_keep_the_identity():
    white = dict.fromkeys(PRINTS, np.full((64, 64, 3), 255, np.uint8))
    photo = cuboids.render(cuboids.detection(35, 25, size=(0.78, 0.975, 0.88)), white)
    sure, unsure = (
        views.cut_out(photo, replace(FOUND, sigma=np.full(8, s)), cuboids.SHAPE) for s in (0, 5.0)
    )
    tainted = [(cutout.skin.atlas.texels.min(axis=2) < 200).mean() for cutout in (sure, unsure)]
    assert tainted[1] < tainted[0] / 10
    np.testing.assert_array_equal(unsure.view(FOUND).pixels, photo)


def test_a_view_that_is_painted_in_bands_has_no_seams(cutout, monkeypatch):
    target = views.turned(FOUND, cuboids.detection(50, 25).rotation)
    whole = cutout.view(target)
    monkeypatch.setattr(views, "_BAND_PIXELS", 3000)
    banded = cutout.view(target)
    assert np.array_equal(banded.mask, whole.mask)
    assert np.abs(banded.pixels.astype(int) - whole.pixels).max() <= 2
