"""How long jobs report where they are. Remarks for the user go through `logging` instead."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

Progress: TypeAlias = Callable[[str, float], None]  # The stage's name, and the share of it that is done.
Item = TypeVar("Item")


def silent(stage: str, share: float) -> None:
    """The `Progress` that shows nothing."""


def steps(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    """Yield `items`, reporting before each and after the last."""
    for done, item in enumerate(items):
        progress(stage, done / len(items))
        yield item
    progress(stage, 1.0)
