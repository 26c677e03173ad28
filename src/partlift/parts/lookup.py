"""Scoring rendered shapes by looking their parts up in cached responses; Hejrati (2015), eq. 3.14."""

import numba
import numpy as np

from partlift.arrays import Array, Points2D

SHIFTS = 8  # Tried each way round a shape's given place, a cell apart.


@numba.njit(cache=True, nogil=True, fastmath=True)
def _best_shifts(padded: Array, points: Points2D, scores: Array, shifts: Array) -> None:
    total = np.empty((SHIFTS, SHIFTS), np.float32)
    for shape in range(len(points)):
        total[:] = 0
        for part in range(len(padded)):
            left = int(min(max(points[shape, part, 0] + SHIFTS // 2, 0), padded.shape[2] - SHIFTS))
            top = int(min(max(points[shape, part, 1] + SHIFTS // 2, 0), padded.shape[1] - SHIFTS))
            for row in range(SHIFTS):
                line = padded[part, top + row, left:]
                for column in range(SHIFTS):
                    total[row, column] += line[column]
        scores[shape] = -1e30
        for row in range(SHIFTS):
            for column in range(SHIFTS):
                if total[row, column] > scores[shape]:
                    scores[shape] = total[row, column]
                    shifts[shape, 0], shifts[shape, 1] = column - SHIFTS // 2, row - SHIFTS // 2


def look_up(responses: Array, beyond: Array, points: Points2D) -> tuple[Array, Points2D]:
    """Each shape's best score (T,), and the shift (T, 2) that gives it.

    Args:
        responses: (P, rows, columns) each part's score in each cell.
        beyond: (P,) its score anywhere outside them.
        points: (T, P, 2) the rendered shapes, in cells.
    """
    parts, rows, columns = responses.shape
    padded = np.empty((parts, rows + 2 * SHIFTS, columns + 2 * SHIFTS), np.float32)
    padded[:] = beyond[:, None, None]
    padded[:, SHIFTS:-SHIFTS, SHIFTS:-SHIFTS] = responses
    scores, shifts = np.empty(len(points), np.float32), np.zeros((len(points), 2), np.float32)
    _best_shifts(padded, np.ascontiguousarray(points, np.float32), scores, shifts)
    return scores, shifts
