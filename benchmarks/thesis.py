"""The comparisons of the thesis's figures 2.3, 2.4, 3.7 and 3.8, on cars and on cubes."""

from pathlib import Path

from benchmarks import chapter2, chapter3
from benchmarks.harness import Figures


def run(work: Path) -> dict[str, Figures]:
    return chapter2.run(work) | chapter3.run(work)
