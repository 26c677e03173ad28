import json

import numpy as np
import pytest

from partlift.data import formats, video
from partlift.errors import InputError
from partlift.studio import intake
from partlift.studio.folder import Folder
from partlift.studio.project import Project

CAMERA = {"fx": 300, "fy": 300, "cx": 100, "cy": 50}


def export(root, *names):
    images = [{"id": at, "file_name": name, "width": 200, "height": 100} for at, name in enumerate(names, 7)]
    images[0]["intrinsics"] = CAMERA
    label = {
        "category_id": 3,
        "bbox": [5, 6, 70, 80],
        "keypoints": [10, 20, 2, 30, 40, 1, 0, 0, 0],
        "track_id": 9,
    }
    document = {
        "categories": [{"id": 3, "name": "kite", "keypoints": ["left_tip", "right_tip", "nose"]}],
        "images": [*images, {"id": 99, "file_name": "b.jpg", "width": 200, "height": 100}],
        "annotations": [label | {"id": each["id"], "image_id": each["id"]} for each in images],
    }
    (root / "export.json").write_text(json.dumps(document))
    return Project(Folder(root))


def test_an_export_is_taken_over_and_left_as_it_was(root):
    project = export(root, "yard/c.png", "../outside.jpg")
    before = {path: path.read_bytes() for path in root.rglob("*.*")}
    assert intake.exports(project.folder)[0] == "export.json"
    done = intake.import_export(project, "export.json")
    assert (done.photos, done.objects) == (1, 1)
    assert "outside.jpg" in done.remarks[0]
    dataset = formats.read(project.folder.labels_path)
    ((photo, label),) = dataset.objects("kite")
    assert len(dataset.photos) == 1  # The export's photo without labels may never have been looked at.
    assert (photo.path, photo.camera.fx, label.extra["track_id"]) == (root / "yard/c.png", 300, 9)
    assert (label.points_px.tolist(), label.flags.tolist()) == ([[10, 20], [30, 40], [0, 0]], [2, 1, 0])
    assert dataset.categories[0].mirror == (1, 0, 2)
    assert all(path.read_bytes() == content for path, content in before.items())
    with pytest.raises(InputError, match="already has labels"):
        intake.import_export(project, "export.json")


def test_an_export_whose_photos_are_all_elsewhere_is_refused(root):
    with pytest.raises(InputError, match="Copy the photos there"):
        intake.import_export(export(root, "../outside.jpg"), "export.json")


def test_a_dropped_video_gives_one_frame_for_each_view(root, server):
    with video.writing(root.parent / "walk.mp4") as out:
        for index in range(60):
            out.write(np.full((48, 64, 3), 60 * (index // 15), np.uint8))
    reply = server.call("POST", "/api/uploads", (root.parent / "walk.mp4").read_bytes(), name="walk.mp4")
    assert [int(name[-10:-4]) // 15 for name in reply.json["added"]] == [0, 1, 2, 3]
    assert len(server.wait_for(bool)["photos"]) == 7
