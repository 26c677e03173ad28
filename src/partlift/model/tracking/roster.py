"""The tracks of one category in one shot."""

from collections.abc import Iterator

import numpy as np

from partlift.arrays import Box
from partlift.geometry import boxes
from partlift.model.tracking.flow import Flow
from partlift.model.tracking.identity import Trace, match
from partlift.model.tracking.track import Pooled, Track
from partlift.parts.alignment import Sighting
from partlift.parts.head import Head
from partlift.parts.look import Look
from partlift.parts.scales import SMALLEST_CELLS
from partlift.shape.descent import LOG_FOCAL

_KEEPING_SCORE = 0.2  # A fainter sighting than may start a track is enough to carry one on.
_SURE_SCORE = 0.5


def is_small(box: Box, look: Look) -> bool:
    """Whether a search of the coarsest level alone may miss it."""
    return bool(boxes.longer_side(box) * look.scales.levels(*look.size)[0] < 2 * SMALLEST_CELLS)


class Roster:
    """`slipped` are the boxes of the objects that were plain in the last frame, and that the flow lost."""

    def __init__(self, head: Head, min_score: float, numbers: Iterator[int]) -> None:
        self.head, self._min_score, self._numbers = head, min_score, numbers
        self.tracks: list[Track] = []
        self.slipped: list[Box] = []
        self._lens: Pooled | None = None

    @property
    def wants_a_look(self) -> bool:
        return any(track.grip is None or track.grip.is_stale for track in self.tracks)

    def shown(self, frame: Box) -> Iterator[tuple[int, Sighting]]:
        """The number and the sighting of each object that is to be reported in this frame."""
        for track in self.tracks:
            sighting = track.sighting(frame) if track.score >= self._min_score else None
            if sighting and boxes.area(sighting.box):
                yield track.number, sighting

    def carry(self, look: Look, flow: Flow | None, time: float, interval: float) -> None:
        """Into the next frame, by the flow if there is one."""
        plain = [track for track in self.tracks if track.is_shown and track.score >= _SURE_SCORE]
        for track in self.tracks:
            track.carry(flow, look.pixels, time)
        self.tracks = [track for track in self.tracks if track.is_alive(time, interval)]
        lost = (track for track in plain if track in self.tracks and not track.is_trusted)
        self.slipped = [track.trace.box * np.tile(look.size, 2) for track in lost]

    def search(self, look: Look, flow: Flow, time: float, coarse: bool) -> None:
        """A key frame. Where the search is `coarse`, small objects that it misses are looked at singly."""
        least = min(self._min_score, _KEEPING_SCORE) if self.tracks else self._min_score
        sightings = self.head.find(look, least)
        traces = [Trace.of(sighting, look.pixels) for sighting in sightings]
        owners: dict[int, Track] = {}
        for sure in (True, False):  # Faint sightings get only the tracks that are left.
            waiting = [track for track in self.tracks if track not in owners.values()]
            chosen = [i for i, sighting in enumerate(sightings) if (sighting.score >= _SURE_SCORE) == sure]
            expected = [track.trace for track in waiting]
            owners |= {chosen[j]: waiting[i] for i, j in match(expected, [traces[i] for i in chosen])}
        for track in [track for track in self.tracks if track not in owners.values()]:
            carried = track.sighting(look.frame) if coarse else None
            if carried and boxes.area(carried.box) and is_small(carried.box, look):
                sighting = self.head.align(look, carried.box)
                if sighting.score >= least:
                    owners[len(sightings)] = track
                    sightings.append(sighting)
                    traces.append(Trace.of(sighting, look.pixels))
                    continue
            track.miss()
        for index, sighting in enumerate(sightings):
            if index not in owners and sighting.score >= self._min_score:
                owners[index] = Track(next(self._numbers), self.head.shape, traces[index], time)
                self.tracks.append(owners[index])
        focal_px = self._focal_px(look, [sightings[index] for index in owners])
        for index, track in owners.items():
            track.follow(sightings[index], traces[index], time, focal_px)
            track.take_hold(flow)

    def _focal_px(self, look: Look, sightings: list[Sighting]) -> float | None:
        """Without a calibration, one focal length from all objects in all key frames so far."""
        if look.camera or self.head.shape is None:
            return None
        views, log_side = self.head.shape.views, np.log(max(look.size))
        lens = self._lens = self._lens or Pooled(np.array([views.log_focal]), views.log_focal_sigma)
        for fits in (sighting.alignment.fits for sighting in sightings if sighting.alignment):
            lens.add(
                fits.state[0, [LOG_FOCAL]] - log_side, fits.covariance[0, LOG_FOCAL, LOG_FOCAL, None, None]
            )
        return float(np.exp(lens.value[0] + log_side))
