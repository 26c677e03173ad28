"""Finding objects in many photos and videos."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from partlift.api.load import load, model_file
from partlift.data import calibration, outputs, results
from partlift.data import inputs as input_files
from partlift.data.dataset import Dataset, Photo
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite
from partlift.model.model import Model
from partlift.options import DetectOptions
from partlift.progress import Progress, silent
from partlift.tasks.batch import Batch, Job

logger = logging.getLogger(__name__)


@dataclass
class Run:
    """Detections, made as they are iterated over or saved. `failed` gathers the inputs that could not be read."""

    _batch: Batch
    _jobs: list[Job]
    _read: list[PathLike]
    _progress: Progress
    failed: dict[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Detection]:
        _ = self._batch.model.grids  # Missing weights are no photo's fault.
        place, succeeded = {id(job): index for index, job in enumerate(self._jobs)}, False
        self.failed.clear()
        for job, outcome in self._batch.run(self._jobs):
            self._progress("detecting", (place[id(job)] + 1) / len(self._jobs))
            if not isinstance(outcome, InputError):
                succeeded = True
                yield from outcome
            elif len(self._jobs) == 1:
                raise outcome
            else:
                self.failed[job.source.file_name] = str(outcome)
                logger.error("%s", outcome)
        if self.failed and not succeeded:
            raise InputError(f"none of the {len(self._jobs)} inputs could be used, so nothing was written.")

    def save(self, output: PathLike | None, to: results.Format | None = None) -> None:
        """Write the results as JSON, CSV or KITTI labels, whole or not at all; with no `output`, to stdout."""
        if output is not None:
            refuse_overwrite(output, self._read)
        results.write(self, output, to, photos=[job.source.file_name for job in self._jobs])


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
    **options: Any,
) -> Run:
    """Find objects in photos, folders, videos or the photos of label files. Iterate over the result, or save it.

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
        options: Those of `DetectOptions`, such as `min_score`, `camera` and `size`.
    """
    if boxes and track:
        raise InputError("--track finds its own boxes. Leave out --boxes or --track.")
    opened, camera = load(model, weights=weights, threads=threads), options.get("camera")
    settings = DetectOptions(**options | {"camera": None if camera is None else calibration.load(camera)})
    (
        opened.heads(settings.category),
        opened.sizes(settings),
    )  # A wrong name is an error now, not for each photo.
    given = [inputs] if isinstance(inputs, str | os.PathLike | Dataset) else list(inputs)
    sources = list(input_files.expand(given, labelled=boxes, skip=[each for each in (draw, mesh) if each]))

    read = [source.path for source in sources]
    read += [each.source if isinstance(each, Dataset) else Path(each) for each in given]
    read += [model_file(each) for each in (model, camera, categorize) if isinstance(each, str | os.PathLike)]
    names = outputs.output_paths((source.file_name for source in sources), ".jpg") if draw or mesh else []
    jobs = (
        [Job(source) for source in sources]
        if not names
        else [
            Job(
                source,
                Path(draw, name if isinstance(source, Photo) else name.with_suffix(".mp4")) if draw else None,
                Path(mesh, name.with_suffix(".glb")) if mesh else None,
            )
            for source, name in zip(sources, names, strict=True)
        ]
    )
    refuse_overwrite([job.drawing for job in jobs if job.drawing], read)
    return Run(Batch(opened, settings, boxes, track), jobs, list(read), progress)
