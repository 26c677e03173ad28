"""What `partlift.detect` returns: a run, which does its work as it is iterated over or saved."""

import dataclasses
import hashlib
import itertools
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from partlift import store
from partlift.data import results
from partlift.data.detection import Detection
from partlift.data.results import lines
from partlift.data.results.lines import Outcome
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite
from partlift.progress import Progress
from partlift.tasks.batch import Batch
from partlift.tasks.jobs import Job, Jobs, units

logger = logging.getLogger(__name__)
_FINGERPRINT_DIGITS = 8


@dataclasses.dataclass(eq=False, repr=False)
class Run:
    """Detections, made as they are iterated over or saved.

    Attributes:
        failed: The message for each input so far that could not be used, by its name.
    """

    _batch: Batch
    _jobs: Jobs
    _also_read: Sequence[PathLike]
    _categorizer: PathLike | None
    _cluster: str | None
    _progress: Progress
    failed: dict[str, str] = dataclasses.field(default_factory=dict)

    def __iter__(self) -> Iterator[Detection]:
        return (found for outcome in self.outcomes() for found in outcome.results)

    def outcomes(self) -> Iterator[Outcome]:
        """For each photo or frame, even one with no object: its `file_name`, `results` and any `error`."""
        self.failed.clear()
        yield from self._outcomes(self._jobs, done=0)

    def save(
        self, output: PathLike | None, to: results.Format | None = None, *, resume: bool = False
    ) -> None:
        """Write the results to `output`, or else to stdout.

        JSON, CSV and KITTI labels are written whole or not at all. JSON Lines are written as they come, and
        with `resume` only the inputs that the file lacks are done.
        """
        streaming = results.format_for(output, to) == "jsonl"
        if resume and not (streaming and output):
            raise InputError("--resume goes on from a JSON Lines file. Name it with -o FILE.jsonl.")
        if not streaming:
            results.write(self, output, to, photos=self._jobs.names(), inputs=self.read())
        elif output is None:
            for outcome in self.outcomes():
                print(lines.line(outcome), end="", file=sys.stdout, flush=True)
        else:
            refuse_overwrite(output, self.read())
            self._append(output, resume)

    def read(self) -> Iterator[PathLike]:
        """Every file that the run reads."""
        return itertools.chain(self._also_read, (source.path for source in self._jobs.sources))

    def _append(self, output: PathLike, resume: bool) -> None:
        from partlift.data.results import journal

        with journal.opened(output, self._fingerprint(), resume) as so_far:
            done = sum(map(so_far.ticking(), self._jobs.names())) if len(so_far) else 0
            if len(so_far) and not done:
                raise InputError(
                    f"{output} holds none of these inputs. Resume it with the same inputs and from the same "
                    "folder, or choose another output."
                )
            if done:
                failures = f" ({len(so_far.failed)} failed)" if so_far.failed else ""
                logger.info("%s holds %d of the %d inputs%s.", output, done, len(self._jobs), failures)
            so_far.trim()
            self.failed = dict(so_far.failed)
            for outcome in self._outcomes(self._jobs.after(so_far) if done else self._jobs, done):
                so_far.add(outcome)

    def _outcomes(self, jobs: Iterable[Job], done: float) -> Iterator[Outcome]:
        total = len(self._jobs)
        left = total - int(done)

        def advance(inputs: float) -> None:
            nonlocal done
            done += inputs
            self._progress("detecting", min(round(done / total, 9), 1.0))

        if self._cluster and left:
            from partlift.tasks import cluster

            outcomes = cluster.run(self._cluster, self._batch, units(jobs, self._batch.track), left, advance)
        else:
            outcomes = self._batch.run(units(jobs, self._batch.track), left, advance)
        for outcome in outcomes:
            if outcome.error is not None:
                if total == 1:
                    raise InputError(outcome.error)
                self.failed[str(outcome.file_name)] = outcome.error
                logger.error("%s", outcome.error)
            yield outcome
        if self.failed and all(name in self.failed for name in self._jobs.names()):
            raise InputError(f"none of the {total} inputs could be used.")

    def _fingerprint(self) -> str:
        """Of the model, and of the options. Those at their default are left out."""
        batch, options = self._batch, self._batch.options
        chosen = {
            field.name: getattr(options, field.name)
            for field in dataclasses.fields(options)
            if getattr(options, field.name) != field.default
        }
        chosen |= {"size": batch.model.sizes(options), "boxes": batch.boxes, "track": batch.track}
        if self._categorizer:
            chosen["categorizer"] = hashlib.sha256(Path(self._categorizer).read_bytes()).hexdigest()
        return "-".join(store.checksum(each)[:_FINGERPRINT_DIGITS] for each in (batch.model.stored, chosen))
