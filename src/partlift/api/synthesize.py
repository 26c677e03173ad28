"""A photographed object from another viewpoint."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from partlift import files
from partlift.api.load import load, model_file
from partlift.arrays import Pixels
from partlift.data import calibration, encoding, photos, video
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.geometry.pose import Viewpoint, camera_from_sight
from partlift.model.model import Model
from partlift.options import DEFAULT_SCORE, DetectOptions, Device
from partlift.progress import Progress, silent, steps
from partlift.render import views
from partlift.render.unfolding import unfolded

logger = logging.getLogger(__name__)

_TURNTABLE_PX = {".gif": 640} | dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv", ".webm"), 1280)  # At most.
_TURNTABLE_FRAMES = 90
_DEFAULT_TURN_DEG = 25.0
_Render: TypeAlias = Callable[[Viewpoint, tuple[int, int] | None], Pixels]  # At a size, or at the photo's.


def synthesize(
    model: Model | files.PathLike,
    photo: photos.Source,
    output: files.PathLike | None = None,
    *,
    azimuth: float | None = None,
    elevation: float | None = None,
    unfold: bool = False,
    camera: calibration.CameraLike | None = None,
    category: str | Sequence[str] = (),
    min_score: float = DEFAULT_SCORE,
    weights: Path | None = None,
    threads: int | None = None,
    device: Device | None = None,
    progress: Progress = silent,
) -> Pixels:
    """Find the most prominent object in a photo, and return the photo with it seen from another viewpoint.

    An `output` named as a picture gets that; a GIF or a video gets a full turn that starts there.
    An angle that is not given stays as photographed; a picture with neither turns the object a little.
    With `unfold` the picture is of a cuboid's visible faces, laid flat.
    """
    suffix = "" if output is None else Path(output).suffix.lower()
    _check(output, suffix, azimuth, elevation, unfold)
    if output is not None:
        given = (
            None if isinstance(model, Model) else model_file(model),
            getattr(photo, "path", photo),
            camera,
        )
        files.refuse_overwrite(output, [path for path in given if isinstance(path, str | os.PathLike)])
        files.require_writable(output)
    picture = photos.load(photo)
    model = load(model, weights=weights, threads=threads, device=device)
    settings = model.settings(camera=camera, category=category, min_score=min_score)
    settings = replace(settings, category=_renderable(model, settings.category, unfold))
    found = _most_prominent(model, picture, settings)
    seen = found.viewpoint
    assert seen is not None
    logger.info("Found %s at azimuth %.0f, elevation %.0f.", found.category, seen.azimuth, seen.elevation)

    if azimuth is None and elevation is None and suffix not in _TURNTABLE_PX:
        # Towards the nearest three-quarter view, which shows most of what the photo holds.
        azimuth = seen.azimuth + math.copysign(_DEFAULT_TURN_DEG, 45 - seen.azimuth % 90)
    viewpoint = Viewpoint(
        seen.azimuth if azimuth is None else azimuth,
        seen.elevation if elevation is None else elevation,
        seen.tilt,
    )
    if found.category in model.shapes:
        cutout = views.cut_out(picture.pixels, found, model.shapes[found.category], context=math.inf)
        render = _by_shape(cutout)
    else:
        render = _by_morphing(model, picture, found, viewpoint)
    result = unfolded(cutout.faces()) if unfold else render(viewpoint, None)
    if output is not None and suffix in _TURNTABLE_PX:
        _write_turntable(render, picture.pixels, viewpoint, output, progress)
    elif output is not None:
        encoding.save(result, output)
    return result


def _check(
    output: files.PathLike | None, suffix: str, azimuth: float | None, elevation: float | None, unfold: bool
) -> None:
    suffixes = encoding.PICTURE_SUFFIXES if unfold else (*encoding.PICTURE_SUFFIXES, *_TURNTABLE_PX)
    if output is not None and suffix not in suffixes:
        raise InputError(f"{output}: the output's name must end in one of {', '.join(suffixes)}.")
    if unfold and (azimuth, elevation) != (None, None):
        raise InputError("--unfold lays the faces flat, so it takes no --azimuth or --elevation.")
    if not math.isfinite(azimuth or 0):
        raise InputError(f"--azimuth is {azimuth}. Give degrees: 0 faces the front, and 90 the left side.")
    if not -90 <= (elevation or 0) <= 90:
        raise InputError(f"--elevation is {elevation:g}. Give degrees from -90 (below) to 90 (above).")


def _renderable(model: Model, names: Sequence[str], unfold: bool) -> list[str]:
    """The chosen categories that have the shape that the job needs."""
    chosen = [head.category.name for head in model.heads(names)]
    if model.stored.detector == "morphing" and not unfold:
        return chosen
    if model.stored.detector == "linkage":
        raise InputError("a linkage model cannot make new views. Train one with --method morphing.")
    usable = [
        name
        for name in chosen
        if name in model.shapes and (model.shapes[name].kind == "cuboid" or not unfold)
    ]
    if not usable and unfold:
        raise InputError(
            f'"{chosen[0]}" has no flat faces to unfold. Use a model trained with --shape cuboid.'
        )
    if not usable:
        raise InputError(
            f'"{chosen[0]}" was trained on boxes alone, and has no 3D shape. Label its landmarks.'
        )
    return usable


def _most_prominent(model: Model, picture: photos.Picture, settings: DetectOptions) -> Detection:
    detections = model.detect(picture, **vars(settings))
    if not detections:
        raise InputError(
            f"{picture.name or 'the photo'}: no {' or '.join(settings.category)} was found with a score of "
            f"{settings.min_score:g} or more. Try a lower --min-score, or a photo of the whole object."
        )
    return max(detections, key=lambda found: found.score * math.sqrt(boxes.area(found.bbox)))


def _by_shape(cutout: views.Cutout) -> _Render:
    def render(viewpoint: Viewpoint, size: tuple[int, int] | None) -> Pixels:
        rotation = camera_from_sight(cutout.found.translation) @ viewpoint.rotation
        return cutout.view(views.turned(cutout.found, rotation), size=size).pixels

    return render


def _by_morphing(model: Model, picture: photos.Picture, found: Detection, first: Viewpoint) -> _Render:
    from partlift.detectors.morphing.head import Head
    from partlift.detectors.morphing.novel_views import OWN_PIXELS_DEG, Morph

    with model.looking(picture, model.settings()) as look:
        morph = Morph(cast(Head, model.heads([found.category])[0]), look, found.bbox)
    if morph.turn_deg(np.array([first.azimuth, first.elevation])) > OWN_PIXELS_DEG:
        logger.info("The photo does not show that side, so the walk-around's object stands in, recoloured.")
    return lambda viewpoint, size: morph.view(np.array([viewpoint.azimuth, viewpoint.elevation]), size)


def _write_turntable(
    render: _Render, photo: Pixels, start: Viewpoint, output: files.PathLike, progress: Progress
) -> None:
    zoom = min(_TURNTABLE_PX[Path(output).suffix.lower()] / max(photo.shape[:2]), 1)
    width, height = (max(round(side * zoom), 1) for side in photo.shape[1::-1])
    with video.writing(output, rate=20) as writer:
        for frame in steps(range(_TURNTABLE_FRAMES), "Rendering the turntable", progress):
            viewpoint = replace(start, azimuth=start.azimuth + 360 * frame / _TURNTABLE_FRAMES)
            writer.write(render(viewpoint, (width, height)))
