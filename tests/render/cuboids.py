"""Textured cuboids drawn by OpenCV, a homography a face: truth that owes nothing to our own renderer."""

from itertools import product

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from partlift import Camera, Detection, Viewpoint
from partlift.geometry import boxes
from partlift.render import views
from partlift.shape.morphable import ShapeModel
from partlift.shape.surface import triangulate

SIDE_PX = 256
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Seen from outside: top left, top right, bottom right, bottom left.
QUADS = {
    "front": [5, 7, 6, 4],
    "left": [7, 3, 2, 6],
    "back": [3, 1, 0, 2],
    "right": [1, 5, 4, 0],
    "top": [1, 3, 7, 5],
    "bottom": [4, 6, 2, 0],
}
BACKGROUND = np.full((SIDE_PX, SIDE_PX, 3), (70, 110, 60), np.uint8)


def shape_of(mean, kind, mirror=None, basis=None):
    return ShapeModel(
        kind=kind,
        mean=mean,
        basis=np.zeros((0, *mean.shape)) if basis is None else basis,
        noise=np.zeros(len(mean)),
        mirror=None if mirror is None else np.array(mirror),
        turns=np.eye(3)[None],
        orders=np.arange(len(mean))[None],
        faces=triangulate(mean),
        normals=np.zeros((len(mean), 1, 3)),
        facing_weights=np.zeros((len(mean), 5)),
    )


SHAPE = shape_of(CORNERS, "cuboid")


def detection(azimuth, elevation, size=(0.8, 1, 0.9), distance=3.0):
    corners, viewpoint = CORNERS * size, Viewpoint(azimuth, elevation, 0)
    camera, translation = Camera.centred(150 * distance, SIDE_PX, SIDE_PX), np.array([0, 0, distance])
    points_px = camera.project(corners @ viewpoint.rotation.T + translation)
    return Detection(
        category="box",
        category_id=1,
        score=1.0,
        bbox=boxes.around(points_px),
        keypoints=np.column_stack([points_px, np.full(8, 2)]),
        viewpoint=viewpoint,
        shape_3d=corners,
        landmarks_3d=corners,
        rotation=viewpoint.rotation,
        translation=translation,
        intrinsics=camera,
    )


def printed(seed):
    """Cartons with hard-edged patches and lettering. Opposite sides carry the same print."""
    rng, prints = np.random.default_rng(seed), []
    for word in ("FRAGILE", "No. 417", "This up"):
        face = np.full((256, 256, 3), rng.integers(150, 240, 3), np.uint8)
        for x, y, radius in rng.integers((20, 20, 12), (236, 236, 50), (5, 3)).tolist():
            cv2.circle(face, (x, y), radius, rng.integers(40, 255, 3).tolist(), cv2.FILLED, cv2.LINE_AA)
        prints.append(cv2.putText(face, word, (20, 140), cv2.FONT_HERSHEY_DUPLEX, 1.5, (30, 30, 40), 3))
    return dict(zip(QUADS, (prints[i] for i in (0, 1, 0, 1, 2, 2)), strict=True))


def photographic(seed):
    """Noise with equal power in every octave, as photos have."""
    rng = np.random.default_rng(seed)
    octaves = [
        [cv2.resize(rng.normal(0, 24, (n, n, 3)), (256, 256)) for n in 2 ** np.arange(2, 9)] for _ in "xyz"
    ]
    prints = np.clip(128 + np.sum(octaves, axis=1), 0, 255).astype(np.uint8)
    return dict(zip(QUADS, prints[[0, 1, 0, 1, 2, 2]], strict=True))


def render(found, textures, background=BACKGROUND, zoom=4):
    """The picture, with `zoom` samples along a pixel's side."""
    picture = cv2.resize(background, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    for name, quad in QUADS.items():
        corners = np.float32(found.keypoints[quad, :2] * zoom - 0.5)
        if cv2.contourArea(corners, oriented=True) > 0:
            texture = np.pad(textures[name], ((1, 1), (1, 1), (0, 0)), mode="edge")
            square = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * len(textures[name]) + 0.5
            warp = cv2.getPerspectiveTransform(square, corners)
            cv2.warpPerspective(
                texture, warp, picture.shape[1::-1], picture, borderMode=cv2.BORDER_TRANSPARENT
            )
    return cv2.resize(picture, background.shape[1::-1], interpolation=cv2.INTER_AREA)


def psnr_inside(found, picture, truth):
    """Over the whole object, less the two pixels along its outline that mix with the background."""
    hull = cv2.convexHull(np.int32(np.round((found.keypoints[:, :2] - 0.5) * 16)))
    inside = cv2.erode(
        cv2.fillConvexPoly(np.zeros(truth.shape[:2], np.uint8), hull, 1, shift=4), np.ones((5, 5))
    )
    return cv2.PSNR(picture[inside > 0], truth[inside > 0])


def psnr_after_turn(seed, textures_of):
    """From a three-quarter view, 20 degrees about a random axis across the line of sight."""
    rng, textures = np.random.default_rng(seed), textures_of(seed)
    found = detection(90 * rng.integers(4) + rng.uniform(30, 60), rng.uniform(25, 40), rng.uniform(0.7, 1, 3))
    axis = rng.uniform(0, 2 * np.pi)
    turn = Rotation.from_rotvec(np.radians(20) * np.array([np.cos(axis), np.sin(axis), 0])).as_matrix()
    target = views.turned(found, turn @ found.rotation)
    view = views.cut_out(render(found, textures), found, SHAPE).view(target)
    return psnr_inside(target, view.pixels, render(target, textures))
