"""Listing folders as a person would."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

_CLUTTER = ("__MACOSX", "@eaDir", "__pycache__", "node_modules")


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts `frame2` before `frame10`."""
    parts = re.split(r"0*([0-9]+)", name.casefold())
    return [(len(part), part) if at % 2 else part for at, part in enumerate(parts)], name


def shared_start(paths: Sequence[Sequence[str]]) -> int:
    """How many leading parts all `paths` have in common."""
    return sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False)))


def walk(
    folder: Path, suffixes: Collection[str], *, depth: int = 64, skip: Collection[Path] = ()
) -> Iterator[Path]:
    """The files with `suffixes` in natural order, each folder's own first, down to `depth` subfolders.

    Hidden files are left out, as are the folders in `skip`. A folder that links lead to twice is listed once.
    """
    seen = {os.path.realpath(each) for each in skip} - {os.path.realpath(folder)}

    def visit(at: Path, levels: int) -> Iterator[Path]:
        real = os.path.realpath(at)
        if real in seen:
            return
        seen.add(real)
        with os.scandir(at) as scan:
            entries = [entry for entry in scan if entry.name[0] != "." and entry.name not in _CLUTTER]
        entries.sort(key=lambda entry: natural_key(entry.name))
        inner = {entry.name: None for entry in entries if _is_folder(entry)}
        paths = (at / entry.name for entry in entries if entry.name not in inner)
        yield from (path for path in paths if path.suffix.lower() in suffixes)
        for name in inner if levels else ():
            if os.access(at / name, os.R_OK | os.X_OK):
                yield from visit(at / name, levels - 1)

    return visit(folder, depth)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False


def series(name: str) -> str:
    """A file's name without its last number, which all frames of one video share."""
    return re.sub(r"\d+(\D*)$", r"\1", name.rpartition(".")[0] or name)
