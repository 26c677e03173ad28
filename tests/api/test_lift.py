import json
from dataclasses import replace

import numpy as np
import pytest

import partlift
from partlift.cli import main
from partlift.data import formats
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.geometry.pose import camera_from_sight
from tests.shape.simulation import DOOR, VAN, WIDE, box, simulate


def position_errors(found, scenes):
    truth = scenes.pose.translation
    return np.linalg.norm([each.translation for each in found] - truth, axis=1) / np.linalg.norm(
        truth, axis=1
    )


@pytest.fixture
def drawing(tmp_path):
    """The van in millimetres, about an origin of the draughtsman's own."""
    points = {name: [1000 * value + 50 for value in point] for name, point in VAN.items()}
    (tmp_path / "van.json").write_text(json.dumps({"unit": "mm", "landmarks": points}))
    return tmp_path / "van.json"


@pytest.mark.parametrize("settings", [{"distance": (0.9, 1.3)}, {"off_centre": 0.85}], ids=["close", "edge"])
@pytest.mark.parametrize("kind", ["learned", "cuboid", "known"])
def test_exact_landmarks_give_the_metric_pose(kind, settings, drawing):
    landmarks = box(4, 1.8, 1.4, named=True) if kind == "cuboid" else VAN
    scenes = simulate(landmarks, 40, camera=WIDE, noise_px=0, hide=False, **settings)
    options = {"shape": drawing} if kind == "known" else {"shape": kind, "size": "length=4"}
    found = partlift.lift(scenes.dataset, camera=WIDE, **options)
    assert position_errors(found, scenes).max() < 0.01
    assert scenes.rotation_errors_deg(np.array([each.rotation for each in found])).max() < 1
    assert {each.unit for each in found} == {"metre"}


def test_results_agree_with_themselves():
    scenes = simulate(VAN, 30, camera=WIDE, calibrated=True, off_centre=0.95, distance=(1.5, 3), stretch=0.05)
    found = partlift.lift(scenes.dataset)
    assert {state for each in found for state in each.visibility} == {"visible", "self_occluded", "occluded"}
    for each in found:
        projected = each.intrinsics.project(each.pose.apply(each.landmarks_3d))
        np.testing.assert_allclose(projected, each.keypoints[:, :2], atol=1)
        np.testing.assert_allclose(
            camera_from_sight(each.translation) @ each.viewpoint.rotation, each.rotation, atol=1e-9
        )
        np.testing.assert_allclose([-each.shape_3d.min(0), each.shape_3d.max(0)], [each.size / 2] * 2)
        assert [flag == 2 for flag in each.keypoints[:, 2]] == [
            state == "visible" for state in each.visibility
        ]
        assert np.linalg.eigvalsh(each.pose_covariance).min() > 0


def test_the_pose_covariance_has_the_size_of_the_errors(drawing):
    scenes = simulate(VAN, 100, calibrated=True, noise_px=2, distance=(3, 4))
    found = partlift.lift(scenes.dataset, shape=drawing)
    gaps = [each.translation for each in found] - scenes.pose.translation
    squares = [
        gap @ np.linalg.solve(each.pose_covariance[:3, :3], gap)
        for gap, each in zip(gaps, found, strict=True)
    ]
    assert 1.2 < np.median(squares) < 4.5  # The median of a chi-square with three degrees is 2.4.


def test_several_sizes_set_the_proportions():
    scenes = simulate(
        box(4, 1.8, 1.4, named=True), 30, stretch=0.08, noise_px=3, distance=(8, 10), calibrated=True
    )
    length, width, height = np.ptp(scenes.points[0], axis=0)
    found = partlift.lift(
        scenes.dataset, shape="cuboid", size={"length": length, "width": width, "height": height}
    )
    np.testing.assert_allclose(found[0].size, [length, width, height], rtol=0.01)


def test_the_thickness_of_a_flat_object_cannot_set_the_scale():
    scenes = simulate(DOOR, azimuth=(-55, 55), elevation=(-10, 15), distance=(2, 3), hide=False)
    with pytest.raises(InputError, match="Give their height instead"):
        partlift.lift(scenes.dataset, size="length=0.04")


def test_the_command_passes_over_boxes_and_spares_its_input(tmp_path, capsys):
    dataset = simulate(VAN, 20).dataset
    first = dataset.photos[0]
    sign = replace(
        first.labels[0], id=99, category="sign", points_px=np.zeros((0, 2)), flags=np.zeros(0, int)
    )
    photos = (replace(first, labels=(*first.labels, sign)), *dataset.photos[1:])
    labels, output = tmp_path / "labels.json", tmp_path / "out.json"
    formats.write(
        replace(dataset, categories=(*dataset.categories, Category(2, "sign")), photos=photos), labels
    )
    assert main(["lift", str(labels), "-o", str(output), "--size", "height=1.4"]) == 0
    assert [each["annotation_id"] for each in json.loads(output.read_text())] == list(range(1, 21))
    assert 'Passed over 1 object(s) of "sign"' in capsys.readouterr().err
    assert main(["lift", str(labels), "-o", str(labels)]) == 2
    assert main(["lift", str(labels), "-o", str(output), "--camera", "700,700,320,240"]) == 2
