"""The image-based renderer against an independent rendering, and the speed of everything that draws."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from partlift.render import mesh, scenes, views
from partlift.render.drawing import draw
from tests.render import cuboids


def milliseconds(job: Callable[[], object], runs: int = 15) -> float:
    """The median processor time, after one run that fills the caches."""
    job()
    times = []
    for _ in range(runs):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return round(1000 * median(times), 2)


def run(work: Path) -> dict[str, dict[str, float]]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        return _fidelity() | _speed()
    finally:
        cv2.setNumThreads(threads)


def _fidelity() -> dict[str, dict[str, float]]:
    rows = {}
    for name, textures in (("printed", cuboids.printed), ("photographic", cuboids.photographic)):
        decibels = [cuboids.psnr_after_turn(seed, textures) for seed in range(100, 140)]
        rows[f"{name} cuboids, turned 20 degrees"] = {
            "psnr_mean": round(float(np.mean(decibels)), 1),
            "psnr_least": round(min(decibels), 1),
        }
    return rows


def _speed() -> dict[str, dict[str, float]]:
    box, textures = cuboids.detection(35, 25), cuboids.printed(0)
    scene = next(scenes.stills(1, seed=3, size=(640, 480)))
    truck, shape = scene.truth[0], cuboids.shape_of(scene.truth[0].shape_3d, "learned", scenes.TRUCK.mirror)
    peer = milliseconds(lambda: cuboids.render(box, textures, zoom=1))
    rows = {}
    for name, pixels, found, model in (
        ("cuboid", cuboids.render(box, textures), box, cuboids.SHAPE),
        ("learned shape", scene.pixels, truck, shape),
    ):
        rows[f"256 px view, {name}"] = figures = _view_costs(pixels, found, model)
        figures["times_warp_per_face"] = round(figures["view_ms"] / peer, 1)
    rows["rendered scene, 320 x 240"] = {
        "ms": round(milliseconds(lambda: list(scenes.stills(10)), 3) / 10, 1)
    }
    for size in ((640, 480), (4000, 3000)):
        still = next(scenes.stills(1, seed=3, size=size))
        rows[f"one object, {size[0]} x {size[1]}"] = {
            "draw_ms": milliseconds(lambda s=still: draw(s.pixels, s.truth, [scenes.TRUCK]), 3),
            "mesh_ms": milliseconds(lambda s=still: mesh.glb(s.pixels, s.truth, {"truck": shape}), 1),
        }
    return rows


def _view_costs(pixels: np.ndarray, found: views.Detection, shape: views.ShapeModel) -> dict[str, float]:
    cutout, side = views.cut_out(pixels, found, shape), 1.2 * found.bbox[2:].max()
    window = np.array([*(found.bbox[:2] + found.bbox[2:] / 2 - side / 2), side, side])
    target = views.turned(found, found.rotation @ cv2.Rodrigues(np.radians([0, 0, 20.0]))[0])
    return {
        "view_ms": milliseconds(lambda: cutout.view(target, window, (256, 256), "kept")),
        "cut_out_ms": milliseconds(lambda: views.cut_out(pixels, found, shape), 3),
    }
