"""`partlift.evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from partlift import files
from partlift.api.load import load, model_file
from partlift.data import calibration, formats
from partlift.data.dataset import Dataset
from partlift.errors import InputError
from partlift.model.model import Model
from partlift.options import WITHOUT_LABELS, Device, as_names
from partlift.progress import Progress, silent
from partlift.tasks import evaluation, view_evaluation
from partlift.tasks.evaluation import Evaluation
from partlift.tasks.view_evaluation import ViewEvaluation


def evaluate(
    model: Model | files.PathLike,
    data: Dataset | files.PathLike,
    *,
    report: files.PathLike | None = None,
    category: str | Sequence[str] = (),
    camera: calibration.CameraLike | None = None,
    size: Any = (),
    min_side: float | None = None,
    weights: Path | None = None,
    threads: int | None = None,
    device: Device | None = None,
    progress: Progress = silent,
) -> Evaluation | ViewEvaluation:
    """Score a model on labelled photos. The result's `figures` are what `evaluate --json` prints.

    Args:
        model: A `Model`, its file, or the name of a bundled one.
        data: Labels that the model was not trained on. For a model without landmarks, also a folder
            CATEGORY/photo, or a CSV file with the columns `file`, `category` and `azimuth`.
        report: An HTML file to write, with the errors broken down and the worst photos drawn.
        category: Score only these categories.
        camera: As for `Model.detect`.
        size: As for `Model.detect`. It makes positions comparable with the labels' `translation`.
        min_side: Objects under this many pixels are not scored. By default 48, or 0 if all are smaller.
        weights: As for `partlift.load`.
        threads: As for `partlift.load`.
        device: As for `partlift.load`.
        progress: Told how far the work is.
    """
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: the report is a web page. Give it a name that ends in .html.")
    name = None if isinstance(model, Model) else model_file(model)
    loaded = load(model, weights=weights, threads=threads, device=device)
    if loaded.stored.detector in WITHOUT_LABELS and view_evaluation.is_for(data):
        boxed = {"report": report, "camera": camera, "size": size or None, "min-side": min_side}
        if given := [option for option, value in boxed.items() if value is not None]:
            raise InputError(f"--{given[0]} needs labels with boxes. Leave it out, or give a label file.")
        return view_evaluation.evaluate(loaded, Path(str(data)), as_names(category), progress)
    dataset = formats.read(data)
    if report is not None:
        files.refuse_overwrite(
            report, [dataset.source, name or "", *(photo.path for photo in dataset.photos)]
        )
        files.require_writable(report)
    names = as_names(category)
    lens = None if camera is None else calibration.load(camera)
    result = evaluation.evaluate(loaded, dataset, names, min_side, progress, camera=lens, size=size)
    if report is not None:
        from partlift.tasks.report import page

        progress("Writing the report", 0)
        files.write_bytes(report, page.render(result, loaded, name.name if name else "Model").encode())
    return result
