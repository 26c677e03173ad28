"""Running a model over many photos and videos, where one bad file must not stop the rest."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from partlift.arrays import Pixels
from partlift.data import encoding, photos, video
from partlift.data.dataset import Label, Photo
from partlift.data.detection import Detection
from partlift.data.video import Video
from partlift.errors import InputError
from partlift.files import write_bytes
from partlift.model.model import Model
from partlift.options import DetectOptions
from partlift.tasks.sequences import sequences
from partlift.tasks.settling import settled

Naming: TypeAlias = Callable[[Pixels, list[Detection]], list[Detection]]
_FOLDER_RATE = 10.0  # Frames a second, assumed for a folder of frames.
_FRAME_IDS = 10**7  # Among several inputs, each video's frames get their own stretch of `image_id`s.


@dataclass(frozen=True)
class Job:
    """One input, its place among them from 0, and the files that its drawing and its meshes go to."""

    source: Photo | Video
    place: int
    drawing: Path | None = None
    mesh: Path | None = None


Report: TypeAlias = Callable[[Job, float | InputError], None]  # The share that is done, or why it failed.
Outcome: TypeAlias = tuple[Job, list[Detection] | InputError]


def _reported(outcomes: Iterable[Outcome], report: Report) -> Iterator[Detection]:
    for job, outcome in outcomes:
        report(job, outcome if isinstance(outcome, InputError) else 1.0)
        yield from [] if isinstance(outcome, InputError) else outcome


@dataclass(frozen=True)
class Batch:
    """What to do with each input.

    Attributes:
        model: The detector.
        options: Its settings.
        boxes: Use the photos' labelled boxes.
        track: Take a folder's photos for a video's frames.
        naming: Adds sub-categories.
    """

    model: Model
    options: DetectOptions
    boxes: bool = False
    track: bool = False
    naming: Naming | None = None

    def run(self, jobs: Sequence[Job], report: Report) -> Iterator[Detection]:
        """Results in the order of `jobs`, except that frames are in the order of their names."""
        for are_videos, grouped in itertools.groupby(jobs, lambda job: isinstance(job.source, Video)):
            group = list(grouped)
            if are_videos:
                for job in group:
                    yield from settled(
                        self._video(job, _FRAME_IDS * (job.place + 1) * (len(jobs) > 1), report)
                    )
            elif self.track:
                for indices in sequences([job.source.path for job in group]):
                    yield from settled(_reported(self._frames(group[i] for i in indices), report))
            else:
                yield from _reported(map(self._photo, group), report)

    def _photo(self, job: Job, find: Callable[[photos.Picture], list[Detection]] | None = None) -> Outcome:
        photo = job.source
        assert isinstance(photo, Photo)
        try:
            picture = photos.load(photo)
            found = (
                find(picture)
                if find
                else self.model.detect(picture, boxes=self._given(photo), **vars(self.options))
            )
        except InputError as error:
            return job, error
        found = self._finished(picture.pixels, [replace(each, image_id=photo.id) for each in found], job.mesh)
        if job.drawing:
            write_bytes(job.drawing, encoding.jpeg(self._drawn(picture.pixels, found)))
        return job, found

    def _given(self, photo: Photo) -> list[Label] | None:
        """With `--category`, the boxes of the model's other categories are passed over."""
        chosen = self.options.category
        others = {each.name for each in self.model.categories if chosen and each.name not in chosen}
        return [label for label in photo.labels if label.category not in others] if self.boxes else None

    def _frames(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        tracker = self.model.tracker(**vars(self.options))

        def follow(index: int, picture: photos.Picture) -> list[Detection]:
            return [replace(each, frame=index) for each in tracker.update(picture, index / _FOLDER_RATE)]

        return (self._photo(job, partial(follow, index)) for index, job in enumerate(jobs))

    def _video(self, job: Job, first_id: int, report: Report) -> Iterator[Detection]:
        clip, tracker = job.source, self.model.tracker(**vars(self.options))
        assert isinstance(clip, Video)
        try:
            claimed = video.frame_count(clip) or 1
            with video.writing(job.drawing) if job.drawing else nullcontext() as writer:
                for frame in video.frames(clip):
                    found = tracker.update(photos.Picture(frame.pixels, name=clip.file_name), frame.time)
                    found = [replace(each, image_id=first_id + frame.index) for each in found]
                    mesh = job.mesh and job.mesh.with_suffix("") / f"{frame.index:06}.glb"
                    found = self._finished(frame.pixels, found, mesh)
                    if writer:
                        writer.write(self._drawn(frame.pixels, found), frame.time)
                    report(job, min((frame.index + 1) / claimed, 1.0))
                    yield from found
        except InputError as error:
            report(job, error)

    def _finished(self, pixels: Pixels, found: list[Detection], mesh_file: Path | None) -> list[Detection]:
        if mesh_file:
            from partlift.render import mesh

            mesh.write(mesh_file, pixels, found, self.model.shapes)
        return self.naming(pixels, found) if self.naming else found

    def _drawn(self, pixels: Pixels, found: list[Detection]) -> Pixels:
        from partlift.render.drawing import draw

        return draw(pixels, found, self.model.categories)
