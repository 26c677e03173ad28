"""What a model file holds."""

from dataclasses import dataclass, field

from partlift.detectors.synthesis.head import Head
from partlift.features.protocol import Identity
from partlift.parts.scales import Scales

KIND = "detector"


@dataclass(frozen=True)
class HeldOut:
    """How a category did on photos that were kept out of training until they had been scored.

    Attributes:
        photos: How many of them show it.
        figures: As `evaluate` names them. Viewpoints are compared with the labels' own 3D fit.
        worst: The file names of those with the largest errors, the worst first.
    """

    photos: int
    figures: dict[str, float]
    worst: tuple[str, ...]


@dataclass(frozen=True)
class Tally:
    """What a category was taught from. `set_aside` photos had no label, yet seemed to show an object."""

    photos: int
    objects: int
    suspect_labels: int = 0
    backgrounds: int = 0
    set_aside: int = 0
    not_searched: int = (
        0  # Photos with no label beyond those that there was time to search. They are not used.
    )
    model_labelled: int = 0


@dataclass(frozen=True, eq=False)
class Trained:
    features: Identity
    scales: Scales
    heads: tuple[Head, ...]
    tallies: dict[str, Tally] = field(default_factory=dict)
    held_out: dict[str, HeldOut] = field(default_factory=dict)
