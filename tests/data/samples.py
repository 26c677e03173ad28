"""Small label files and photos, made on the spot."""

import json

import numpy as np
from PIL import Image

from partlift.data.detection import Alternative, Detection
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Viewpoint

NAMES = ["left_tip", "right_tip", "nose"]


def photo(path, size=(100, 50), orientation=None, colour="grey"):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if orientation:
        exif[274] = orientation
    Image.new("RGB", size, colour).save(path, exif=exif)
    return path


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def coco(image=(), annotation=(), category=()):
    """One kite in one photo, with the given fields changed."""
    label = {"id": 7, "image_id": 3, "category_id": 2, "bbox": [5, 6, 50, 30]}
    return {
        "images": [{"id": 3, "file_name": "a.jpg", "width": 100, "height": 50} | dict(image)],
        "annotations": [label | {"keypoints": [10, 20, 2, 30, 25, 1, 44, 9, 0]} | dict(annotation)],
        "categories": [{"id": 2, "name": "kite", "keypoints": NAMES, "skeleton": [[1, 3]]} | dict(category)],
    }


def objects(dataset):
    """Each label as its category and its labelled landmarks."""
    names = {category.name: category.landmarks for category in dataset.categories}
    return [
        (
            label.category,
            {
                name: (*point.round(3).tolist(), int(flag))
                for name, point, flag in zip(names[label.category], label.points_px, label.flags, strict=True)
                if flag
            },
        )
        for each in dataset.photos
        for label in each.labels
    ]


def detection(**changes):
    fields = {
        "category": "kite",
        "category_id": 2,
        "score": 0.75,
        "bbox": np.array([5.0, 6, 50, 30]),
        "keypoints": np.array([[10.0, 20, 2], [-30, 25, 1], [44, 9, 2]]),
        "landmark_names": tuple(NAMES),
        "visibility": ("visible", "self_occluded", "visible"),
        "sigma": np.array([1.0, 2, 3]),
        "viewpoint": Viewpoint(30.0, 5.0, -1.0),
        "shape_3d": np.eye(3),
        "landmarks_3d": np.eye(3) * 1.5,
        "rotation": Viewpoint(30, 5, -1).rotation,
        "translation": np.array([0.5, 1, 10]),
        "intrinsics": Camera(100.0, 101.0, 50.0, 25.0, (0.1, 0.0, 0.0, 0.0, 0.01)),
        "pose_covariance": np.eye(6),
        "size": np.array([4, 1.8, 1.5]),
        "unit": "metre",
        "alternatives": (Alternative(0.2, Viewpoint(210.0, 5.0, 0.0), np.ones((3, 3))),),
        "file_name": "a.jpg",
        "image_id": 3,
        "image_size": (100, 50),
    }
    return Detection(**fields | changes)
