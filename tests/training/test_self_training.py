from dataclasses import replace

import numpy as np

from partlift.data import video
from partlift.geometry import boxes
from partlift.progress import silent
from partlift.training import self_training, sources


def test_the_labels_that_it_keeps_are_right(truck_model, trucks):
    taught, unseen = trucks
    extended = self_training.extended(
        taught, truck_model, [replace(p, labels=()) for p in unseen.photos], silent
    )
    truth, errors = {photo.path: photo.labels for photo in unseen.photos}, []
    for photo in filter(self_training.is_model_labelled, extended.photos):
        for label in (each for each in photo.labels if each.flags.any()):
            true = max(truth[photo.path], key=lambda each, box=label.box: boxes.iou(each.box, box))
            errors.append(
                np.median(np.linalg.norm(label.points_px - true.points_px, axis=1)) / true.box[2:].max()
            )
    assert len(errors) >= 3
    assert np.mean(np.array(errors) < 0.1) > 0.8


def test_a_long_video_gives_frames_from_end_to_end(tmp_path):
    with video.writing(tmp_path / "long.mp4") as writer:
        for index in range(700):
            writer.write(np.zeros((16, 16, 3), np.uint8), index / 25)
    numbers = [
        int(photo.file_name.rpartition("#")[2]) for photo in sources.loose_photos(tmp_path / "long.mp4")
    ]
    assert numbers == list(range(0, 700, 4))
