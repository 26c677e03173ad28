"""What users stored at format version 1 opens whole. The files in `stored` are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import partlift
from partlift.data import results
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.studio.folder import Folder
from partlift.studio.project import Project

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("detector", ["synthesis", "linear", "trees", "linkage", "morphing"])
def test_a_model_gives_the_result_that_it_gave_when_it_was_stored(detector):
    [then] = map(results.from_record, json.loads((STORED / f"{detector}.json").read_text()))
    model = partlift.load(STORED / f"{detector}.partlift")
    [now] = model.detect(STORED / then.file_name)
    assert model.stored.detector == detector
    assert (now.category, now.landmark_names) == (then.category, then.landmark_names)
    assert now.score == pytest.approx(then.score, abs=0.1)
    assert boxes.iou(now.bbox, then.bbox) > 0.8
    assert angle_between_deg(now.viewpoint.rotation, then.viewpoint.rotation) < 5
    assert (np.linalg.norm((now.keypoints - then.keypoints)[:, :2], axis=1) < 0.05 * then.bbox[2]).all()
    assert len({part.id for part in now.parts} ^ {part.id for part in then.parts}) <= len(then.parts) / 4


def test_a_studio_project_keeps_its_labels_and_its_suggestions(tmp_path):
    folder = Folder(shutil.copytree(STORED / "studio", tmp_path / "studio"))
    folder.rescan()
    labels = Project(folder).labels
    [kite], accepted, suggested = labels.categories, labels.sheet("a.png"), labels.sheet("b.png")
    assert kite.landmarks == ("nose", "left_tip", "right_tip", "tail")
    assert (kite.mirror, kite.edges) == ((0, 2, 1, 3), ((0, 1), (0, 2)))
    assert (accepted.done, suggested.done) == (True, False)
    points = [(point.x, point.y, point.hidden) for point in accepted.objects[0].points]
    assert points == [(50, 10, False), (20, 40.5, False), (80, 40, True), (50, 90, False)]
    assert all(point.suggested for point in suggested.objects[0].points)
    assert suggested.objects[0].readings[0].score == 0.9
