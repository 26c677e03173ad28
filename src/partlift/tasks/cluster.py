"""A batch on a Ray cluster. Workers only compute: this process alone writes results, so each comes once."""

import itertools
import logging
import os
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from partlift.data.results.lines import Outcome
from partlift.errors import InputError
from partlift.tasks.batch import Advance, Batch
from partlift.tasks.connection import connected
from partlift.tasks.jobs import Unit
from partlift.tasks.overlap import ahead

logger = logging.getLogger(__name__)

_MOST_PHOTOS = 16  # In one task. More spread its cost wider, and more are done again when a worker dies.
_TASKS_A_CORE = 4  # Under way at once: the slack for a slow task, and the demand that an autoscaler sees.
_RETRIES = 3
_GPU_SHARE = 0.25  # One worker cannot keep a GPU busy, because the heads run on its core.
_CENSUS_SECONDS = 10.0


def run(address: str, batch: Batch, units: Iterable[Unit], count: int, advance: Advance) -> Iterator[Outcome]:
    """As `Batch.run`, on the cluster at `address` or, for `local`, on one that lives as long as the run."""
    runtime = batch.model.runtime
    with connected(address, runtime.cores) as ray:
        if runtime.device == "cuda" and not ray.cluster_resources().get("GPU"):
            raise InputError(f"--device cuda: the cluster {address} has no GPU. Leave the option out.")
        dispatcher = _Dispatcher(ray, batch)
        size = max(1, min(_MOST_PHOTOS, count // (_TASKS_A_CORE * dispatcher.cores())))
        started = ((parcel, dispatcher.start(parcel)) for parcel in _parcels(batch, units, size))
        for parcel, task in ahead(started, lambda: _TASKS_A_CORE * dispatcher.cores()):
            yield from dispatcher.outcomes(parcel, task)
            advance(sum(map(len, parcel)))


def _parcels(batch: Batch, units: Iterable[Unit], size: int) -> Iterator[list[Unit]]:
    """Photos by the `size`, and each video alone."""
    for are_stills, group in itertools.groupby(units, batch.is_still):
        while parcel := list(itertools.islice(group, size if are_stills else 1)):
            yield parcel


class _Dispatcher:
    def __init__(self, ray: Any, batch: Batch) -> None:
        self._ray, self._census = ray, (-1.0, 1)
        # Inside a list, Ray hands over the reference and does not unpack the model for every task.
        self._batch = [ray.put(batch.on_one_core())]
        gpus = _GPU_SHARE if batch.model.runtime.device == "cuda" else 0
        # By default a worker that has used a GPU is ended after each task.
        self._task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=_RETRIES, max_calls=0)(_work)

    def cores(self) -> int:
        """Asked anew now and then, since a cluster may grow."""
        if (period := time.monotonic() // _CENSUS_SECONDS) != self._census[0]:
            self._census = period, max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
        return self._census[1]

    def start(self, parcel: list[Unit]) -> Any:
        return self._task.remote(self._batch, parcel, os.fspath(Path.cwd()))

    def outcomes(self, parcel: list[Unit], task: Any) -> Iterator[Outcome]:
        """Ray runs a task again when its worker dies. Where that keeps happening, one input is to blame."""
        errors = self._ray.exceptions
        try:
            outcomes, remarks = self._ray.get(task)
        except errors.RayTaskError as error:
            raise error.cause from error
        except (errors.WorkerCrashedError, errors.OutOfMemoryError, errors.NodeDiedError):
            if len(parcel) == 1:
                yield from _fatal(parcel[0])
            else:
                for unit, alone in [(unit, self.start([unit])) for unit in parcel]:
                    yield from self.outcomes([unit], alone)
        except errors.RayError as error:
            raise InputError(f"the cluster was lost ({error}). A .jsonl can be resumed.") from error
        else:
            for level, message in remarks:
                logger.log(level, "%s", message)
            yield from outcomes


def _fatal(unit: Unit) -> Iterator[Outcome]:
    for source in (job.source for job in unit):
        why = f"{source.file_name}: every worker that tried it died, as when memory runs out. Try it alone."
        yield Outcome(source.file_name, getattr(source, "id", None), error=why)


@lru_cache(maxsize=1)
def _fetched(reference: Any) -> Batch:
    """A worker opens the network once, and keeps it from task to task."""
    import ray

    return ray.get(reference)


def _work(batch: list[Any], parcel: list[Unit], folder: str) -> tuple[list[Outcome], list[tuple[int, str]]]:
    """In a worker: the outcomes, and the remarks that the user would have seen."""
    paths = (path for unit in parcel for job in unit for path in (job.source.path, job.drawing, job.mesh))
    if Path(folder).is_dir():
        os.chdir(folder)
    elif any(path and not path.is_absolute() for path in paths):
        raise InputError(f"a worker cannot see {folder}. Give full paths to storage that all machines share.")
    remarks, library = BufferingHandler(capacity=10_000), logging.getLogger("partlift")
    library.addHandler(remarks)
    try:
        outcomes = [outcome for unit in parcel for outcome in _fetched(batch[0]).outcomes(unit)]
    finally:
        library.removeHandler(remarks)
    return outcomes, [(record.levelno, record.getMessage()) for record in remarks.buffer]
