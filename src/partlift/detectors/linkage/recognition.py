"""Recognition: hypotheses of parts for a pose, the other parts through the links, the best combination.

A combination's score is the mean of two cosines, less a spring for each part that is off its link: that of
the parts' points with the cells under them, and that of the object's cells with the points over them. The
first alone would be content with a piece of the object, and the second with parts that hang in the air.
"""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.compiling import kernel
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.parts.windows import cell_centres

_ANCHORS = 3  # The parts of a pose whose best places are followed up.
_SIZES = (0.8, 1.0, 1.25)  # Times the size of the mask.
_SWEPT_SCALES = np.geomspace(1.5, 9, 6)  # The object's radius in a whole photo, in cells.
_SWEPT_POSES = 8  # Those whose parts respond most, wherever that is.
_STEP = 0.6  # Cells, by which a part may leave the place that the links give it.
_SPRING = 0.15  # The cosine that a part loses for being one cell off. Less suits more varied instances.
_SLACK = 0.1  # The cosine that a cell loses for being one cell from its point.


@dataclass(frozen=True, eq=False)
class Combinations:
    """The best combination for each of V poses, in cells.

    Attributes:
        scores: (V,) at most 1.
        frames: (V, 3) the scale, x and y of the object's frame.
        points: (T, 2) where the points of `Linkage.placed` were found.
        cosines: (L,) how well each part matches there.
    """

    scores: Array
    frames: Array
    points: Points2D
    cosines: Array


def likeness(linkage: Linkage, view: View) -> float:
    """How much the object's cells are like any of the parts, in whatever pose: a cheap guess at a score."""
    return float((_responses(linkage.wholes, view).max(axis=0) * view.mask).sum())


def combine(linkage: Linkage, view: View) -> Combinations:
    responses = _responses(linkage.templates, view)
    numbers, places, starts = linkage.placed
    mask = (view.mask / max(view.mask.sum(), 1e-9)).astype(np.float32)
    guess = view.frame[[0, 0, 1], [0, 2, 2]]
    poses = len(linkage.pose_starts) - 1
    found = Combinations(
        np.empty(poses), np.empty((poses, 3)), np.empty_like(places), np.empty(len(starts) - 1)
    )
    for pose in range(poses):
        first, last = linkage.pose_starts[pose : pose + 2]
        own = slice(starts[first], starts[last])
        layout = numbers[own], places[own], starts[first : last + 1] - starts[first]
        frame = _hypothesis(responses, mask, view.cells, *layout, guess, np.array(_SIZES), _SLACK)
        found.scores[pose] = _settle(
            responses,
            mask,
            *layout,
            frame,
            found.points[own],
            found.cosines[first:last],
            _STEP,
            _SPRING,
            _SLACK,
        )
        found.frames[pose] = frame
    return found


def sweep(linkage: Linkage, view: View) -> dict[int, tuple[float, Points2D]]:
    """For the likeliest poses, the score and the points of the best hypothesis in a whole photo, at any size.

    The mask is not trusted here: each part is put where it responds most, and the links place the others.
    A point counts by how far it stands out in this photo, since some respond to all clutter.
    """
    pooled = _responses(linkage.wholes, view).reshape(len(linkage.wholes), -1)
    peaks = cell_centres(*view.mask.shape).reshape(-1, 2)[pooled.argmax(axis=1)]
    rises = pooled.max(axis=1) - pooled.mean(axis=1)
    promise = np.bincount(linkage.poses, rises[linkage.shown]) / np.diff(linkage.pose_starts)
    numbers, places, starts = linkage.placed
    found = {}
    for pose in np.argsort(-promise)[:_SWEPT_POSES].tolist():
        first, last = linkage.pose_starts[pose : pose + 2]
        own, centres = slice(starts[first], starts[last]), linkage.placements[first:last, :, 2]
        responses = _responses(linkage.templates[numbers[own]], view)
        responses -= responses.mean(axis=(1, 2), keepdims=True)
        responses /= responses.std(axis=(1, 2), keepdims=True) + 1e-6
        origins = peaks[linkage.shown[first:last]] - _SWEPT_SCALES[:, None, None] * centres
        points = origins[:, :, None] + _SWEPT_SCALES[:, None, None, None] * places[own]
        points, each_own = points.reshape(-1, *places[own].shape), np.arange(len(responses))
        scores = [_under(responses, each_own, each, 0.0, 0.0) for each in points]
        found[pose] = max(scores), points[np.argmax(scores)]
    return found


def _responses(templates: Array, view: View) -> Array:
    """(Q, rows, columns) the cosine of each of `templates` (Q, C) with each cell."""
    rows, columns, channels = view.features.shape
    return (templates @ view.features.reshape(-1, channels).T).reshape(-1, rows, columns)


@kernel(fastmath=True)
def _hypothesis(
    responses: Array,
    mask: Array,
    cells: Points2D,
    numbers: Array,
    places: Points2D,
    starts: Array,
    guess: Array,
    sizes: Array,
    slack: float,
) -> Array:
    """The best frame (scale, x, y): the mask's own, or one that the links imply from a well-found part."""
    parts = len(starts) - 1
    peaks, centres, peak_at = np.full(parts, -1e9), np.zeros((parts, 2)), np.zeros(parts, np.int64)
    for part in range(parts):
        for t in range(starts[part], starts[part + 1]):
            centres[part, 0] += places[t, 0] / (starts[part + 1] - starts[part])
            centres[part, 1] += places[t, 1] / (starts[part + 1] - starts[part])
        sums = np.zeros(len(cells))
        for t in range(starts[part], starts[part + 1]):
            across = round(guess[0] * (places[t, 0] - centres[part, 0]))
            down = round(guess[0] * (places[t, 1] - centres[part, 1]))
            for c in range(len(cells)):
                sums[c] += _at(responses, numbers[t], int(cells[c, 0]) + across, int(cells[c, 1]) + down)
        for c in range(len(cells)):
            if sums[c] > peaks[part]:
                peaks[part], peak_at[part] = sums[c], c
    points, best, best_score = np.empty_like(places), guess.copy(), -1e9
    for turn in range(1 + min(_ANCHORS, parts) * len(sizes)):
        scale, x, y = guess[0], guess[1], guess[2]
        if turn:
            part, scale = int(peaks.argmax()), scale * sizes[turn % len(sizes)]
            x = cells[peak_at[part], 0] - scale * centres[part, 0]
            y = cells[peak_at[part], 1] - scale * centres[part, 1]
            if turn % len(sizes) == 0:
                peaks[part] = -1e9
        for t in range(len(places)):
            points[t, 0], points[t, 1] = x + scale * places[t, 0], y + scale * places[t, 1]
        score = _under(responses, numbers, points, 0.0, 0.0) + _over(responses, mask, numbers, points, slack)
        if score > best_score:
            best[0], best[1], best[2], best_score = scale, x, y, score
    return best


@kernel(fastmath=True)
def _settle(
    responses: Array,
    mask: Array,
    numbers: Array,
    places: Points2D,
    starts: Array,
    frame: Array,
    points: Points2D,
    cosines: Array,
    step: float,
    spring: float,
    slack: float,
) -> float:
    """Let each part find its place, move `frame` after them, and repeat. Fills `points` and `cosines`."""
    under = 0.0
    for turn in range(2):
        if turn:
            _follow(places, points, frame)
        for t in range(len(places)):
            points[t, 0], points[t, 1] = (
                frame[1] + frame[0] * places[t, 0],
                frame[2] + frame[0] * places[t, 1],
            )
        under = 0.0
        for part in range(len(starts) - 1):
            first, last = starts[part], starts[part + 1]
            best = -1e9
            x = y = 0.0
            for across in (-step, 0.0, step):
                for down in (-step, 0.0, step):
                    cosine = _under(responses, numbers[first:last], points[first:last], across, down)
                    score = cosine - spring * (across * across + down * down)
                    if score > best:
                        best = score
                        x, y, cosines[part] = across, down, cosine
            for t in range(first, last):
                points[t, 0], points[t, 1] = points[t, 0] + x, points[t, 1] + y
            under += best * (last - first) / len(places)
    return (under + _over(responses, mask, numbers, points, slack)) / 2


@kernel(fastmath=True)
def _follow(places: Points2D, points: Points2D, frame: Array) -> None:
    """Make `frame` the scale and shift that take `places` closest to `points`."""
    u, v, x, y = places[:, 0].mean(), places[:, 1].mean(), points[:, 0].mean(), points[:, 1].mean()
    together, spread = 1e-6 * frame[0], 1e-6
    for t in range(len(places)):
        together += (places[t, 0] - u) * (points[t, 0] - x) + (places[t, 1] - v) * (points[t, 1] - y)
        spread += (places[t, 0] - u) ** 2 + (places[t, 1] - v) ** 2
    scale = together / spread
    frame[0], frame[1], frame[2] = scale, x - scale * u, y - scale * v


@kernel(fastmath=True)
def _under(responses: Array, numbers: Array, points: Points2D, across: float, down: float) -> float:
    """The mean cosine of points, all shifted alike, with the cells under them."""
    total = 0.0
    for t in range(len(points)):
        x, y, q = points[t, 0] + across - 0.5, points[t, 1] + down - 0.5, numbers[t]
        column, row = int(np.floor(x)), int(np.floor(y))
        x, y = x - column, y - row
        total += (1 - y) * ((1 - x) * _at(responses, q, column, row) + x * _at(responses, q, column + 1, row))
        total += y * (
            (1 - x) * _at(responses, q, column, row + 1) + x * _at(responses, q, column + 1, row + 1)
        )
    return total / len(points)


@kernel(fastmath=True)
def _over(responses: Array, mask: Array, numbers: Array, points: Points2D, slack: float) -> float:
    """The mean cosine of the object's cells, each with the best point that is near it."""
    rows, columns = mask.shape
    best, total = np.zeros((rows, columns)), 0.0
    for t in range(len(points)):
        x, y = points[t, 0] - 0.5, points[t, 1] - 0.5
        for row in range(max(round(y) - 1, 0), min(round(y) + 2, rows)):
            for column in range(max(round(x) - 1, 0), min(round(x) + 2, columns)):
                cosine = responses[numbers[t], row, column] - slack * ((column - x) ** 2 + (row - y) ** 2)
                best[row, column] = max(best[row, column], cosine)
    for row in range(rows):
        for column in range(columns):
            total += mask[row, column] * best[row, column]
    return total


@kernel(fastmath=True)
def _at(responses: Array, point: int, column: int, row: int) -> float:
    inside = 0 <= row < responses.shape[1] and 0 <= column < responses.shape[2]
    return responses[point, row, column] if inside else 0.0
