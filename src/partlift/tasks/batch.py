"""Running a model over many photos and videos, where one bad file must not stop the rest."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2

from partlift.arrays import Pixels
from partlift.data import encoding, photos, video
from partlift.data.dataset import Label, Photo
from partlift.data.detection import Detection
from partlift.data.results.lines import Outcome
from partlift.data.video import Video
from partlift.errors import InputError
from partlift.files import write_bytes
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.options import DetectOptions
from partlift.tasks.jobs import Job, Unit
from partlift.tasks.overlap import ahead, prefetched
from partlift.tasks.settling import settled

Naming: TypeAlias = Callable[[Pixels, list[Detection]], list[Detection]]
Advance: TypeAlias = Callable[[float], None]  # Told how many inputs have been done since it was last told.
_FOLDER_RATE = 10.0  # Frames a second, assumed for a folder of frames.
_MOST_LANES = 8  # Photos at once. More would wait for the interpreter, and each holds a decoded photo.
_FEWEST_A_LANE = 4  # With fewer photos, the cores that idle at the end cost more than lanes gain.
_FRAMES_AHEAD = 4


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

    def run(self, units: Iterable[Unit], count: int, advance: Advance) -> Iterator[Outcome]:
        """The outcomes of `units` in order, on this machine. They hold `count` inputs in all."""
        lanes = min(self.model.runtime.cores, _MOST_LANES)
        # A time budget is for a photo that has the machine to itself.
        abreast = lanes > 1 and count >= _FEWEST_A_LANE * lanes and not self.options.budget_ms
        lane = self.on_one_core()
        for are_stills, group in itertools.groupby(units, self.is_still):
            if are_stills and abreast:
                yield from lane._abreast((job for (job,) in group), lanes, advance)
            else:
                for unit in group:
                    yield from self.outcomes(unit, advance)

    def is_still(self, unit: Unit) -> bool:
        return isinstance(unit[0].source, Photo) and not self.track

    def on_one_core(self) -> "Batch":
        return replace(self, model=Model(self.model.stored, replace(self.model.runtime, threads=1)))

    def outcomes(self, unit: Unit, advance: Advance = lambda _: None) -> Iterator[Outcome]:
        _ = self.model.grids  # Missing weights are no photo's fault.
        if self.is_still(unit):
            yield self._photo(unit[0])
            advance(1)
        else:
            yield from settled(
                (self._video if isinstance(unit[0].source, Video) else self._frames)(unit, advance)
            )

    def _abreast(self, jobs: Iterable[Job], lanes: int, advance: Advance) -> Iterator[Outcome]:
        """A photo to each core, since decoding and the heads cannot use more than one."""
        threads = cv2.getNumThreads()
        try:
            _ = self.model.grids
            with workers(lanes) as pool:
                for future in ahead((pool.submit(self._photo, job) for job in jobs), lambda: 4 * lanes):
                    yield future.result()
                    advance(1)
        finally:
            cv2.setNumThreads(threads)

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
            return Outcome(photo.file_name, photo.id, error=str(error))
        found = self._finished(picture.pixels, [replace(each, image_id=photo.id) for each in found], job.mesh)
        if job.drawing:
            write_bytes(job.drawing, encoding.jpeg(self._drawn(picture.pixels, found)))
        return Outcome(photo.file_name, photo.id, found)

    def _given(self, photo: Photo) -> list[Label] | None:
        """With `--category`, the boxes of the model's other categories are passed over."""
        chosen = self.options.category
        others = {each.name for each in self.model.categories if chosen and each.name not in chosen}
        return [label for label in photo.labels if label.category not in others] if self.boxes else None

    def _frames(self, jobs: Unit, advance: Advance) -> Iterator[Outcome]:
        tracker, rate = self.model.tracker(**vars(self.options)), self.options.fps or _FOLDER_RATE

        def follow(index: int, picture: photos.Picture) -> list[Detection]:
            return [replace(each, frame=index) for each in tracker.update(picture, index / rate)]

        for index, job in enumerate(jobs):
            yield replace(self._photo(job, partial(follow, index)), frame=index, time=index / rate)
            advance(1)

    def _video(self, unit: Unit, advance: Advance) -> Iterator[Outcome]:
        (job,), tracker = unit, self.model.tracker(**vars(self.options) | {"fps": None})
        clip, count, claimed = job.source, 0, 1
        assert isinstance(clip, Video)
        frames = video.frames(clip)
        try:
            claimed = video.frame_count(clip) or 1
            with video.writing(job.drawing) if job.drawing else nullcontext() as writer:
                for frame in prefetched(frames, _FRAMES_AHEAD) if self.model.runtime.cores > 1 else frames:
                    image_id, count = job.first_id + frame.index, frame.index + 1
                    found = tracker.update(photos.Picture(frame.pixels, name=clip.file_name), frame.time)
                    found = [replace(each, image_id=image_id) for each in found]
                    mesh = job.mesh and job.mesh.with_suffix("") / f"{frame.index:06}.glb"
                    found = self._finished(frame.pixels, found, mesh)
                    if writer:
                        writer.write(self._drawn(frame.pixels, found), frame.time)
                    advance((count <= claimed) / claimed)
                    yield Outcome(clip.file_name, image_id, found, frame=frame.index, time=frame.time)
        except InputError as error:
            yield Outcome(clip.file_name, None, error=str(error))
        advance(max(1 - count / claimed, 0))

    def _finished(self, pixels: Pixels, found: list[Detection], mesh_file: Path | None) -> list[Detection]:
        if mesh_file:
            from partlift.render import mesh

            mesh.write(mesh_file, pixels, found, self.model.shapes)
        return self.naming(pixels, found) if self.naming else found

    def _drawn(self, pixels: Pixels, found: list[Detection]) -> Pixels:
        from partlift.render.drawing import draw

        return draw(pixels, found, self.model.categories, ground=self.model.stored.detector == "trees")
