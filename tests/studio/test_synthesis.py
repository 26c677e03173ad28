import io
from pathlib import Path

import numpy as np
from PIL import Image

from partlift.data.dataset import Dataset, Label, Photo
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, view_rotation
from partlift.studio import shapes
from partlift.studio.synthesis import Settings, cut_templates, synthesize

BOX, SHAPE = shapes.TEMPLATES["box"]()


def parts(templates=None, coefficients=(), azimuth=0, elevation=10, tilt=0, focal_mm=50):
    return synthesize(SHAPE, templates, Settings(coefficients, azimuth, elevation, tilt, focal_mm))


def test_sliders_do_what_they_say():
    front, back = (BOX.landmarks.index(f"{end}_left_top") for end in ("front", "back"))
    assert parts()[front].x > 0 > parts(azimuth=90)[front].x  # Its left is on the right of one who faces it.
    assert parts(azimuth=90, coefficients=(2,))[back].x > 1.5 * parts(azimuth=90)[back].x
    nearness = [view[front].x / view[back].x for view in (parts(focal_mm=25), parts(focal_mm=2000))]
    assert nearness[0] > 2 and abs(nearness[1] - 1) < 0.02
    assert [part.visible for part in parts(azimuth=30, elevation=30)] == [True] * 7 + [False]


def test_a_template_is_upright_and_comes_from_photos_with_a_like_viewpoint(tmp_path):
    """Photos from the front are red, those from behind blue, and each has green above the first corner."""
    photos, (rows, columns) = [], np.indices((200, 200))
    for index, azimuth in enumerate([-10, 0, 10, 170, 180, 190] * 2):
        rotation = view_rotation(np.array([azimuth, 20, 25]))
        points = Camera.centred(400, 200, 200).project(Pose(rotation, np.array([0, 0, 4])).apply(SHAPE.mean))
        above = (columns - points[0, 0]) * rotation[0, 2] + (rows - points[0, 1]) * rotation[1, 2] > 0
        pixels = np.dstack(
            [np.full_like(rows, 255 * (azimuth < 90)), 255 * above, np.full_like(rows, 255 * (azimuth > 90))]
        )
        Image.fromarray(pixels.astype(np.uint8)).save(path := tmp_path / f"{index}.png")
        label = Label(index, "box", np.array([0, 0, 200, 200]), points, np.array([2] + [1] * 7))
        photos.append(Photo(index, path.name, path, 200, 200, (label,)))
    templates = cut_templates(Dataset(Path(), (BOX,), tuple(photos)), "box", SHAPE)
    atlas = np.array(Image.open(io.BytesIO(templates.atlas())))
    for azimuth, channel in [(0, 0), (180, 2)]:
        row = parts(templates, azimuth=azimuth, elevation=20)[0].template
        patch = atlas[64 * row : 64 * row + 64, :64]
        assert patch[..., channel].min() == 255
        assert patch[:28, :, 1].min() > 250 and patch[36:, :, 1].max() < 5
