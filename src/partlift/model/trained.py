"""What a model file holds."""

import importlib
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from partlift import features, store
from partlift.errors import InputError
from partlift.features.protocol import Extractor, Identity
from partlift.files import PathLike
from partlift.options import Detector, RuntimeOptions
from partlift.parts.head import Head
from partlift.parts.scales import Scales

KIND = "detector"
AnyHead = TypeVar("AnyHead", bound=Head)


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
    not_searched: int = 0  # Photos with no label that there was no time to search. They are not used.
    model_labelled: int = 0


@dataclass(frozen=True, eq=False)
class Trained(Generic[AnyHead]):
    """Its heads are the `Head` of `partlift.detectors.<detector>.head`."""

    features: Identity
    scales: Scales
    heads: tuple[AnyHead, ...]
    tallies: dict[str, Tally] = field(default_factory=dict)
    held_out: dict[str, HeldOut] = field(default_factory=dict)
    detector: Detector = "synthesis"


@dataclass(frozen=True)
class _Named:
    detector: Detector = "synthesis"


def load(path: PathLike) -> Trained:
    """Only the detector that the file names is imported."""
    contents = store.read(path, KIND)
    head = importlib.import_module(f"partlift.detectors.{contents.decoded(_Named).detector}.head").Head
    return contents.decoded(Trained[head])  # type: ignore[valid-type]


def extractor_of(identity: Identity, runtime: RuntimeOptions) -> Extractor:
    """The very features that a stored model was trained on."""
    extractor = features.load(identity.name, runtime)
    if extractor.identity != identity:
        raise InputError(
            f"the model needs {identity}, and this partlift has {extractor.identity}. "
            "Use the version of partlift that trained it, or train it again."
        )
    return extractor
