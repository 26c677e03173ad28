"""The folder that the studio was opened on. Nothing outside it is listed, read or written."""

import itertools
import logging
import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from partlift.data import formats, photos
from partlift.data.dataset import Dataset, Photo
from partlift.data.folders import walk
from partlift.errors import InputError

logger = logging.getLogger(__name__)

LABELS_NAME = "studio-labels.json"


class MissingError(InputError):
    """The project has no such thing."""


class Folder:
    """A photo's name is its path from `root`, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.names: dict[str, None] = {}  # An ordered set, replaced whole so that readers need no lock.
        self._left_out = 0

    @property
    def labels_path(self) -> Path:
        return self._inside(LABELS_NAME)

    @property
    def model_path(self) -> Path:
        return self._inside("studio-model.partlift")

    def scratch(self, name: str) -> Path:
        """A place for what can be made again."""
        self._inside(".partlift-studio").mkdir(exist_ok=True)
        return self._inside(f".partlift-studio/{name}")

    @contextmanager
    def temporary(self, suffix: str) -> Iterator[Path]:
        path = self.scratch(f"temporary-{secrets.token_hex(6)}{suffix}")
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def clear_temporaries(self) -> None:
        """Those of a server that was killed."""
        for path in self.scratch("").glob("temporary-*"):
            path.unlink()

    def unused(self, name: str) -> Path:
        """`name`, or else the first numbered variant of it that does not exist."""
        wanted = Path(name)
        variants = (wanted.with_stem(f"{wanted.stem}-{count}") for count in itertools.count(2))
        free = next(
            each for each in itertools.chain([wanted], variants) if not os.path.lexists(self.root / each)
        )
        return self._inside(free)

    def name_of(self, path: Path) -> str | None:
        """None for a path outside the folder."""
        for form in (os.path.abspath(path), os.path.realpath(path)):  # noqa: PTH100 (a link keeps its own name)
            if Path(form).is_relative_to(self.root):
                return Path(form).relative_to(self.root).as_posix()
        return None

    def files(self, suffixes: Collection[str], depth: int = 64) -> Iterator[tuple[str, bool]]:
        """The name of each file, and whether it is usable: no link leads it outside, and it is Unicode."""
        is_within = cache(lambda path: Path(os.path.realpath(path)).is_relative_to(self.root))
        start = len(os.path.join(self.root, ""))  # noqa: PTH118 (strings: Path costs more than the listing)
        for path in map(os.fspath, walk(self.root, suffixes, depth=depth)):
            name = path[start:].replace(os.sep, "/")
            deciding = path if os.path.islink(path) else os.path.dirname(path)  # noqa: PTH114, PTH120
            yield name, is_within(deciding) and name.encode(errors="replace").decode() == name

    def rescan(self) -> None:
        found = dict(self.files(photos.SUFFIXES))
        names = dict.fromkeys(name for name, usable in found.items() if usable)
        if len(found) - len(names) > self._left_out:
            logger.warning(
                "Left out %d photo(s), such as %r, that are linked from outside %s or not named in UTF-8. "
                "Copy them in, or rename them.",
                *(len(found) - len(names), next(name for name in found if name not in names), self.root),
            )
        self._left_out = len(found) - len(names)
        if names != self.names:
            self.names = names

    def photo(self, name: str) -> Photo:
        if name not in self.names:
            raise MissingError(f"The project has no photo {name}.")
        return Photo(0, name, self._inside(name), 0, 0)

    def dataset(self) -> Dataset:
        """The labels as `partlift train` reads them, less those of photos that have left the folder."""
        self.rescan()
        dataset = formats.read(self.labels_path)
        present = tuple(photo for photo in dataset.photos if photo.file_name in self.names)
        if gone := [photo.file_name for photo in dataset.photos if photo.file_name not in self.names]:
            logger.warning(
                "Left out %d labelled photo(s) that are no longer there, such as %s.", len(gone), gone[0]
            )
        return replace(dataset, photos=present)

    def _inside(self, name: str | Path) -> Path:
        path = self.root / name
        if not Path(os.path.realpath(path)).is_relative_to(self.root):
            raise MissingError(f"{name} is a link that leads out of {self.root}. Put a copy in its place.")
        return path
