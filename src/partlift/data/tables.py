"""CSV files, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from partlift.data import documents, limits
from partlift.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def names(self) -> list[str]:
        """The cells as the names of columns: in lower case, with letters and digits alone."""
        return [re.sub(r"[\W_]", "", cell).lower() for cell in self.cells]


def read(path: Path, limit: int = limits.LABEL_FILE_BYTES) -> list[Row]:
    """The rows that are not empty. Semicolons, tabs, commas or spaces separate their cells."""
    lines = documents.read_text(path, limit).splitlines()
    kept = [(n, line.strip(" ")) for n, line in enumerate(lines, 1) if re.match(r"[\s,;\"]*[^\s,;\"]", line)]
    middle = kept[len(kept) // 2][1] if kept else ""
    delimiter = next((each for each in ";\t," if each in middle), " ")
    try:
        split = [
            (n, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))) for n, line in kept
        ]
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}. Save it as CSV.") from error
    return [Row(n, [cell.strip() for cell in cells]) for n, cells in split]


def header(rows: Sequence[Row], choices: Sequence[Sequence[str]]) -> tuple[int, list[int]] | None:
    """The index of the first row that has all the names of one of the `choices`, and their columns."""
    for index, row in enumerate(rows):
        names = row.names
        for wanted in choices:
            if set(wanted) <= set(names):
                return index, [names.index(name) for name in wanted]
    return None


def number(cell: str, place: str, remedy: str = "Correct it.") -> float:
    """A comma that is left within a cell is a decimal one."""
    if not _NUMBER.fullmatch(value := cell.replace(",", ".")):
        raise InputError(f'{place}: "{cell[:40]}" is not a number. {remedy}')
    return float(value)
