"""`partlift.train_categorizer`, `partlift.load_categorizer` and `partlift.categorize`."""

import contextlib
from pathlib import Path
from typing import Any

from partlift import files
from partlift.api.load import load, model_file
from partlift.data import formats, results
from partlift.data.dataset import Dataset
from partlift.data.selection import select
from partlift.errors import InputError
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.options import Device, RuntimeOptions
from partlift.progress import Progress, silent
from partlift.tasks.categorization import lessons, prediction
from partlift.tasks.categorization.categorizer import Categorizer
from partlift.tasks.categorization.options import CategorizeOptions
from partlift.tasks.categorization.study import Study


def train_categorizer(
    data: Dataset | files.PathLike,
    output: files.PathLike | None = None,
    *,
    detector: Model | files.PathLike | None = None,
    weights: Path | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    progress: Progress = silent,
    **options: Any,
) -> Categorizer:
    """Learn to tell the categories of `data` apart, whatever their pose.

    Args:
        data: Labels whose categories are kinds of one object, with the same landmarks.
        output: The file to write, if any.
        detector: A model, or another categorizer's file, to take landmarks from in place of training one.
        weights: As for `partlift.load`.
        threads: As for `partlift.load`.
        device: As for `partlift.load`.
        progress: Told how far the work is.
        options: The others of `categorize train`, such as `pose`, `classifier` and `features`.
    """
    settings = CategorizeOptions(**options)
    runtime = RuntimeOptions(weights=weights, threads=threads, device=device)
    dataset = select(formats.read(data), settings.category)
    sources: list[files.PathLike] = [*dataset.files(), settings.shape or ""]
    if detector is not None and not isinstance(detector, Model):
        sources.append(model_file(detector))
        detector = _detector_in(model_file(detector), runtime)
    if output is not None:
        files.refuse_overwrite(output, sources)
        files.require_writable(output)
    with workers(runtime.cores) as pool:
        prepared = lessons.prepare(dataset, settings, detector, pool.map, progress)
        categorizer = Categorizer(Study(prepared, settings, runtime, pool.map, progress).best(), runtime)
    if output is not None:
        categorizer.save(output)
    return categorizer


def load_categorizer(
    path: files.PathLike, *, weights: Path | None = None, threads: int | None = None, device: Device = "cpu"
) -> Categorizer:
    """Read what `categorize train` wrote."""
    return Categorizer.load(path, RuntimeOptions(weights=weights, threads=threads, device=device))


def categorize(
    model: Categorizer | files.PathLike,
    data: Dataset | files.PathLike,
    output: files.PathLike | None = None,
    *,
    true_landmarks: bool = False,
    weights: Path | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    progress: Progress = silent,
) -> prediction.Predictions:
    """Name the object in each box of `data`.

    Args:
        model: A categorizer, or its file.
        data: Labels with boxes. Their categories are not read.
        output: The result file to write, if any.
        true_landmarks: Take landmarks from the labels, and not from the detector.
        weights: As for `partlift.load`.
        threads: As for `partlift.load`.
        device: As for `partlift.load`.
        progress: Told how far the work is.
    """
    dataset = formats.read(data)
    sources: list[files.PathLike] = [*dataset.files()]
    if not isinstance(model, Categorizer):
        sources.append(model)
        model = load_categorizer(model, weights=weights, threads=threads, device=device)
    if output is not None:
        files.refuse_overwrite(output, sources)
        files.require_writable(output)
    predictions = prediction.predict(model, dataset, true_landmarks, progress)
    if output is not None:
        results.write(predictions.results, output)
    return predictions


def _detector_in(path: Path, runtime: RuntimeOptions) -> Model:
    """The file's model, or the detector inside it if it is a categorizer."""
    with contextlib.suppress(InputError):  # Opening it as a model then says what is wrong with it.
        if stored := Categorizer.load(path).stored.detector:
            return Model(stored, runtime)
    return load(path, **vars(runtime))
