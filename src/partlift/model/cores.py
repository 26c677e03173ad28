"""Sharing a model's work out over the cores that it may use."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_LOCK = threading.Lock()
_LIMITS: list[Any] = []  # One for each running block. The first knows the setting to go back to.


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """The heads' products are too small to share out, and idle BLAS threads spin on the network's cores."""
    with _LOCK:
        _LIMITS.append(None if _LIMITS else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _LOCK:
            if limit := _LIMITS.pop():
                limit.restore_original_limits()


@contextmanager
def workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """Threads for a long job on many small pictures, which are too small for threads within one to help."""
    pool = ThreadPoolExecutor(count)
    try:
        with threadpool_limits(1):
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(work: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    """`map` on `count` threads, which run only that many items ahead."""
    if count == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(count) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
