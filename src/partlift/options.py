"""The settings that users choose. The command line and the Python keywords are both made from these."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from partlift.errors import InputError

FeatureName: TypeAlias = Literal["dinov2", "dinov2-base", "mobilenet", "resnet18", "hog"]
Preset: TypeAlias = Literal["fast", "normal", "best"]
Method: TypeAlias = Literal["synthesis", "trees", "linkage", "morphing"]
Device: TypeAlias = Literal["cpu", "cuda"]
Parts: TypeAlias = Literal["network", "linear"]
# The packages of `partlift.detectors`: a method each, and `linear` for synthesis with linear parts.
Detector: TypeAlias = Literal["synthesis", "linear", "trees", "linkage", "morphing"]

Structure: TypeAlias = Literal["mixture", "local", "view-tree", "view-star", "dpm"]
Strategy: TypeAlias = Literal["varied", "exemplar", "parametric"]

DEFAULT_SCORE = 0.5  # The least probability of an object that is reported, unless the user says otherwise.
_MOST_TEMPLATES = 10_000  # Quantising them takes time with the square of their number.
_WITH_LANDMARKS: tuple[Detector, ...] = ("synthesis", "linear", "trees")
_BY_SYNTHESIS: tuple[Detector, ...] = ("synthesis", "linear")
WITHOUT_LABELS: tuple[Detector, ...] = ("linkage", "morphing")
# The training options that only some detectors have.
_APPLIES_TO: dict[str, tuple[Detector, ...]] = {
    "shape": _WITH_LANDMARKS,
    "symmetry": _WITH_LANDMARKS,
    "drop": _WITH_LANDMARKS,
    "unlabelled": _WITH_LANDMARKS,
    "update": ("morphing",),
    "preset": _BY_SYNTHESIS,
    "parts": _BY_SYNTHESIS,
    "shape_set": _BY_SYNTHESIS,
    "templates": _BY_SYNTHESIS,
    "no_retrain": _BY_SYNTHESIS,
    "no_wrong_shapes": ("linear", "trees"),
    "structure": ("trees",),
    "no_refinement": ("trees",),
}
_NOT_FOR_DPM = ("shape", "symmetry", "drop", "no_wrong_shapes", "no_refinement")  # It has no landmarks.
# The same for the options of detection.
_DETECTS_WITH: dict[str, tuple[Detector, ...]] = {
    "camera": _WITH_LANDMARKS,
    "templates": _BY_SYNTHESIS,
    "budget_ms": _BY_SYNTHESIS,
    "smallest": ("synthesis",),
}


def _inapplicable(name: str, chosen: str) -> InputError:
    return InputError(f"--{name.replace('_', '-')} does not apply to {chosen}. Leave it out.")


def _option_for(detector: Detector) -> str:
    return "--parts linear" if detector == "linear" else f"--method {detector}"


def one_of(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InputError(f"--{name} is {value}, and must be one of: {', '.join(map(str, choices))}.")


def as_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name may stand for a list of one; it would otherwise be read letter by letter."""
    return (names,) if isinstance(names, str) else tuple(names or ())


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "category", as_names(self.category))
        object.__setattr__(self, "drop", as_names(self.drop))
        one_of("symmetry", self.symmetry, (1, 2, 4))
        if self.seed < 0:
            raise InputError(f"--seed is {self.seed}, and must be 0 or more.")


@dataclass(frozen=True, kw_only=True)
class TrainOptions(ShapeOptions):
    """How a model is trained.

    Attributes:
        preset: `fast` detects several times as fast as `normal`, and less well; `best` is the reverse.
        background: A folder of photos that are known not to show the object.
        unlabelled: A folder of photos or a video, which the model labels itself and then learns from too.
        update: A `morphing` model to go on from. It learns the new photos, and needs none of its old ones.
        effort: Scales the time that training takes. 0.25 gives a quick, rougher model.
        features: What photos are described by. By default `dinov2`, or `mobilenet` for `--preset fast`,
            or `hog`, which needs no download, for `trees` and `--parts linear`.
        method: `synthesis`, the default, suits most users. `trees` is a less accurate reference. `linkage`
            and `morphing` learn a box and a viewpoint from a walk-around, with no label.
        parts: What scores each part of `synthesis`: a small `network`, the default, or a `linear` template.
        shape_set: The shapes that are rendered: the training objects' own (`exemplar`), those `varied`, a
            `parametric` grid, or their own and those of a label file, which needs no photos.
        templates: The most shapes that the model keeps.
        no_retrain: Use the shapes of the `--shape-set` file in detection alone, and not in training.
        no_wrong_shapes: For `trees` and linear parts: do not teach that a true shape outscores wrong ones.
        structure: For `trees`: a `mixture` of trees, one tree with `local` mixtures, a tree or a star for
            each view, or a `dpm` with latent parts, which finds boxes alone.
        no_refinement: For `trees`: leave the landmarks where the tree puts them, and not on the 3D shape.
    """

    preset: Preset | None = None
    background: Path | None = None
    unlabelled: Path | None = None
    update: Path | None = None
    effort: float = 1.0
    features: FeatureName | None = None
    method: Method | None = None
    parts: Parts | None = None
    shape_set: str | Path = "varied"
    templates: int | None = None
    no_retrain: bool = False
    no_wrong_shapes: bool = False
    structure: Structure = "mixture"
    no_refinement: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method is None:
            object.__setattr__(self, "method", "synthesis" if self.update is None else "morphing")
        one_of("preset", self.preset or "normal", get_args(Preset))
        one_of("features", self.features or "hog", get_args(FeatureName))
        one_of("structure", self.structure, get_args(Structure))
        one_of("method", self.method, get_args(Method))
        one_of("parts", self.parts or "network", get_args(Parts))
        if not 0.01 <= self.effort <= 10:
            raise InputError(f"--effort is {self.effort}, and must be from 0.01 to 10.")
        if self.templates is not None and not 1 <= self.templates <= _MOST_TEMPLATES:
            raise InputError(f"--templates is {self.templates}, and must be from 1 to {_MOST_TEMPLATES}.")
        if self.shape_set in get_args(Strategy):
            if self.no_retrain:
                raise InputError("--no-retrain needs a label file as --shape-set. Give one, or leave it out.")
        elif not Path(self.shape_set).exists():
            one_of("shape-set", self.shape_set, (*get_args(Strategy), "a label file that exists"))
        for name in (each.name for each in fields(self) if getattr(self, each.name) != each.default):
            if self.detector not in _APPLIES_TO.get(name, (self.detector,)):
                raise _inapplicable(name, _option_for(self.detector))
            if name in _NOT_FOR_DPM and (self.method, self.structure) == ("trees", "dpm"):
                raise _inapplicable(name, "--structure dpm")

    @property
    def needs_landmarks(self) -> bool:
        return self.detector in _WITH_LANDMARKS

    @property
    def detector(self) -> Detector:
        assert self.method is not None
        return "linear" if (self.method, self.parts) == ("synthesis", "linear") else self.method


@dataclass(frozen=True, kw_only=True)
class DetectOptions:
    """How objects are found and placed.

    Attributes:
        min_score: Leave out objects whose probability is below this.
        camera: A `Camera`, its fx, fy, cx, cy, or an OpenCV or ROS calibration file.
        size: A true size, which makes results metric: `"height=1.5"`, a list of such, or `{"height": 1.5}`.
        category: Look only for these categories.
        templates: The most shapes to render in a search. Fewer are faster.
        budget_ms: Stop searching a photo after this long, and answer with what the coarser search found.
        smallest: Search for objects down to this many pixels, whatever the model was trained on.
        fps: The frames a second of a folder of frames, or of a live camera whose frames may be dropped.
    """

    min_score: float = DEFAULT_SCORE
    camera: Any = None
    size: str | Sequence[str] | Mapping[str, Any] | None = None
    category: Sequence[str] = ()
    templates: int | None = None
    budget_ms: float | None = None
    smallest: float | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "category", as_names(self.category))
        if not 0 <= self.min_score <= 1:
            raise InputError(f"--min-score is {self.min_score}, and must be from 0 to 1.")
        if self.templates is not None and self.templates < 1:
            raise InputError(f"--templates is {self.templates}, and must be at least 1.")
        if self.budget_ms is not None and not self.budget_ms > 0:
            raise InputError(f"--budget-ms is {self.budget_ms}, and must be above 0.")
        if self.smallest is not None and not 8 <= self.smallest < 1e6:
            raise InputError(f"--smallest is {self.smallest}, and must be a number of pixels from 8 up.")
        if self.fps is not None and not 0.001 <= self.fps <= 100_000:
            raise InputError(f"--fps is {self.fps}, and must be from 0.001 to 100000.")

    def check_against(self, detector: Detector) -> None:
        """Raise if a model of `detector` would ignore one of these options."""
        for name, detectors in _DETECTS_WITH.items():
            if getattr(self, name) is not None and detector not in detectors:
                raise _inapplicable(name, f"a model of {_option_for(detector)}")


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions:
    """Where the feature network comes from, and how much of the machine it takes.

    Attributes:
        weights: A folder with the feature network's `model.safetensors`, for a machine with no network.
        threads: Use at most this many cores. By default, all of them.
        device: What runs the feature network. `cuda` needs `onnxruntime-gpu`.
    """

    weights: Path | None = None
    threads: int | None = None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        one_of("device", self.device, get_args(Device))
        if self.threads is not None and self.threads < 1:
            raise InputError(f"--threads is {self.threads}, and must be at least 1.")

    @property
    def cores(self) -> int:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(self.threads or allowed, allowed)
