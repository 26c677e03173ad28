"""The background synthesis of Hejrati (2015), 4.2: what the photo might show with the object taken away."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from partlift.arrays import Array, Pixels

_COARSE_CELLS = 48  # Along the hole. Shading coarser than a cell is interpolated; finer grain is copied.
_FINEST_HOLE_PX = 800  # A hole twice as long or more is filled at lower resolution, to bound time and memory.
_SIDEWAYS = 300.0  # Roads, walls and horizons run across a photo, so shading spreads mostly along rows.


def inpaint(pixels: Pixels, hole: Array) -> Pixels:
    """A copy of `pixels` with the `hole` (height, width) bool filled, and nothing else changed."""
    if not hole.any() or hole.all():
        return pixels.copy()
    left, top, width, height = cv2.boundingRect(hole.view(np.uint8))
    rows = slice(max(top - height // 8 - 2, 0), top + height + height // 8 + 2)
    columns = slice(max(left - width // 2 - 2, 0), left + width + width // 2 + 2)
    filled = pixels.copy()
    if (shrink := max(width, height) // _FINEST_HOLE_PX) > 1:
        size = hole.shape[1] // shrink + 1, hole.shape[0] // shrink + 1
        small, share = (
            cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in (pixels, hole * np.uint8(255))
        )
        return cv2.copyTo(
            cv2.resize(inpaint(small, share > 0), hole.shape[::-1]), hole.view(np.uint8), filled
        )
    part, gap = filled[rows, columns], hole[rows, columns]
    shading = _shading(part, gap, max(max(width, height) / _COARSE_CELLS, 1))
    grain = _mirrored_grain(part.astype(np.float32) - shading, gap)
    part[gap] = np.clip(shading[gap] + grain, 0, 255)
    return filled


def _shading(pixels: Pixels, hole: Array, cell_px: float) -> Array:
    """The blurred picture, continued through the hole by Laplace's equation."""
    columns, rows = size = [max(round(length / cell_px), 2) for length in hole.shape[::-1]]
    known = cv2.resize((~hole).astype(np.float32), size, interpolation=cv2.INTER_AREA).ravel()
    sums = cv2.resize(pixels * ~hole[..., None] * np.float32(1), size, interpolation=cv2.INTER_AREA)
    along_x, along_y = (sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n) for n in size)
    bending = sparse.kronsum(_SIDEWAYS * along_x.T @ along_x, along_y.T @ along_y)
    smooth = spsolve((sparse.diags_array(known) + 0.005 * bending).tocsc(), sums.reshape(-1, 3))
    return cv2.resize(smooth.reshape(rows, columns, 3).astype(np.float32), hole.shape[::-1])


def _mirrored_grain(grain: Array, hole: Array) -> Array:
    """Detail (N, 3) for the hole's pixels, reflected along each row from both of the hole's edges."""
    width = hole.shape[1]
    index = np.arange(width, dtype=np.int32)
    before = np.maximum.accumulate(np.where(hole, -1, index), axis=1)[hole]
    after = np.minimum.accumulate(np.where(hole, width, index)[:, ::-1], axis=1)[:, ::-1][hole]
    row, column = np.nonzero(hole)
    rightward = np.clip(3 * (column - before) / (after - before) - 1, 0, 1)
    rightward = np.where(before < 0, 1, np.where(after == width, 0, rightward))
    detail = np.zeros((len(row), 3), np.float32)
    for edge, room, away, share in (
        (before, before, -1, 1 - rightward),
        (after, width - 1 - after, 1, rightward),
    ):
        room = np.maximum(room, 1)
        bounced = room - np.abs(np.abs(column - edge) % (2 * room) - room)
        source = np.clip(edge + away * bounced, 0, width - 1)
        detail += grain[row, source] * (share * ~hole[row, source]).astype(np.float32)[:, None]
    return detail
