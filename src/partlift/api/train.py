"""Training a model."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from partlift.data import formats
from partlift.data.dataset import Dataset
from partlift.files import PathLike, refuse_overwrite, require_writable
from partlift.model.model import Model
from partlift.options import Device, RuntimeOptions, TrainOptions
from partlift.progress import Progress, silent
from partlift.training import trainer
from partlift.training.views import folders
from partlift.training.views import trainer as view_trainer

logger = logging.getLogger(__name__)


def train(
    data: PathLike | Dataset,
    output: PathLike | None = None,
    *,
    progress: Progress = silent,
    weights: Path | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    **options: Any,
) -> Model:
    """Learn the 3D shape and the look of the objects that `data` labels.

    Args:
        data: A label file or folder in any supported format. For the methods `linkage` and `morphing`, a
            folder CATEGORY/INSTANCE/photo, where the instance `walkaround` is in order.
        output: Where to save the model, if anywhere. It is checked before training starts.
        progress: Called with the name of a stage and the share of it that is done.
        weights: A folder with the feature network's weights, for a machine with no network.
        threads: Use at most this many cores.
        device: What runs the feature network: `cpu` or `cuda`.
        options: Those of `TrainOptions`, such as `preset`, `shape`, `category` and `seed`.
    """
    settings = TrainOptions(**options)
    runtime = RuntimeOptions(weights=weights, threads=threads, device=device)
    if settings.needs_landmarks:
        if not isinstance(data, Dataset) and any(Path(data).glob("*/walkaround*")):
            logger.info("%s has walk-arounds. To learn from those, add --method morphing or linkage.", data)
        dataset = formats.read(data)
        read, job = list(dataset.files()), partial(trainer.train, dataset)
    else:
        root = data.source if isinstance(data, Dataset) else data
        albums = folders.read(root, settings.category, settings.background)
        read, job = [path for album in albums for path in album.files()], partial(view_trainer.train, albums)
    if output is not None:
        named = [settings.shape, settings.shape_set, settings.unlabelled or ""]
        refuse_overwrite(output, [*read, *named, *Path(weights or "").glob("*.safetensors")])
        require_writable(output)
    model = job(settings, runtime, progress)
    if output is not None:
        model.save(output)
    return model
