"""Training a model."""

from pathlib import Path
from typing import Any

from partlift.data import formats
from partlift.data.dataset import Dataset
from partlift.files import PathLike, refuse_overwrite, require_writable
from partlift.model.model import Model
from partlift.options import Device, RuntimeOptions, TrainOptions
from partlift.progress import Progress, silent
from partlift.training import trainer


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
        data: A label file or folder in any supported format.
        output: Where to save the model, if anywhere. It is checked before training starts.
        progress: Called with the name of a stage and the share of it that is done.
        weights: A folder with the feature network's weights, for a machine with no network.
        threads: Use at most this many cores.
        device: What runs the feature network: `cpu` or `cuda`.
        options: Those of `TrainOptions`, such as `preset`, `shape`, `category` and `seed`.
    """
    settings, dataset = TrainOptions(**options), formats.read(data)
    if output is not None:
        refuse_overwrite(
            output,
            [
                *dataset.files(),
                settings.shape,
                settings.shape_set,
                settings.unlabelled or "",
                *Path(weights or "").glob("*.safetensors"),
            ],
        )
        require_writable(output)
    model = trainer.train(
        dataset, settings, RuntimeOptions(weights=weights, threads=threads, device=device), progress
    )
    if output is not None:
        model.save(output)
    return model
