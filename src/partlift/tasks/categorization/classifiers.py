"""The nearest neighbour and the SVM, over squared distances, and their tuning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.tasks.categorization.calibration import Calibration, calibrate
from partlift.tasks.categorization.options import ClassifierName, KernelName

ABSENT = -1e3  # The score of a category that has no training object.
_GAMMAS = {"gaussian": (1.0, 0.3, 3.0), "linear": (0.0,)}
_PENALTIES = (10.0, 1.0, 100.0)


@dataclass(frozen=True)
class Setting:
    """A classifier's hyperparameters. `gamma` is per mean squared distance, and 0 is the linear kernel."""

    classifier: ClassifierName
    picture: int | None = None  # Use this picture alone.
    kind: int | None = None  # Use this kind of descriptor alone.
    gamma: float = 1.0
    penalty: float = 10.0


@dataclass(frozen=True, eq=False)
class Classifier:
    """Scores C categories from the distances to M training views.

    Attributes:
        setting: Its hyperparameters.
        mix: (P, 2) the weight of each picture and kind in the distance.
        classes: (M,) the category of each view.
        coefficients: (M, C) of the SVMs, each of one category against the rest.
        intercepts: (C,)
    """

    setting: Setting
    mix: Array
    classes: Array
    coefficients: Array
    intercepts: Array

    def mixed(self, distances: Array) -> Array:
        """(N, M) from `Descriptors.distances`."""
        return np.tensordot(self.mix, distances, 2)

    def scores(self, mixed: Array) -> Array:
        """(N, C), the highest for the likeliest category."""
        if self.setting.classifier == "svm":
            return _kernel(mixed, self.setting.gamma) @ self.coefficients + self.intercepts
        nearest = [
            mixed[:, self.classes == each].min(1, initial=-ABSENT) for each in range(len(self.intercepts))
        ]
        return -np.column_stack(nearest)

    def kept(self, rows: Array) -> "Classifier":
        return replace(self, classes=self.classes[rows], coefficients=self.coefficients[rows])


def _kernel(mixed: Array, gamma: float) -> Array:
    # An SVM's coefficients sum to zero, so the norms in a squared distance cancel and leave the dot product.
    return np.exp(-gamma * mixed) if gamma else -mixed


def mix_of(setting: Setting, spreads: Array) -> Array:
    """Weights (P, 2) under which the chosen parts, whose mean distances are `spreads`, count alike."""
    used = np.zeros(spreads.shape, np.float32)
    used[tuple(slice(None) if at is None else at for at in (setting.picture, setting.kind))] = 1
    return used / used.sum() / np.maximum(spreads, 1e-6)


def fit(setting: Setting, mix: Array, mixed: Array, classes: Array, weights: Array, count: int) -> Classifier:
    """Train on views with distances `mixed` (M, M), of `count` categories that all get the same weight."""
    coefficients, intercepts = np.zeros((len(classes), count), np.float32), np.full(count, ABSENT)
    present = np.unique(classes)
    intercepts[present] = 0
    if setting.classifier == "svm" and len(present) > 1:
        from sklearn.svm import SVC

        kernel = _kernel(mixed, setting.gamma).astype(float)
        weights = balanced(classes, weights) * len(classes)
        for each in present[:1] if len(present) == 2 else present:  # Of two, one is the other negated.
            machine = SVC(C=setting.penalty, kernel="precomputed", tol=0.01)
            machine.fit(kernel, classes == each, weights)
            coefficients[machine.support_, each] = machine.dual_coef_[0]
            intercepts[each] = machine.intercept_[0]
        if len(present) == 2:
            first, second = present
            coefficients[:, second], intercepts[second] = -coefficients[:, first], -intercepts[first]
    return Classifier(setting, mix, classes, coefficients, intercepts)


def balanced(classes: Array, weights: Array) -> Array:
    """`weights` rescaled to sum to 1, with an equal share for each category."""
    weights = weights / np.bincount(classes, weights)[classes]
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Trial:
    """Some views to train on and some to score, all among the V that `distances` (P, 2, V, V) is between."""

    distances: Array
    spreads: Array  # (P, 2) its means.
    train: Array
    classes: Array  # Of `train`.
    weights: Array  # Of `train`.
    test: Array

    def scores(self, setting: Setting, count: int) -> Array:
        mix = mix_of(setting, self.spreads)
        mixed = np.tensordot(mix, self.distances, 2)[:, self.train]
        trained = fit(setting, mix, mixed[self.train], self.classes, self.weights, count)
        return trained.scores(mixed[self.test])


@dataclass(frozen=True, eq=False)
class Tuned:
    """A setting with its calibration, and the category (N,) that they give each held-out object."""

    setting: Setting
    calibration: Calibration
    said: Array
    loss: float


def tune(
    classifier: ClassifierName,
    kernel: KernelName | None,
    trials: Sequence[Trial],
    truth: Array,
    weights: Array,
    count: int,
    each: Callable[..., Iterable[Any]] = map,
) -> Tuned:
    """The setting with the least held-out log loss, found one hyperparameter at a time.

    `truth` and `weights` are those of the trials' test views, in order.
    """
    weights = balanced(truth, weights)

    def tried(setting: Setting) -> Tuned:
        scores = np.vstack(list(each(lambda trial: trial.scores(setting, count), trials)))
        calibration, loss = calibrate(scores, truth, weights)
        return Tuned(setting, calibration, calibration.log_chances(scores).argmax(1), loss)

    gammas = _GAMMAS[kernel] if kernel else (*_GAMMAS["gaussian"], 0.0)
    pictures = len(trials[0].distances)
    options: dict[str, Sequence[Any]] = {"picture": range(pictures if pictures > 1 else 0), "kind": (0, 1)}
    if classifier == "svm":
        options |= {"gamma": gammas[1:], "penalty": _PENALTIES[1:]}
    best = tried(Setting(classifier, gamma=gammas[0], penalty=_PENALTIES[0]))
    for name, values in options.items():
        rivals = [tried(replace(best.setting, **{name: value})) for value in values]
        best = min([best, *rivals], key=lambda tuned: tuned.loss)
    return best
