"""The settings that users choose. The command line and the Python keywords are both made from these."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from partlift.errors import InputError

FeatureName: TypeAlias = Literal["dinov2", "dinov2-base", "resnet18", "hog"]
Preset: TypeAlias = Literal["normal", "best"]


@dataclass(frozen=True, kw_only=True)
class ShapeOptions:
    """How the 3D shape is obtained.

    Attributes:
        shape: `learned` from the labels, a `cuboid` of 8 corners, or a file of known 3D landmarks.
        symmetry: The object looks alike after a half (2) or a quarter (4) turn about its upright axis.
        category: Use only these categories. May be repeated.
        drop: Leave out this landmark. May be repeated.
        seed: The same seed gives the same result.
    """

    shape: str | Path = "learned"
    symmetry: Literal[1, 2, 4] = 1
    category: Sequence[str] = ()
    drop: Sequence[str] = ()
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions:
    """Where the feature network comes from, and how much of the machine it takes.

    Attributes:
        weights: A folder with the feature network's `model.safetensors`, for a machine with no network.
        threads: Use at most this many cores. By default, all of them.
    """

    weights: Path | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise InputError(f"--threads is {self.threads}, and must be at least 1.")

    @property
    def cores(self) -> int:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(self.threads or allowed, allowed)
