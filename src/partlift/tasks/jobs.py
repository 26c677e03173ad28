"""The inputs of a run, as pieces of work that do not depend on each other."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from partlift.data import outputs
from partlift.data.dataset import Photo
from partlift.data.results.journal import Journal
from partlift.data.spool import Spool
from partlift.data.video import Video
from partlift.files import PathLike
from partlift.tasks.sequences import sequences

_FRAME_IDS = 10**7  # Among several inputs, each video's frames get their own stretch of `image_id`s.


@dataclass(frozen=True, slots=True)
class Job:
    """One input, the files that its drawing and its meshes go to, and a video's first `image_id`."""

    source: Photo | Video
    drawing: Path | None = None
    mesh: Path | None = None
    first_id: int = 0


Unit: TypeAlias = list[Job]  # One photo, one video, or the photos that are the frames of one video.


@dataclass(frozen=True)
class Jobs:
    """All of a run's jobs, in order. Photos from `first_loose_id` up have no id of their own."""

    sources: Spool[Photo | Video]
    first_loose_id: int
    draw: PathLike | None = None
    mesh: PathLike | None = None

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Job]:
        draw, mesh = self.draw, self.mesh
        names = outputs.output_paths(self.names()) if draw or mesh else itertools.repeat(Path(), len(self))
        for place, (source, name) in enumerate(zip(self.sources, names, strict=True), 1):
            suffix = ".jpg" if isinstance(source, Photo) else ".mp4"
            yield Job(
                source,
                Path(draw, name.with_suffix(suffix)) if draw else None,
                Path(mesh, name.with_suffix(".glb")) if mesh else None,
                _FRAME_IDS * place * (len(self) > 1),
            )

    def names(self) -> Iterator[str]:
        return (source.file_name for source in self.sources)

    def after(self, journal: Journal) -> Iterator[Job]:
        """Those that `journal` lacks. Should the inputs have changed, ids move up past its own."""
        is_there, photo_id, frame_id = journal.ticking(), journal.photo_id, journal.frame_id
        for job in self:
            source = job.source
            if is_there(source.file_name):
                continue
            if isinstance(source, Video):
                frame_id = max(job.first_id, (frame_id // _FRAME_IDS + 1) * _FRAME_IDS)
                yield replace(job, first_id=frame_id)
            elif isinstance(source.id, int) and source.id >= self.first_loose_id:
                photo_id = max(source.id, photo_id + 1)
                yield replace(job, source=replace(source, id=photo_id))
            else:
                yield job


def units(jobs: Iterable[Job], track: bool) -> Iterator[Unit]:
    """In the order of `jobs`, except that with `track` frames are in the order of their names."""
    for are_frames, grouped in itertools.groupby(jobs, lambda job: track and isinstance(job.source, Photo)):
        if are_frames:
            group = list(grouped)
            yield from ([group[i] for i in run] for run in sequences([job.source.path for job in group]))
        else:
            yield from ([job] for job in grouped)
