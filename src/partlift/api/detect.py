"""Finding objects in many photos and videos."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from partlift.api.load import load, model_file
from partlift.api.run import Run
from partlift.data import inputs as input_files
from partlift.data import outputs
from partlift.data.dataset import Dataset
from partlift.data.spool import Spool
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite
from partlift.model.model import Model
from partlift.options import Device
from partlift.progress import Progress, silent
from partlift.tasks.batch import Batch
from partlift.tasks.jobs import Jobs


def detect(
    model: PathLike | Model,
    inputs: PathLike | Dataset | Iterable[PathLike | Dataset],
    *,
    boxes: bool = False,
    track: bool = False,
    draw: PathLike | None = None,
    mesh: PathLike | None = None,
    categorize: PathLike | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    weights: Path | None = None,
    threads: int | None = None,
    device: Device | None = None,
    **options: Any,
) -> Run:
    """Find objects in photos, folders, videos or a label file's photos. Iterate over the run or save it.

    Args:
        model: A model, its file, or a bundled model's name.
        inputs: One of those, or several.
        boxes: Give one result for each labelled box, with no search.
        track: Take a folder's photos for the frames of a video.
        draw: A folder for the inputs with their detections drawn on them.
        mesh: A folder for textured glTF and OBJ meshes.
        categorize: A model from `categorize train`, which names each detection's sub-category.
        cluster: Share the work out on Ray: `local`, or the address of a cluster that sees the same files.
        progress: Called with the name of a stage and the share of it that is done.
        weights: A folder with the feature network's weights, for a machine with no network.
        threads: Use at most this many cores.
        device: What runs the feature network: `cpu` or `cuda`.
        options: Those of `DetectOptions`, such as `min_score`, `camera` and `size`.
    """
    if boxes and track:
        raise InputError("--track finds its own boxes. Leave out --boxes or --track.")
    if options.get("fps") and not track:
        raise InputError("--fps is the rate of a folder of frames. Add --track, or leave it out.")
    if boxes and options.get("smallest"):
        raise InputError("--smallest widens the search, and --boxes has none. Leave out one of them.")
    opened, camera = load(model, weights=weights, threads=threads, device=device), options.get("camera")
    if mesh and not opened.shapes:
        raise InputError("--mesh needs a model with landmarks, and this one has none. Leave it out.")
    settings = opened.settings(**options)
    given = [inputs] if isinstance(inputs, str | os.PathLike | Dataset) else list(inputs)
    folders = [Path(each) for each in (draw, mesh) if each]
    for folder in folders:
        outputs.claim(folder, [Path(each) for each in given if not isinstance(each, Dataset)])
    listed = input_files.expand(given, labelled=boxes, skip=folders)
    jobs = Jobs(Spool(listed), listed.first_loose_id, draw, mesh)

    read = [*listed.label_files]
    read += [model_file(each) for each in (model, camera, categorize) if isinstance(each, str | os.PathLike)]
    naming = None
    if categorize is not None:
        from partlift.api.categorize import load_categorizer

        naming = partial(
            load_categorizer(categorize, **vars(opened.runtime)).name, categories=opened.categories
        )
    run = Run(Batch(opened, settings, boxes, track, naming), jobs, read, categorize, cluster, progress)
    if draw:
        refuse_overwrite((job.drawing for job in jobs if job.drawing), run.read())
    return run
