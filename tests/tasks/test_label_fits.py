from dataclasses import replace
from pathlib import Path

import numpy as np

from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.geometry import boxes
from partlift.geometry.pose import Viewpoint
from partlift.options import ShapeOptions
from partlift.shape.learning import learn
from partlift.tasks.label_fits import fitted, in_usual_view

CORNERS = np.array([(x, y, z) for z in (-0.4, 0.4) for x, y in ((1, 0.7), (1, -0.7), (-1, -0.7), (-1, 0.7))])


def photo_from(azimuth):
    in_camera = CORNERS @ Viewpoint(azimuth, 25, 0).rotation.T + (0, 0, 8)
    points = 500 * in_camera[:, :2] / in_camera[:, 2:] + 200
    return Photo(
        azimuth,
        "box.jpg",
        Path("box.jpg"),
        400,
        400,
        (Label(azimuth, "box", boxes.around(points), points, np.full(8, 2)),),
    )


def test_every_numbering_of_a_plain_box_comes_to_the_same_reading():
    category, photos = Category(1, "box", tuple("abcdefgh")), tuple(map(photo_from, range(10, 360, 30)))
    shape = learn(
        Dataset(Path("boxes.json"), (category,), photos), category, ShapeOptions(shape="cuboid")
    ).shape
    photo, label = photos[1], photos[1].labels[0]
    objects = [(photo, replace(label, points_px=label.points_px[order])) for order in shape.orders[::5]]
    readings = [in_usual_view(found, shape) for found in fitted(category, shape, objects)]
    for found in readings:
        np.testing.assert_allclose(found.keypoints, readings[0].keypoints)
        projected = found.intrinsics.project(found.pose.apply(found.landmarks_3d))
        np.testing.assert_allclose(projected, found.keypoints[:, :2], atol=0.01)
    assert fitted(category, shape, [(photo, replace(label, flags=0 * label.flags))]) == [None]
