"""Cameras as users give them: four numbers, or an OpenCV or ROS calibration file."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import numpy as np

from partlift.data import documents, limits
from partlift.errors import InputError
from partlift.files import PathLike
from partlift.geometry.camera import Camera

CameraLike: TypeAlias = Camera | PathLike | Sequence[float] | np.ndarray

# Keys as OpenCV's samples, ROS and their tutorials write them, in lower case and without underscores.
_MATRIX = ("cameramatrix", "k", "intrinsicmatrix", "intrinsics", "intrinsic", "mtx", "m")
_DISTORTION = re.compile(r"d|(lens|camera)?dist(?!ance|ortionmodel).*")
_NAMED_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_LENS_MODELS = (
    "plumbbob",
    "rationalpolynomial",
    "radtan",
    "radialtangential",
    "brownconrady",
    "pinhole",
    "none",
)
_TERM_COUNTS = (0, 4, 5, 8, 12, 14)
_FORMS = "Give FX,FY,CX,CY in pixels, or an OpenCV or ROS calibration file."


def load(camera: CameraLike) -> Camera:
    """From `FX,FY,CX,CY` (text or numbers, then optionally `WIDTH,HEIGHT`), a 3 x 3 matrix or a file."""
    if isinstance(camera, str | os.PathLike) and os.path.isfile(camera):  # noqa: PTH113 (any text may come)
        return _read(Path(camera))
    try:
        return _valid(camera if isinstance(camera, Camera) else _from_numbers(_numbers(camera)))
    except ValueError as error:
        reason = "no such file" if re.search(r"\.[A-Za-z]{3}|/", str(camera)) else error
        raise InputError(f"--camera {camera}: {reason}. {_FORMS}") from error


def check(camera: Camera, width: int, height: int, name: str | None = None) -> None:
    """Raise if `camera` was calibrated for another size of photo than `width` x `height`."""
    photo = f"{name or 'the photo'} is {width} x {height} pixels"
    if camera.size_px is None:
        x, y = 2 * camera.cx / width, 2 * camera.cy / height  # Both 1 for a lens on the photo's middle.
        # A crop may move the principal point along one axis; another resolution moves it along both.
        resized = max(x, y) < 0.8 or min(x, y) > 1.25
        turned = not 0.85 < x < 1.15 and np.allclose(
            (2 * camera.cx, 2 * camera.cy), (height, width), rtol=0.05
        )
        if resized or turned or not (0 < x < 2 and 0 < y < 2):
            raise InputError(
                f"{photo}, but the camera's principal point ({camera.cx:g}, {camera.cy:g}) suits a size of "
                f"about {2 * camera.cx:.0f} x {2 * camera.cy:.0f}. Give the calibration for this size or, "
                f"if the photo is a crop, confirm it with FX,FY,CX,CY,{width},{height}."
            )
    elif tuple(camera.size_px) != (width, height):
        turned = tuple(camera.size_px) == (height, width)
        raise InputError(
            f"{photo}, but the calibration is for a size of {camera.size_px[0]} x {camera.size_px[1]}. "
            + (
                "Calibrate with the camera held the same way up."
                if turned
                else "Give the calibration for this size."
            )
        )


def from_record(value: object) -> Camera:
    """The camera in an `intrinsics` field or a calibration file's mapping. Raises `ValueError`."""
    if not isinstance(value, Mapping):
        return _valid(_from_numbers(_numbers(value)))
    fields = {_plain(key): each for key, each in value.items() if each is not None}
    matrix = next((fields[key] for key in _MATRIX if key in fields), None)
    if {"fx", "fy", "cx", "cy"} <= fields.keys():
        camera = _from_numbers(_numbers([fields[key] for key in ("fx", "fy", "cx", "cy")]))
    elif isinstance(matrix, Mapping) and "fx" in matrix:
        camera = from_record(matrix)
    elif matrix is not None:
        camera = _from_numbers(_numbers(matrix))
    else:
        raise ValueError("there is no camera_matrix, no K, and no fx, fy, cx and cy")
    distortion = _distortion(fields) or camera.distortion
    return _valid(replace(camera, distortion=distortion, size_px=_size(fields) or camera.size_px))


def to_record(camera: Camera) -> dict[str, Any]:
    """The `intrinsics` field of a photo or a result."""
    record: dict[str, Any] = {name: float(getattr(camera, name)) for name in ("fx", "fy", "cx", "cy")}
    return record | ({"distortion": list(map(float, camera.distortion))} if any(camera.distortion) else {})


def _read(path: Path) -> Camera:
    limit, suffix = limits.SETTINGS_FILE_BYTES, path.suffix.lower()
    if suffix == ".xml":
        document = {each.tag: _xml_value(each) for each in documents.xml_elements(path, 1, limit)}
    else:
        document = documents.read_json(path, limit) if suffix == ".json" else documents.read_yaml(path)
    with documents.record(path, "not a usable calibration"):
        try:
            # Kalibr and ROS parameter files keep the camera under its name.
            if isinstance(document, dict) and len(document) == 1 and _plain(*document) not in _MATRIX:
                (document,) = document.values()
            return from_record(document)
        except ValueError as error:
            raise ValueError(str(error) if ". " in str(error) else f"{error}. {_FORMS}") from error


def _xml_value(element: Element) -> Any:
    return {child.tag: _xml_value(child) for child in element} or (element.text or "").strip()


def _plain(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


def _numbers(value: Any, depth: int = 3) -> list[float]:
    """The numbers in text, in nested lists, or in a matrix's `data`."""
    if isinstance(value, Mapping):
        value = value.get("data")
    if isinstance(value, str):
        value = re.findall(r"[^\s,;()\[\]]+", value)
    numbers: list[float] = []
    for each in value if isinstance(value, list | tuple | np.ndarray) else [value]:
        if depth and isinstance(each, list | tuple | np.ndarray):
            numbers += _numbers(each, depth - 1)
        else:
            try:
                numbers.append(float(each))
            except (TypeError, ValueError):
                shown = f'"{each[:40]}"' if isinstance(each, str) else "a value"
                raise ValueError(f"{shown} is not a number") from None
        if len(numbers) > 2 * max(_TERM_COUNTS):
            raise ValueError("it has too many numbers")
    if not all(map(math.isfinite, numbers)):
        raise ValueError("a number is not finite")
    return numbers


def _from_numbers(numbers: list[float]) -> Camera:
    match numbers:
        case [fx, fy, cx, cy]:
            return Camera(fx, fy, cx, cy)
        case [fx, fy, cx, cy, width, height] if width.is_integer() and height.is_integer():
            return Camera(fx, fy, cx, cy, size_px=(int(width), int(height)))
        case [fx, skew, cx, 0, fy, cy, 0, 0, 1] | [fx, 0, 0, skew, fy, 0, cx, cy, 1]:  # By rows, or columns.
            if abs(skew) > 2e-3 * abs(fx):  # Below this, it moves no point by more than about a pixel.
                raise ValueError(
                    "its matrix has skew, which is not supported. Calibrate with skew fixed at 0"
                )
            return Camera(fx, fy, cx, cy)
    raise ValueError(
        "it is no camera matrix" if len(numbers) == 9 else f"it has {len(numbers)} numbers, not 4"
    )


def _distortion(fields: Mapping[str, Any]) -> tuple[float, ...]:
    models = [fields.get(key) for key in ("distortionmodel", "cameramodel", "modeltype", "model")]
    models = [model for model in models if model and isinstance(model, str)]
    if any(fields.get(key) in (1, "1", "true", "True") for key in ("fisheyemodel", "fisheye")):
        models.append("fisheye")
    for model in models:
        if _plain(model) not in _LENS_MODELS:
            raise ValueError(
                f'the lens model "{model}" is not supported, only plumb_bob and rational_polynomial are. '
                "Undistort the photos first, and give the FX,FY,CX,CY of the result"
            )
    key = next((key for key in fields if _DISTORTION.fullmatch(key)), None)
    named = fields[key] if key and isinstance(fields[key], Mapping) else fields
    if "k1" in named:
        terms = _numbers([named.get(term, 0) for term in _NAMED_TERMS[: 8 if "k4" in named else 5]])
        four_alone = "k4" in named and "p1" not in named
    else:
        terms = _numbers(fields[key]) if key else []
        four_alone = len(terms) == 4 and key != "distortion"  # Our own field is never a fisheye's.
    if key is None and not terms and "plumbbob" in map(_plain, models):
        raise ValueError("it names a lens model and has no distortion terms. Add distortion_coefficients")
    if four_alone and any(terms) and not models:
        raise ValueError(
            "its 4 distortion terms may be a fisheye's, which is not supported. "
            "If they are k1, k2, p1, p2, add distortion_model: plumb_bob"
        )
    return tuple(terms) if any(terms) else ()


def _size(fields: Mapping[str, Any]) -> tuple[int, int] | None:
    pairs = [[fields.get(f"{prefix}width"), fields.get(f"{prefix}height")] for prefix in ("image", "")]
    sizes = [pair for pair in pairs if None not in pair]
    sizes += [fields[key] for key in ("imagesize", "resolution", "cameraresolution") if key in fields]
    if not sizes:
        return None
    if isinstance(sizes[0], Mapping) and "data" not in sizes[0]:
        return _size(sizes[0])
    size = _numbers(sizes[0])
    if len(size) != 2:
        raise ValueError("its image size is not a width and a height")
    return (round(size[0]), round(size[1])) if all(size) else None


def _valid(camera: Camera) -> Camera:
    if not np.isfinite([camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion]).all():
        raise ValueError("a number is not finite")
    if min(camera.fx, camera.fy) <= 0:
        raise ValueError("its focal lengths must be above 0")
    if not 0.2 < camera.fx / camera.fy < 5 or camera.fx < 0.02 * camera.cx or max(camera.fx, camera.cx) < 5:
        raise ValueError("its focal lengths are not in pixels, or its numbers are in another order")
    if len(camera.distortion) not in _TERM_COUNTS:
        raise ValueError(f"it has {len(camera.distortion)} distortion terms, not 4, 5, 8, 12 or 14")
    return camera
