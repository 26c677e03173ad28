"""The tracker of a video or a live camera: it searches key frames, and follows objects through the rest."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from partlift.arrays import Box
from partlift.data import photos
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.model.description import describe
from partlift.model.tracking import shots
from partlift.model.tracking.flow import Flow
from partlift.model.tracking.roster import Roster, is_small
from partlift.model.tracking.schedule import Schedule
from partlift.options import DetectOptions
from partlift.parts.look import Look

if TYPE_CHECKING:
    from partlift.model.model import Model

_FLOW_PX = 1280  # Larger frames are shrunk to this for the flow.


class Tracker:
    """Made by `Model.tracker`. Each object keeps its `track_id`, and its shape settles as frames go by."""

    def __init__(self, model: "Model", settings: DetectOptions) -> None:
        self._model, self._settings, self._sizes = model, settings, model.sizes(settings)
        self._numbers, self._frame, self._time = itertools.count(1), -1, -math.inf
        self._rosters, self._schedule = self._new_rosters(), Schedule()
        self._flow: Flow | None = None
        self._thumbnails: Flow | None = None
        self._size = (0, 0)
        self._shelved: tuple[Flow, list[Roster]] | None = None

    def update(self, frame: photos.Source, time: float) -> list[Detection]:
        """The objects in the next `frame`, which was taken at `time`, in seconds."""
        if not math.isfinite(time):
            raise InputError(f"a frame's time is {time}. Give a number of seconds, from any start.")
        if time < self._time:
            raise InputError(f"a frame at {time} s came after one at {self._time} s. Give frames in order.")
        picture, found = photos.load(frame), []
        with self._model.looking(picture, self._settings) as look:
            self._step(look, time)
            for roster in self._rosters:
                category, shape = roster.head.category, roster.head.shape
                for number, sighting in roster.shown(look.frame):
                    each = describe(category, shape, sighting, self._sizes.get(category.name, ()))
                    found.append(replace(each, track_id=number, image_size=look.size))
        found.sort(key=lambda each: -each.score)
        return [replace(each, file_name=picture.name, frame=self._frame, time=time) for each in found]

    def _step(self, look: Look, time: float) -> None:
        interval, self._frame, self._time = time - self._time, self._frame + 1, time
        flow = self._flow = Flow.onto(look.pixels, self._flow, _FLOW_PX)
        broken, self._size = self._changes_shot(flow) or look.size != self._size, look.size
        self._schedule.advance(1 / self._settings.fps if self._settings.fps else interval)
        for roster in self._rosters:
            roster.carry(look, None if broken else flow, time, interval)
        slipped = [box for roster in self._rosters for box in roster.slipped]
        wanted = any(roster.wants_a_look for roster in self._rosters)
        if broken or slipped or self._schedule.is_due(look, flow, self._moving(), wanted):
            small = any(is_small(box, look) for box in slipped)
            searched = replace(look, scales=self._schedule.scales(look, broken or small))
            for roster in self._rosters:
                roster.search(searched, flow, time, coarse=searched.scales != look.scales)
            self._schedule.searched(look, flow)

    def _changes_shot(self, flow: Flow) -> bool:
        """Tracks end at a cut. They come back if the next cut returns to their scene, as after a flash."""
        earlier = self._thumbnails
        self._thumbnails = Flow.onto(flow.after, earlier, shots.THUMBNAIL_PX)
        if earlier is None or not shots.is_cut(self._thumbnails):
            return False
        shelved, self._shelved = self._shelved, (earlier, self._rosters)
        if shelved and not shots.is_cut(Flow.onto(flow.after, shelved[0], shots.THUMBNAIL_PX)):
            self._rosters = shelved[1]
        else:
            self._rosters = self._new_rosters()
        return True

    def _new_rosters(self) -> list[Roster]:
        heads = self._model.heads(self._settings.category)
        return [Roster(head, self._settings.min_score, self._numbers) for head in heads]

    def _moving(self) -> Iterator[Box]:
        """Where the objects that the flow is moving are now, and where they were in the key frame."""
        for grip in (track.grip for roster in self._rosters for track in roster.tracks):
            yield from (grip.box, grip.key.box) if grip and grip.has_moved else ()
