"""A table of matches between two photos."""

from pathlib import Path

import numpy as np

from partlift.arrays import Array
from partlift.data import limits, tables
from partlift.errors import InputError

_HEADERS = (("xa", "ya", "xb", "yb"), ("x1", "y1", "x2", "y2"), ("x0", "y0", "x1", "y1"))
_NUMBERED = ["0", "1", "2", "3"]  # The header that pandas writes for columns without names.
_MARGIN = 0.02  # Of a photo's side: how far outside it a point may lie.


def read(path: Path) -> Array:
    """(N, 4) xa, ya, xb, yb. Those four columns need no header; any others need one."""
    rows = tables.read(path, limits.MATCHES_FILE_BYTES)
    start, columns = _header(rows)
    data = [(n, cells) for n, cells in rows[start:] if cells[0].split()[:1] != ["#"]]
    if not data:
        raise InputError(
            f"{path} holds no match. Give a line of xa,ya,xb,yb for each, or leave out --matches."
        )
    width = max(columns) + 1 if not start else len(rows[start - 1].cells)
    return np.array([_match(cells, columns, width, f"{path}: line {n}") for n, cells in data])


def checked(matches: object, sizes: Array, name: object) -> Array:
    """`matches` as (N, 4) numbers that lie in photos of the widths and heights `sizes` (4,)."""
    try:
        table = np.array(matches, float)
    except (TypeError, ValueError):
        table = np.zeros(0)
    if table.ndim != 2 or table.shape[1] != 4 or not np.isfinite(table).all():
        raise InputError(f"{name} must be a CSV file or an array (N, 4) of xa, ya, xb, yb.")
    if len(table) > limits.MATCHES:
        raise InputError(
            f"{name} has {len(table):,} matches, and the limit is {limits.MATCHES:,}. Keep fewer."
        )
    outside = np.argwhere(np.abs(table / sizes - 0.5) > 0.5 + _MARGIN)
    if len(outside):
        row, column = outside[0]
        width, height = sizes.reshape(2, 2)[column // 2]
        raise InputError(
            f"{name}: match {row + 1} has {_HEADERS[0][column]} {table[row, column]:g}, outside its photo of "
            f"{width} x {height} pixels. Give the photos that were matched, in order and at the same size."
        )
    if len(table) and table.max() <= 1 < sizes.min():
        raise InputError(f"{name}: every number is at most 1. Give pixels, not shares of the photo's side.")
    return table


def _header(rows: list[tables.Row]) -> tuple[int, list[int]]:
    """The first row after the header, or 0 where there is none, and the columns of xa, ya, xb and yb."""
    if rows and rows[0].cells in (_NUMBERED, ["", *_NUMBERED]):
        return 1, [rows[0].cells.index(name) for name in _NUMBERED]
    index, columns = tables.header(rows, _HEADERS) or (-1, [0, 1, 2, 3])
    return index + 1, columns


def _match(cells: list[str], columns: list[int], width: int, place: str) -> list[float]:
    if len(cells) <= max(columns) or any(cells[width:]):
        raise InputError(
            f"{place} has {len(cells)} value(s), and {width} are expected. Give each match as xa,ya,xb,yb, "
            "or name those columns in a header."
        )
    remedy = "Correct it. A header must be xa,ya,xb,yb."
    return [tables.number(cells[column], place, remedy) for column in columns]
