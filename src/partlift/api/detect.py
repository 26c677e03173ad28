"""Finding objects in many photos and videos."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from partlift.api.load import load, model_file
from partlift.data import inputs as input_files
from partlift.data import outputs, results
from partlift.data.dataset import Dataset, Photo
from partlift.data.detection import Detection
from partlift.data.video import Video
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite
from partlift.model.model import Model
from partlift.options import Device
from partlift.progress import Progress, silent
from partlift.tasks.batch import Batch, Job

logger = logging.getLogger(__name__)


class Run:
    """Detections, made as they are iterated over or saved.

    Attributes:
        failed: The message for each input so far that could not be used, by its name.
    """

    def __init__(self, batch: Batch, jobs: list[Job], read: Sequence[PathLike], progress: Progress) -> None:
        self._batch, self._jobs, self._read, self._progress = batch, jobs, read, progress
        self.failed: dict[str, str] = {}

    def __iter__(self) -> Iterator[Detection]:
        _ = self._batch.model.grids  # Missing weights are no photo's fault.
        self.failed.clear()
        yield from self._batch.run(self._jobs, self._report)
        if self.failed and all(job.source.file_name in self.failed for job in self._jobs):
            raise InputError(f"none of the {len(self._jobs)} inputs could be used, so nothing was written.")

    def _report(self, job: Job, outcome: float | InputError) -> None:
        if not isinstance(outcome, InputError):
            self._progress("detecting", (job.place + outcome) / len(self._jobs))
        elif len(self._jobs) == 1:
            raise outcome
        else:
            self.failed[job.source.file_name] = str(outcome)
            logger.error("%s", outcome)

    def save(self, output: PathLike | None, to: results.Format | None = None) -> None:
        """Write the results as JSON, CSV or KITTI labels, whole or not at all; or else to stdout."""
        results.write(
            self, output, to, photos=[job.source.file_name for job in self._jobs], inputs=self._read
        )


def detect(
    model: PathLike | Model,
    inputs: PathLike | Dataset | Iterable[PathLike | Dataset],
    *,
    boxes: bool = False,
    track: bool = False,
    draw: PathLike | None = None,
    mesh: PathLike | None = None,
    categorize: PathLike | None = None,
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
        progress: Called with the name of a stage and the share of it that is done.
        weights: A folder with the feature network's weights, for a machine with no network.
        threads: Use at most this many cores.
        device: What runs the feature network: `cpu` or `cuda`.
        options: Those of `DetectOptions`, such as `min_score`, `camera` and `size`.
    """
    if boxes and track:
        raise InputError("--track finds its own boxes. Leave out --boxes or --track.")
    opened, camera = load(model, weights=weights, threads=threads, device=device), options.get("camera")
    settings = opened.settings(**options)
    given = [inputs] if isinstance(inputs, str | os.PathLike | Dataset) else list(inputs)
    folders = [Path(each) for each in (draw, mesh) if each]
    for folder in folders:
        outputs.claim(folder, [Path(each) for each in given if not isinstance(each, Dataset)])
    listed = input_files.expand(given, labelled=boxes, skip=folders)
    sources = list(listed)
    jobs = _jobs(sources, draw, mesh)

    read = [*listed.label_files, *(source.path for source in sources)]
    read += [model_file(each) for each in (model, camera, categorize) if isinstance(each, str | os.PathLike)]
    refuse_overwrite([job.drawing for job in jobs if job.drawing], read)
    naming = None
    if categorize is not None:
        from partlift.api.categorize import load_categorizer

        naming = partial(
            load_categorizer(categorize, **vars(opened.runtime)).name, categories=opened.categories
        )
    return Run(Batch(opened, settings, boxes, track, naming), jobs, read, progress)


def _jobs(sources: list[Photo | Video], draw: PathLike | None, mesh: PathLike | None) -> list[Job]:
    if not draw and not mesh:
        return [Job(source, place) for place, source in enumerate(sources)]
    names = outputs.output_paths(source.file_name for source in sources)
    return [
        Job(
            source,
            place,
            Path(draw, name.with_suffix(".jpg" if isinstance(source, Photo) else ".mp4")) if draw else None,
            Path(mesh, name.with_suffix(".glb")) if mesh else None,
        )
        for place, (source, name) in enumerate(zip(sources, names, strict=True))
    ]
