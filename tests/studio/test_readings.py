from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from partlift.data.detection import Alternative
from partlift.data.photos import Picture
from partlift.geometry.pose import angle_between_deg
from partlift.render import scenes
from partlift.studio import readings


def test_an_alternative_becomes_a_whole_result_with_its_own_pose(truck_shape):
    one, other = (scene for scene in scenes.stills(2, seed=3))
    rival = Alternative(0.2, other.truth[0].viewpoint, other.truth[0].keypoints)
    found = replace(one.truth[0], score=0.8, alternatives=(rival,))
    model = SimpleNamespace(categories=[scenes.TRUCK], shapes={"truck": truck_shape})
    best, second = readings.results(found, model, Picture(one.pixels))
    assert best is found
    assert readings.chances(found) == pytest.approx([0.75, 0.25])
    assert angle_between_deg(second.viewpoint.rotation, rival.viewpoint.rotation) < 5
    projected = second.intrinsics.project(second.pose.apply(second.landmarks_3d))
    assert np.abs(projected - rival.keypoints[:, :2]).max() < 1
    assert [each.viewpoint for each in second.alternatives] == [found.viewpoint]
