"""The whole job on rendered scenes, which needs no data of the user's."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np

from partlift import features
from partlift.api.evaluate import evaluate
from partlift.api.train import train
from partlift.data import encoding
from partlift.errors import InputError
from partlift.features.weights import UnreachableWeightsError
from partlift.files import PathLike, write_bytes
from partlift.options import FeatureName, RuntimeOptions
from partlift.progress import Progress, silent
from partlift.render import scenes
from partlift.render.drawing import draw

logger = logging.getLogger(__name__)

_TRAINING_SCENES, _TEST_SCENES = 80, 24
_SHEET = (2, 3)  # Rows and columns of the picture.
_SHEET_SCENE_PX = (560, 420)
_EFFORT: dict[FeatureName, float] = {"dinov2": 0.3, "hog": 0.8}  # HOG costs nothing, and needs more practice.
_MARK = ".partlift-demo"


def demo(
    output: PathLike = "partlift-demo", *, progress: Progress = silent, **runtime: Any
) -> dict[str, float]:
    """Render labelled scenes into the folder `output`, train on some, and return the scores on the others.

    It also writes the model, `demo.jpg` and `scores.json` there. `runtime` is as for `partlift.load`.
    """
    folder = Path(output)
    made = ("train", "test", "truck.partlift", "demo.jpg", "scores.json")
    if not (folder / _MARK).exists() and (taken := [name for name in made if (folder / name).exists()]):
        raise InputError(
            f"{folder / taken[0]} would be overwritten. Give the demo a folder of its own with -o."
        )
    write_bytes(folder / _MARK, b"")
    name: FeatureName = "dinov2"
    try:
        features.load(name, RuntimeOptions(**runtime))
    except UnreachableWeightsError:
        name = "hog"
        logger.warning("DINOv2 could not be fetched, so the demo uses HOG features, which make more errors.")

    progress("rendering scenes", 0)
    taught = scenes.write(scenes.stills(_TRAINING_SCENES, seed=1), folder / "train", truth=False)
    unseen = scenes.write(scenes.stills(_TEST_SCENES, seed=2), folder / "test")
    model = train(
        taught, folder / "truck.partlift", features=name, effort=_EFFORT[name], progress=progress, **runtime
    )
    figures = evaluate(model, unseen, progress=progress).figures
    write_bytes(folder / "scores.json", json.dumps({"features": name, **figures}, indent=2).encode())

    shown = scenes.stills(_SHEET[0] * _SHEET[1], seed=3, size=_SHEET_SCENE_PX)
    drawn = np.array([draw(scene.pixels, model.detect(scene.pixels), model.categories) for scene in shown])
    sheet = np.vstack([np.concatenate(row, axis=1) for row in np.split(drawn, _SHEET[0])])
    write_bytes(folder / "demo.jpg", encoding.jpeg(sheet))
    return figures
