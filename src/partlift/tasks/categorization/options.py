"""The settings of `categorize train`. Importing this is cheap, for the command line's sake."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from partlift.errors import InputError
from partlift.options import FeatureName, TrainOptions, one_of

PoseName: TypeAlias = Literal["agnostic", "normalized", "retargeted", "synthesis"]
ClassifierName: TypeAlias = Literal["nn", "svm"]
KernelName: TypeAlias = Literal["linear", "gaussian"]

ALIGNED: tuple[PoseName, ...] = ("normalized", "retargeted")  # These need the landmarks of each new object.


@dataclass(frozen=True, kw_only=True)
class CategorizeOptions:
    """How a categorizer is trained. Cross-validation chooses the first four, where they are not given.

    Attributes:
        pose: How the object's pose is dealt with. By default, whichever way does best on held-out objects.
        classifier: The nearest neighbour, or a support vector machine. By default, the better.
        features: What pictures are described by. By default, the better of `hog` and `dinov2`.
        kernel: The SVM's kernel. By default, the better.
        true_landmarks: New objects will come with labelled landmarks, so train no detector.
        detector: Take landmarks from this model or categorizer, in place of training one.
        shape: `learned`, `cuboid` or a file of 3D landmarks. By default a cuboid where the labels are one.
        effort: Scales the time that the detector's training takes.
        rotations: The degrees by which `synthesis` turns each object, both ways.
        mask_background: Black out what surrounds the object, which takes the landmarks of each new one.
        category: Tell only these categories apart. May be repeated.
        seed: The same seed gives the same result.
    """

    pose: PoseName | None = None
    classifier: ClassifierName | None = None
    features: FeatureName | None = None
    kernel: KernelName | None = None
    true_landmarks: bool = False
    detector: str | Path | None = None
    shape: str | Path | None = None
    effort: float = 1.0
    rotations: Sequence[float] = (15.0,)
    mask_background: bool = False
    category: Sequence[str] = ()
    seed: int = 0

    @property
    def may_need_landmarks(self) -> bool:
        return self.mask_background or self.pose in (None, *ALIGNED)

    def __post_init__(self) -> None:
        one_of("pose", self.pose or "agnostic", get_args(PoseName))
        one_of("classifier", self.classifier or "svm", get_args(ClassifierName))
        one_of("kernel", self.kernel or "linear", get_args(KernelName))
        # Checks these now, and not once a detector is due.
        TrainOptions(features=self.features, effort=self.effort, seed=self.seed)
        if self.kernel and self.classifier == "nn":
            raise InputError("--kernel belongs to --classifier svm. Leave out one of the two.")
        if not 1 <= len(self.rotations) <= 3 or not all(0 < degrees <= 90 for degrees in self.rotations):
            raise InputError("--rotations takes one to three angles, each above 0 and at most 90 degrees.")
