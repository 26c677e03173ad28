"""Running a model over many photos and videos, where one bad file must not stop the rest."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from partlift.arrays import Pixels
from partlift.data import encoding, photos, video
from partlift.data.dataset import Label, Photo
from partlift.data.detection import Detection
from partlift.data.folders import series
from partlift.data.video import Video
from partlift.errors import InputError
from partlift.files import write_bytes
from partlift.model.cores import in_order
from partlift.model.model import Model
from partlift.options import DetectOptions

Naming: TypeAlias = Callable[[Pixels, list[Detection]], list[Detection]]
_PHOTOS_AT_ONCE = 2  # While one is decoded or fitted, the network has the other.
_FOLDER_RATE = 10.0  # Frames a second, assumed for a folder of frames.


@dataclass(frozen=True)
class Job:
    """One input, and the files that its drawing and its meshes go to."""

    source: Photo | Video
    drawing: Path | None = None
    mesh: Path | None = None


@dataclass(frozen=True)
class Batch:
    """`boxes` uses the photos' labelled boxes; `track` takes each folder's photos for a video's frames."""

    model: Model
    options: DetectOptions
    boxes: bool = False
    track: bool = False
    naming: Naming | None = None

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, list[Detection] | InputError]]:
        """Results in the order of `jobs`: once for a photo, and once for each frame of a video."""
        for (is_video, _), group in itertools.groupby(jobs, self._sequence):
            if is_video:
                for job in group:
                    yield from ((job, outcome) for outcome in self._video(job))
            elif self.track:
                yield from self._frames(group)
            else:
                yield from in_order(self._photo, group, min(_PHOTOS_AT_ONCE, self.model.runtime.cores))

    def _sequence(self, job: Job) -> tuple[bool, tuple[Path, str] | None]:
        path = job.source.path
        return isinstance(job.source, Video), (path.parent, series(path.name)) if self.track else None

    def _photo(
        self, job: Job, find: Callable[[photos.Picture], list[Detection]] | None = None
    ) -> tuple[Job, list[Detection] | InputError]:
        photo = job.source
        assert isinstance(photo, Photo)
        given = self._given(photo) if self.boxes else None
        try:
            picture = photos.load(photo)
            found = find(picture) if find else self.model.detect(picture, boxes=given, **vars(self.options))
        except InputError as error:
            return job, error
        found = self._finished(picture.pixels, [replace(each, image_id=photo.id) for each in found], job.mesh)
        if job.drawing:
            write_bytes(job.drawing, encoding.jpeg(self._drawn(picture.pixels, found)))
        return job, found

    def _given(self, photo: Photo) -> list[Label]:
        """With `--category`, the boxes of the model's other categories are passed over."""
        others = {each.name for each in self.model.categories} - set(self.options.category)
        return [label for label in photo.labels if not self.options.category or label.category not in others]

    def _frames(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, list[Detection] | InputError]]:
        tracker = self.model.tracker(**vars(self.options))
        for index, job in enumerate(jobs):

            def follow(picture: photos.Picture, index: int = index) -> list[Detection]:
                return [replace(each, frame=index) for each in tracker.update(picture, index / _FOLDER_RATE)]

            yield self._photo(job, follow)

    def _video(self, job: Job) -> Iterator[list[Detection] | InputError]:
        clip, tracker = job.source, self.model.tracker(**vars(self.options))
        assert isinstance(clip, Video)
        try:
            with ExitStack() as stack:
                writer = stack.enter_context(video.writing(job.drawing)) if job.drawing else None
                for frame in video.frames(clip):
                    found = tracker.update(photos.Picture(frame.pixels, name=clip.file_name), frame.time)
                    found = [replace(each, frame=frame.index, image_id=frame.index) for each in found]
                    mesh = job.mesh and job.mesh.with_suffix("") / f"{frame.index:06}.glb"
                    found = self._finished(frame.pixels, found, mesh)
                    if writer:
                        writer.write(self._drawn(frame.pixels, found), frame.time)
                    yield found
        except InputError as error:
            yield error

    def _finished(self, pixels: Pixels, found: list[Detection], mesh_file: Path | None) -> list[Detection]:
        if mesh_file:
            from partlift.render import mesh

            mesh.write(mesh_file, pixels, found, self.model.shapes)
        return self.naming(pixels, found) if self.naming else found

    def _drawn(self, pixels: Pixels, found: list[Detection]) -> Pixels:
        from partlift.render.drawing import draw

        return draw(pixels, found, self.model.categories)
