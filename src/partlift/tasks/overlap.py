"""Starting work early, and still getting its results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import repeat
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterable[Item], count: Callable[[], int]) -> Iterator[Item]:
    """`items`, each handed on only when `count()` later ones have been drawn, and so begun."""
    begun: deque[Item] = deque()
    for item in items:
        begun.append(item)
        while len(begun) > count():
            yield begun.popleft()
    yield from begun


def prefetched(items: Generator[Item, None, None], count: int) -> Iterator[Item]:
    """`items`, of which another thread makes `count` in advance."""
    with closing(items), ThreadPoolExecutor(1) as pool:
        for future in ahead((pool.submit(next, items, None) for _ in repeat(None)), lambda: count):
            if (item := future.result()) is None:
                return
            yield item
