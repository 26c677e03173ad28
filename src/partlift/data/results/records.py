"""A `Detection` as a record of a COCO results list, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import calibration
from partlift.data.detection import Alternative, Detection, Part
from partlift.geometry.pose import Viewpoint

_PIXEL_DECIMALS = 3
_IDENTITY = ("file_name", "image_id", "annotation_id", "category", "category_id", "sub_category")
_VIDEO = ("frame", "time", "track_id")
_ARRAYS = {
    "sigma": (-1,),
    "shape_3d": (-1, 3),
    "landmarks_3d": (-1, 3),
    "rotation": (-1, 3),
    "translation": (-1,),
    "pose_covariance": (-1, 6),
    "size": (-1,),
}


def to_record(found: Detection) -> dict[str, Any]:
    """Plain JSON values. Fields that do not apply, such as the pose of a box-only object, are left out."""
    record = {name: _plain(getattr(found, name)) for name in (*_IDENTITY, *_VIDEO)}
    record |= {
        "image_size": found.image_size and list(map(int, found.image_size)),
        "score": float(found.score),
        "bbox": np.round(np.asarray(found.bbox, float), _PIXEL_DECIMALS).tolist(),
        "keypoints": _flat_keypoints(found.keypoints),
        "landmark_names": list(found.landmark_names),
        "visibility": list(map(str, found.visibility)),
        "viewpoint": found.viewpoint and _angles(found.viewpoint),
        **{name: _finite(getattr(found, name)) for name in _ARRAYS},
        "intrinsics": found.intrinsics and calibration.to_record(found.intrinsics),
        "parts": [
            {"id": int(p.id), "score": float(p.score), "polygon": _finite(p.polygon.round(_PIXEL_DECIMALS))}
            for p in found.parts
        ],
        "distance": _plain(found.distance),
    }
    posed = len(found.rotation) > 0
    if posed:
        record |= {"quaternion": found.quaternion.tolist(), "unit": found.unit}
    record = {name: value for name, value in record.items() if value is not None and value != []}
    if posed or found.alternatives:
        record["alternatives"] = [
            {
                "score": float(a.score),
                "viewpoint": _angles(a.viewpoint),
                "keypoints": _flat_keypoints(a.keypoints),
            }
            for a in found.alternatives
        ]
    return record


def from_record(record: Mapping[str, Any]) -> Detection:
    """The inverse of `to_record`."""
    arrays: dict[str, Any] = {
        name: np.array(record.get(name, ()), float).reshape(shape) for name, shape in _ARRAYS.items()
    }
    return Detection(
        **{name: record[name] for name in (*_IDENTITY, *_VIDEO, "unit", "distance") if name in record},
        **arrays,
        image_size=tuple(record["image_size"]) if "image_size" in record else None,
        score=float(record["score"]),
        bbox=np.array(record["bbox"], float).reshape(4),
        keypoints=_keypoints(record),
        landmark_names=tuple(record.get("landmark_names", ())),
        visibility=tuple(record.get("visibility", ())),
        viewpoint=Viewpoint(**record["viewpoint"]) if "viewpoint" in record else None,
        intrinsics=calibration.from_record(record["intrinsics"]) if "intrinsics" in record else None,
        alternatives=tuple(
            Alternative(each["score"], Viewpoint(**each["viewpoint"]), _keypoints(each))
            for each in record.get("alternatives", ())
        ),
        parts=tuple(
            Part(p["id"], p["score"], np.array(p["polygon"], float)) for p in record.get("parts", ())
        ),
    )


def _plain(value: object) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _finite(array: Array) -> list[Any]:
    """JSON has neither NaN nor infinity, so such a number is null."""
    array = np.asarray(array, float)
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array.astype(object), np.array(None))).tolist()


def _angles(viewpoint: Viewpoint) -> dict[str, float]:
    return {name: float(angle) for name, angle in asdict(viewpoint).items()}


def _flat_keypoints(keypoints: Array) -> list[float]:
    flat = _finite(np.round(np.asarray(keypoints, float), _PIXEL_DECIMALS).ravel())
    flat[2::3] = map(int, flat[2::3])
    return flat


def _keypoints(record: Mapping[str, Any]) -> Array:
    return np.array(record.get("keypoints", ()), float).reshape(-1, 3)
