"""Results as KITTI object labels: a folder with one text file a photo."""

import logging
import math
from collections.abc import Iterable
from pathlib import Path

from partlift.data.detection import Detection
from partlift.data.outputs import filling, output_paths
from partlift.data.video import is_video_name
from partlift.files import PathLike

logger = logging.getLogger(__name__)

_CLASSES = {
    name.lower(): name for name in ("Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist", "Tram")
}
_NO_POSE = (-10, -1, -1, -1, -1000, -1000, -1000, -10)  # KITTI's own values for "not given".
_LARGELY_OCCLUDED = 0.5  # The share of the landmarks facing the camera that something covers.


def write(
    detections: Iterable[Detection], folder: Path, photos: Iterable[str] = (), inputs: Iterable[PathLike] = ()
) -> None:
    """A video gets a subfolder with a file a frame. Each of `photos` has a file, even with nothing found."""
    numbers: dict[str, int] = {}
    reached: dict[Path, int] = {}
    unscaled = False
    with filling(folder, map(Path, inputs), may_mix=True) as scratch:
        # A file's name depends on all the others, so lines gather under numbers until the end.
        waiting = scratch / ".waiting"
        waiting.mkdir()
        for found in detections:
            path = waiting / str(numbers.setdefault(found.file_name or str(found.image_id), len(numbers)))
            if found.frame is not None and is_video_name(found.file_name or ""):
                path.mkdir(exist_ok=True)
                for frame in range(reached.get(path, 0), found.frame):
                    (path / f"{frame:06d}.txt").touch()
                reached[path] = found.frame
                path /= f"{found.frame:06d}.txt"
            with path.open("a", encoding="utf-8", errors="replace", newline="\n") as file:
                file.write(line(found) + "\n")
            unscaled |= found.unit != "metre" and len(found.rotation) > 0
        names = list(dict.fromkeys([*photos, *numbers]))
        for name, relative in zip(names, output_paths(names, ".txt"), strict=True):
            source, target = waiting / str(numbers.get(name)), scratch / relative
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.exists():
                source.rename(target.with_suffix("") if source.is_dir() else target)
            else:
                target.touch()
        waiting.rmdir()
    if unscaled:
        logger.warning("KITTI's sizes and positions are in metres, so they are left unset. Give --size.")


def line(found: Detection) -> str:
    """type, truncated, occluded, alpha, the 2D box's corners, h w l, the bottom centre, rotation_y, score."""
    alpha, *solid = _pose(found) if len(found.rotation) else _NO_POSE
    x, y, width, height = found.bbox
    numbers = " ".join(f"{value:.2f}" for value in (alpha, x, y, x + width, y + height, *solid))
    kind = "_".join(found.category.split()) or "Misc"
    return f"{_CLASSES.get(kind.lower(), kind)} -1 {_occlusion(found)} {numbers} {found.score:.4f}"


def _pose(found: Detection) -> tuple[float, ...]:
    """rotation_y is 0 for an object that heads to the camera's right, and grows as it turns to the camera."""
    forward, _, up = found.rotation.T
    length, width, height = found.size
    x, y, z = found.translation - up * height / 2
    rotation_y = math.atan2(-forward[2], forward[0])
    alpha = math.remainder(rotation_y - math.atan2(x, z), math.tau)
    solid = (height, width, length, x, y, z) if found.unit == "metre" else _NO_POSE[1:-1]
    return (alpha, *solid, rotation_y)


def _occlusion(found: Detection) -> int:
    """0 fully visible, 1 partly occluded, 2 largely occluded, 3 unknown."""
    covered, visible = found.visibility.count("occluded"), found.visibility.count("visible")
    if not covered + visible:
        return 3
    return 0 if not covered else 1 if covered < _LARGELY_OCCLUDED * (covered + visible) else 2
