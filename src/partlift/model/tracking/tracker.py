"""The tracker of a video or a live camera."""

import itertools
import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from partlift.data import photos
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.model.description import describe
from partlift.model.tracking.flow import Flow
from partlift.model.tracking.identity import Trace, match
from partlift.model.tracking.track import Pooled, Track
from partlift.options import DetectOptions
from partlift.parts.alignment import Sighting
from partlift.parts.head import Head
from partlift.parts.look import Look
from partlift.shape.descent import LOG_FOCAL

if TYPE_CHECKING:
    from partlift.model.model import Model

_KEEPING_SCORE = 0.2  # A fainter sighting than may start a track is enough to carry one on.


class Tracker:
    """Made by `Model.tracker`. Each object keeps its `track_id`, and its shape settles as frames go by."""

    def __init__(self, model: "Model", settings: DetectOptions) -> None:
        self._model, self._settings = model, settings
        self._heads, self._sizes = model.heads(settings.category), model.sizes(settings)
        self._tracks: dict[Head, list[Track]] = {head: [] for head in self._heads}
        self._lenses: dict[Head, Pooled] = {}
        self._flow = Flow()
        self._numbers, self._frame, self._time = itertools.count(1), -1, -math.inf

    def update(self, frame: photos.Source, time: float) -> list[Detection]:
        """The objects in the next `frame`, which was taken at `time`, in seconds."""
        if not (math.isfinite(time) and time >= self._time):
            raise InputError(f"a frame at {time} s came after one at {self._time} s. Give frames in order.")
        picture, found = photos.load(frame), []
        with self._model.looking(picture, self._settings) as look:
            interval = time - self._time
            self._frame, self._time, self._flow = self._frame + 1, time, self._flow.advanced(look.pixels)
            for head in self._heads:
                for number, sighting in self._followed(look, head, interval):
                    if sighting.score >= self._settings.min_score:
                        each = describe(
                            head.category, head.shape, sighting, self._sizes.get(head.category.name, ())
                        )
                        found.append(replace(each, track_id=number, image_size=look.size))
        found.sort(key=lambda each: -each.score)
        return [replace(each, file_name=picture.name, frame=self._frame, time=time) for each in found]

    def _followed(self, look: Look, head: Head, interval: float) -> list[tuple[int, Sighting]]:
        time, least = self._time, self._settings.min_score
        for track in self._tracks[head]:
            track.trace = track.trace.carried(self._flow, look.pixels, interval)
        tracks = self._tracks[head] = [each for each in self._tracks[head] if each.is_alive(time, interval)]
        sightings = head.find(look, min(least, _KEEPING_SCORE) if tracks else least)
        traces = [Trace.of(sighting, look.pixels) for sighting in sightings]
        owners: dict[int, Track] = {}
        for sure in (True, False):  # Faint sightings get only the tracks that are left.
            waiting = [track for track in tracks if track not in owners.values()]
            chosen = [i for i, sighting in enumerate(sightings) if (sighting.score >= 0.5) == sure]
            expected = [track.trace for track in waiting]
            owners |= {chosen[j]: waiting[i] for i, j in match(expected, [traces[i] for i in chosen])}
        for index, sighting in enumerate(sightings):
            if index not in owners and sighting.score >= least:
                owners[index] = Track(next(self._numbers), head.shape, traces[index], time)
                tracks.append(owners[index])
        focal_px = self._focal_px(look, head, [sightings[index] for index in owners])
        return [
            (track.number, track.follow(sightings[i], traces[i], time, focal_px))
            for i, track in owners.items()
        ]

    def _focal_px(self, look: Look, head: Head, sightings: list[Sighting]) -> float | None:
        """Without a calibration, one focal length from all objects in all frames so far."""
        if look.camera or head.shape is None:
            return None
        views, log_side = head.shape.views, np.log(max(look.size))
        lens = self._lenses.setdefault(head, Pooled(np.array([views.log_focal]), views.log_focal_sigma))
        for fits in (sighting.alignment.fits for sighting in sightings if sighting.alignment):
            lens.add(
                fits.state[0, [LOG_FOCAL]] - log_side, fits.covariance[0, LOG_FOCAL, LOG_FOCAL, None, None]
            )
        return float(np.exp(lens.value[0] + log_side))
