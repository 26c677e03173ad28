"""Tracking under a hand-held camera: its time against the peer's, and its errors against single frames."""

import time
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

import partlift
from benchmarks import samples, speed
from benchmarks.detector import trained
from benchmarks.harness import Figures
from partlift.arrays import Array, Pixels
from partlift.data import video
from partlift.geometry import boxes
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, angle_between_deg
from partlift.render import scenes

_SIZE, _SECONDS, _SEED = (640, 480), 4, 11
Truth = list[tuple[Array, Array]]  # Each object's landmarks in pixels, and its rotation to the line of sight.


def _shake(seconds: float) -> Array:
    """The rotation of a camera in a hand that wanders and trembles."""
    turns = [[0.015, 0.03, 0.02], [0.002, 0.003, 0.002]] * np.sin(
        seconds * np.array([[2.3, 1.7, 3.1], [19, 23, 13]])
    )
    return cv2.Rodrigues(turns.sum(axis=0))[0]


def _filmed(path: Path, frames: Iterable[tuple[Pixels, Camera]], fps: int) -> Path:
    with video.writing(path) as writer:
        for index, (pixels, camera) in enumerate(frames):
            warp = camera.matrix @ _shake(index / fps) @ np.linalg.inv(camera.matrix)
            shaken = cv2.warpPerspective(pixels, warp, pixels.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
            writer.write(shaken, index / fps)
    return path


def _timed(model: partlift.Model, path: Path) -> tuple[list[list[partlift.Detection]], Figures]:
    """From the file to the results. A frame's time runs from one call of `progress` to the next."""
    model.tracker().update(np.zeros((*_SIZE[::-1], 3), np.uint8), 0)
    stamps = [time.perf_counter()]
    run = partlift.detect(model, path, progress=lambda *_: stamps.append(time.perf_counter()))
    found = [list(outcome.results) for outcome in run.outcomes()]
    return found, {
        "frame_ms": round(1000 * (time.perf_counter() - stamps[0]) / len(found), 1),
        "median_ms": round(1000 * np.median(np.diff(stamps)), 1),
        "p95_ms": round(1000 * np.percentile(np.diff(stamps), 95)),
        "objects_a_frame": round(np.mean([len(each) for each in found]), 2),
    }


def _errors(found: list[list[partlift.Detection]], truths: list[Truth], name: str) -> Figures:
    """An object counts as found where its landmarks are off by less than a fifth of its size."""
    errors = []
    for said, truth in zip(found, truths, strict=True):
        for points_px, view in truth if said else ():
            gaps = [np.linalg.norm(each.keypoints[:, :2] - points_px, axis=1).mean() for each in said]
            gap = 100 * min(gaps) / boxes.longer_side(boxes.around(points_px))
            errors += [(gap, angle_between_deg(said[np.argmin(gaps)].viewpoint.rotation, view))] * int(
                gap < 20
            )
    landmarks, viewpoint = np.median(errors, axis=0).round(2)
    return {
        f"{name}_found": round(100 * len(errors) / sum(map(len, truths)), 1),
        f"{name}_landmarks_percent": landmarks,
        f"{name}_viewpoint_median": viewpoint,
    }


def trucks(work: Path, count: int, fps: int) -> Figures:
    """They drive round a circle at 45 degrees a second. Errors are over every fifth frame, or every other."""
    model = partlift.load(trained(work, "trucks", samples.trucks(work, 80).source, "--effort", 0.3)[0])
    clip = list(scenes.clip(_SECONDS * fps, count, seed=_SEED, size=_SIZE, fps=fps))
    path = _filmed(work / "trucks.mp4", ((scene.pixels, scene.photo.camera) for scene in clip), fps)
    found, figures = _timed(model, path)
    step, truths = max(fps // 6, 2), []
    for index, scene in list(enumerate(clip))[::step]:
        turn = _shake(index / fps)
        poses = [(each, Pose(turn @ each.rotation, turn @ each.translation)) for each in scene.truth]
        truths.append([(e.intrinsics.project(p.apply(e.shape_3d)), p.sight_from_object) for e, p in poses])
    singles = [model.detect(frame.pixels) for frame in video.frames(path) if not frame.index % step]
    figures["tracks"] = len({each.track_id for frame in found for each in frame})
    return figures | _errors(found[::step], truths, "tracked") | _errors(singles, truths, "single")


def car(work: Path, size: tuple[int, int]) -> Figures:
    """A photo of a parked car, under the bundled model."""
    frame = samples.enlarged(samples.lone_cars()[0], size), Camera.centred(size[0], *size)
    return _timed(partlift.load("car"), _filmed(work / "car.mp4", [frame] * (30 * _SECONDS), 30))[1]


def run(work: Path) -> dict[str, Figures]:
    before = speed.peer(work)["photo_ms"]
    rows = {
        f"{count} truck(s), {fps} frames a second": trucks(work, count, fps)
        for count, fps in ((1, 30), (5, 30), (1, 10))
    }
    rows |= {f"a car, {w} x {h}": car(work, (w, h)) for w, h in (_SIZE, (1280, 720), (1920, 1080))}
    peer_ms = (before + speed.peer(work)["photo_ms"]) / 2
    rows = {name: {"times_peer": round(row["frame_ms"] / peer_ms, 2)} | row for name, row in rows.items()}
    return rows | {"peer": {"photo_ms": round(peer_ms, 1)}}
