"""Inner loops, compiled by numba."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(**flags: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator with `numba.njit`'s flags. The code lets other threads run, and is cached on disk."""

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(cache=True, nogil=True, **flags)(function)
        except RuntimeError:  # Neither the package's folder nor the user's home can be written.
            return numba.njit(nogil=True, **flags)(function)

    return compiled
