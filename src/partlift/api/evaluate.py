"""`partlift.evaluate`."""

from collections.abc import Sequence
from pathlib import Path

from partlift import files
from partlift.api.load import load, model_file
from partlift.data import calibration, formats
from partlift.data.dataset import Dataset
from partlift.errors import InputError
from partlift.model.model import Model
from partlift.options import WITHOUT_LABELS, Device
from partlift.progress import Progress, silent
from partlift.shape.sizes import SizeLike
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
    size: SizeLike = None,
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
    settings = loaded.settings(category=category, camera=camera, size=size)
    if loaded.stored.detector in WITHOUT_LABELS and view_evaluation.is_for(data):
        if report is not None or min_side is not None:
            given = "--min-side" if report is None else "--report"
            raise InputError(f"{given} needs labels with boxes. Leave it out, or give a label file.")
        return view_evaluation.evaluate(loaded, Path(str(data)), settings.category, progress)
    dataset = formats.read(data)
    if report is not None:
        files.refuse_overwrite(report, [name or "", *dataset.files()])
        files.require_writable(report)
    result = evaluation.evaluate(loaded, dataset, settings, min_side, progress)
    if report is not None:
        from partlift.tasks.report import page

        progress("Writing the report", 0)
        files.write_bytes(report, page.render(result, loaded, name.name if name else "Model").encode())
    return result
