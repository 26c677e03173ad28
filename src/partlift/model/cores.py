"""Sharing a model's work out over the cores that it may use."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits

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
