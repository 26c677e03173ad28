"""A list that is too long for memory."""

import itertools
import pickle
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
_BLOCK = 64  # Items that are packed together. More pack smaller, and more of them are in memory at once.
_IN_MEMORY_BYTES = 1_000_000


class Spool(Generic[Item]):
    """Takes all of `items` at once, and gives them back in order as often as it is asked."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._file, self._count = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        stream = iter(items)
        while block := list(itertools.islice(stream, _BLOCK)):
            pickle.dump(zlib.compress(pickle.dumps(block), 1), self._file)
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        place = 0
        for _ in range(0, self._count, _BLOCK):
            self._file.seek(place)
            packed, place = pickle.load(self._file), self._file.tell()
            yield from pickle.loads(zlib.decompress(packed))
