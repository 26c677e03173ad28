"""Scoring rendered shapes by looking their parts up in cached responses; Hejrati (2015), eq. 3.14.

Every inner loop runs over neighbours in memory, with a length that is not known in advance. Only then does
the compiler use vector instructions.
"""

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.compiling import kernel

SHIFTS = 8  # Tried each way round a shape's given place, a cell apart.
_RUN = 512  # The places that are scored at once. What their parts read stays in the processor's cache.


@kernel()
def _strips(responses: Array, beyond: Array) -> Array:
    """(P, lefts, rows * SHIFTS) with a rim, in which every square of shifts is one run."""
    parts, rows, columns = responses.shape
    strips = np.empty((parts, columns + SHIFTS + 1, (rows + 2 * SHIFTS) * SHIFTS), np.float32)
    line = np.empty(columns + 2 * SHIFTS, np.float32)
    for part in range(parts):
        strips[part].fill(beyond[part])
        line.fill(beyond[part])
        for row in range(rows):
            for column in range(columns):
                line[SHIFTS + column] = responses[part, row, column]
            for left in range(strips.shape[1]):
                source, target = line[left:], strips[part, left, (SHIFTS + row) * SHIFTS :]
                for shift in range(SHIFTS):
                    target[shift] = source[shift]
    return strips


@kernel(fastmath=True)
def _best_shifts(strips: Array, points: Points2D, total: Array, scores: Array, best: Array) -> None:
    last_left, last_top = strips.shape[1] - 1, strips.shape[2] // SHIFTS - SHIFTS
    for shape in range(len(points)):
        total.fill(0)
        for part in range(len(strips)):
            left = np.uint64(min(max(points[shape, part, 0] + SHIFTS // 2, 0), last_left))
            first = np.uint64(int(min(max(points[shape, part, 1] + SHIFTS // 2, 0), last_top)) * SHIFTS)
            for i in range(np.uint64(len(total))):
                total[i] += strips[part, left, first + i]
        top, at = total[0], 0
        for i in range(len(total)):
            if total[i] > top:
                top, at = total[i], i
        scores[shape], best[shape] = top, at


def look_up(responses: Array, beyond: Array, points: Points2D) -> tuple[Array, Points2D]:
    """Each shape's best score (T,), and the shift (T, 2) that gives it.

    Args:
        responses: (P, rows, columns) each part's score in each cell.
        beyond: (P,) its score anywhere outside them.
        points: (T, P, 2) the rendered shapes, in cells.
    """
    responses, beyond, points = (np.ascontiguousarray(x, np.float32) for x in (responses, beyond, points))
    scores, best = np.empty(len(points), np.float32), np.empty(len(points), np.int64)
    _best_shifts(_strips(responses, beyond), points, np.empty(SHIFTS**2, np.float32), scores, best)
    return scores, (np.column_stack(np.divmod(best, SHIFTS)[::-1]) - SHIFTS // 2).astype(np.float32)


@kernel(fastmath=True)
def sweep(
    table: Array, offsets: Array, counts: Array, biases: Array, first: int, best: Array, which: Array
) -> None:
    """Score every shape at every place, and keep each place's best; eq. 3.12.

    Args:
        table: The responses, flattened. At place i, shape t scores `biases[t] + table[offsets[t] + i].sum()`.
        offsets: (T, P) unsigned.
        counts: (T,) how many of each shape's offsets are used.
        biases: (T,) float32.
        first: The number of the first of these shapes.
        best: (places,) raised to the best score.
        which: (places,) set to the number of the shape that raised it.
    """
    total = np.empty(_RUN, np.float32)
    for start in range(0, len(best), _RUN):
        own, numbers, shifted = best[start : start + _RUN], which[start : start + _RUN], table[start:]
        count = np.uint64(len(own))
        for shape in range(len(offsets)):
            total.fill(biases[shape])
            parts = counts[shape]
            for part in range(0, parts - 3, 4):  # Four at a time, or storing the sum would take longest.
                a, b = offsets[shape, part], offsets[shape, part + 1]
                c, d = offsets[shape, part + 2], offsets[shape, part + 3]
                for i in range(count):
                    total[i] += shifted[a + i] + shifted[b + i] + shifted[c + i] + shifted[d + i]
            for a in offsets[shape, parts - parts % 4 : parts]:
                for i in range(count):
                    total[i] += shifted[a + i]
            for i in range(count):
                numbers[i] = first + shape if total[i] > own[i] else numbers[i]
                own[i] = max(own[i], total[i])


@kernel(fastmath=True)
def scores_at(table: Array, offsets: Array, counts: Array, places: Array) -> Array:
    """The sums (T, S) that `sweep` takes, for each shape at some `places` (T, S) of its own, unsigned."""
    sums = np.zeros(places.shape, np.float32)
    for shape in range(len(offsets)):
        for at in range(places.shape[1]):
            total = np.float32(0)
            for part in range(counts[shape]):
                total += table[offsets[shape, part] + places[shape, at]]
            sums[shape, at] = total
    return sums
