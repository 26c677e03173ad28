"""Every rendered shape at every place and level of a pyramid; Hejrati (2015), section 3.5."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import cv2
import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.compiling import kernel
from partlift.detectors.linear.rendering import Rendered
from partlift.detectors.linear.weights import Weights
from partlift.learning.svm import Vector
from partlift.parts import lookup
from partlift.parts.levels import Level
from partlift.parts.readings import Readings
from partlift.probability import log_softmax

_PEAK = np.ones((5, 5), np.uint8)
_SLACK = 2  # Cells by which a part may settle from its rendered place.
_STEPS = np.indices((2 * _SLACK + 1,) * 2).reshape(2, -1).T - _SLACK
_PART_SIGMA = 0.8  # Cells: how far a true part lies from the rendered one.
_PART_TEMPERATURE = 0.02  # The response that makes one cell e times as likely as another.


@dataclass(frozen=True, eq=False)
class Hits:
    """N placed shapes: their `scores`, `shapes` and `levels` (N,), and their middles' `cells` (N, 2)."""

    scores: Array
    shapes: Array
    levels: Array
    cells: Array

    @classmethod
    def joined(cls, several: Sequence["Hits"]) -> "Hits":
        return cls(*(np.concatenate([getattr(each, f.name) for each in several]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> "Hits":
        return Hits(*(getattr(self, field.name)[index] for field in fields(self)))


@kernel(fastmath=True)
def _fill(
    table: Array,
    channels: Array,
    responses: Array,
    sources: Array,
    floors: Array,
    rows: Array,
    columns: Array,
) -> None:
    """Copy these `rows` and `columns` of each channel's source to the table, raised to its floor."""
    for channel in channels:
        floor, source = floors[channel], np.uint64(sources[channel])
        for y in range(len(rows)):
            for x in range(len(columns)):
                table[np.uint64(channel), y, x] = max(responses[source, rows[y], columns[x]], floor)


def _rescaled(levels: Sequence[Level], level: int, scale: float, cells: Array) -> tuple[int, Array]:
    """The level and the cells at which a part of that `scale` is read, which lies at `cells` of `level`."""
    wanted = levels[level].window.cells_per_px[0] / scale
    own = min(
        range(len(levels)), key=lambda each: abs(math.log(levels[each].window.cells_per_px[0] / wanted))
    )
    return own, cells if own == level else levels[own].cells_of(levels[level].points_of(cells))


def patches(levels: Sequence[Level], level: int, scales: Array, cells: Array) -> Array:
    """What the templates (P, D) of one shape see, whose parts are at `cells` (P, 2) of `level`."""
    seen = np.empty((len(cells), levels[level].side ** 2 * levels[level].features.shape[-1]), np.float32)
    for scale in set(scales.tolist()):
        own, at = _rescaled(levels, level, scale, cells[scales == scale])
        seen[scales == scale] = levels[own].patches(at)
    return seen


class Index:
    """What a set of shapes looks up, in any photo. A channel of a table is one template at one scale."""

    def __init__(self, weights: Weights, shapes: Rendered) -> None:
        self.weights, self.shapes, self.biases = weights, shapes, weights.biases(shapes.mixtures)
        read = ~weights.mixtures.blank[shapes.mixtures]
        pairs, inverse = np.unique(shapes.mixtures[read] + 1j * shapes.scales[read], return_inverse=True)
        mixtures, self.scales = pairs.real.astype(int), pairs.imag
        used, self.sources = np.unique(mixtures, return_inverse=True)
        self.templates, self.floors = weights.templates[used], weights.occluded[mixtures]
        self.reach = np.abs(shapes.cells).max(axis=(0, 1)) + _SLACK
        self._places = np.zeros((*read.shape, 3))
        self._places[..., :2], self._places[read, 2] = shapes.cells + self.reach, inverse
        self.counts, self.order = read.sum(axis=1), np.argsort(~read, axis=1, kind="stable")
        self._places = np.take_along_axis(self._places, self.order[..., None], axis=1)

    def offsets(self, table: Array, shapes: Any) -> Array:
        """(V, P) where in a flattened table the parts of shapes on its first cell are, in `order`."""
        places = self._places[shapes]
        strides = 1, table.shape[2], table.shape[1] * table.shape[2]
        return (places.reshape(-1, 3) @ strides).astype(np.uint64).reshape(places.shape[:-1])


class Search:
    """`levels` are coarse to fine. A level's responses and its table are made when they are first needed."""

    def __init__(self, levels: Sequence[Level], index: Index) -> None:
        self.levels, self.index, self.shapes, self.weights = levels, index, index.shapes, index.weights
        self._responses: dict[int, Array] = {}
        self._tables: dict[int, Array] = {}
        self._best: dict[int, tuple[Array, Array]] = {}

    def table(self, level: int) -> Array:
        """The channels (C, rows, columns) on this level's cells, and on a rim as wide as any part reaches."""
        if level not in self._tables:
            index, margin = self.index, self.levels[0].side // 2 + 1
            columns, rows = self.levels[level].window.cells + 2 * index.reach
            table = np.empty((len(index.scales), rows, columns), np.float32)
            steps = np.arange(max(rows, columns))[:, None] - index.reach
            for scale in set(index.scales.tolist()):
                own, at = _rescaled(self.levels, level, scale, steps)
                if own not in self._responses:
                    self._responses[own] = self.levels[own].responses(index.templates, margin)
                responses, channels = self._responses[own], np.flatnonzero(index.scales == scale)
                x, y = np.clip(at + margin, 0, np.array(responses.shape[:0:-1]) - 1).T.astype(np.uint32, "C")
                _fill(table, channels, responses, index.sources, index.floors, y[:rows], x[:columns])
            self._tables[level] = table
        return self._tables[level]

    def sweep(self, level: int, batch: slice) -> None:
        """Try a batch of the shapes on every cell of a level."""
        index, table, (columns, rows) = self.index, self.table(level), self.levels[level].window.cells
        if level not in self._best:
            places = (rows - 1) * table.shape[2] + columns
            self._best[level] = np.full(places, -1e30, np.float32), np.zeros(places, np.int32)
        own = index.offsets(table, batch), index.counts[batch], index.biases[batch]
        lookup.sweep(table.ravel(), *own, batch.start, *self._best[level])

    def hits(self, threshold: float, most: int, below_peak: float = np.inf) -> Hits:
        """Each cell's best shape so far, if it is over `threshold` and near its peak: the `most` best."""
        found = []
        for level, (best, which) in self._best.items():
            (columns, rows), width = self.levels[level].window.cells, self._tables[level].shape[2]
            scores = np.resize(best, (rows, width))[:, :columns].copy()
            y, x = np.nonzero(scores > np.maximum(cv2.dilate(scores, _PEAK) - below_peak, threshold))
            found.append(
                Hits(scores[y, x], which[y * width + x], np.full(len(x), level), np.column_stack([x, y]))
            )
        joined = Hits.joined(found)
        return joined[np.argsort(-joined.scores, kind="stable")[:most]]

    def scored(self, level: int, shapes: Array, cells: Array) -> Hits:
        """Each of `shapes` (V,) on the cells of the level that are nearest to its own `cells` (V, S, 2)."""
        table, cells = self.table(level), np.clip(cells, 0, np.subtract(self.levels[level].window.cells, 1))
        places = (cells[..., 1] * table.shape[2] + cells[..., 0]).astype(np.uint64)
        scores = lookup.scores_at(
            table.ravel(), self.index.offsets(table, shapes), self.index.counts[shapes], places
        )
        scores += self.index.biases[shapes, None]
        repeated = np.repeat(shapes, cells.shape[1])
        return Hits(scores.ravel(), repeated, np.full(scores.size, level), cells.reshape(-1, 2))

    def _to_px(self, hits: Hits, points: Points2D) -> Points2D:
        """The pixels of `points` (N, M, 2), in cells from where each hit is centred."""
        origins = np.array([level.points_of(np.zeros(2)) for level in self.levels])[hits.levels]
        scales = np.array([level.window.cells_per_px for level in self.levels])[hits.levels]
        return origins[:, None] + (hits.cells[:, None] + points) / scales[:, None]

    def points_px(self, hits: Hits) -> Points2D:
        return self._to_px(hits, self.shapes.points[hits.shapes])

    def boxes(self, hits: Hits) -> Box:
        own = self.shapes.boxes[hits.shapes]
        low, high = self._to_px(hits, np.stack([own[:, :2], own[:, :2] + own[:, 2:]], axis=1)).swapaxes(0, 1)
        return np.hstack([low, high - low])

    def readings(self, hits: Hits) -> Readings:
        """Each part that shows settles between its rendered place and its template's nearby peak."""
        mixtures, points = self.shapes.mixtures[hits.shapes], self.shapes.points[hits.shapes]
        nearby = np.zeros((len(_STEPS), *mixtures.shape), np.float32)
        for level in set(hits.levels.tolist()):
            own, table = np.flatnonzero(hits.levels == level), self.table(level)
            places = (hits.cells[own, None] + _STEPS[:, None, None]) @ (1, table.shape[2])
            places = places + self.index.offsets(table, hits.shapes[own]).astype(int)
            nearby[:, own[:, None], self.index.order[hits.shapes[own]]] = table.ravel()[places]
        seen = ~self.weights.mixtures.hidden[mixtures] & (
            nearby[len(_STEPS) // 2] > self.weights.occluded[mixtures]
        )
        moves = ((np.rint(points) - points)[seen].T + _STEPS[..., None]).astype(np.float32)
        logits = nearby[:, seen] / _PART_TEMPERATURE - (moves**2).sum(axis=1) / (2 * _PART_SIGMA**2)
        points[seen] += (np.exp(log_softmax(logits, 0))[:, None] * moves).sum(axis=0).T
        return Readings(hits.scores, self.boxes(hits), self._to_px(hits, points), seen)

    def vector(self, hit: Hits) -> Vector:
        """The feature vector of one hit, whose product with the weights is its score."""
        mixtures, cells = self.shapes.mixtures[hit.shapes], hit.cells + self.shapes.cells[hit.shapes]
        seen = patches(self.levels, int(hit.levels), self.shapes.scales[hit.shapes], cells)
        return self.weights.vector(mixtures, seen, self.weights.faint(mixtures, seen))
