"""`--size`: real lengths that turn model units into metres."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import cv2
import numpy as np

from partlift.arrays import Array, Points3D
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.shape.descent import COEFFICIENTS
from partlift.shape.fitting import Fits
from partlift.shape.morphable import ShapeModel

logger = logging.getLogger(__name__)

SizeLike: TypeAlias = str | Sequence[str] | Mapping[str, Any] | None
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_AXES = ("length", "width", "height")
_SHORTEST = 0.03  # In model units. A shorter length is mostly noise, and so would the scale be.
_TOLERANCE = 0.002  # In model units, how far the shape may miss the proportions that several sizes give.
_AT_ODDS = 1.5  # The ratio between the scales of two sizes that suggests a slip.


@dataclass(frozen=True)
class Size:
    """The landmarks' extent along `axis`, or the distance between the two of `pair`."""

    name: str
    metres: float
    axis: int = 0
    pair: tuple[int, int] | None = None

    def measure(self, points: Points3D) -> Array:
        """The same length (...) on shapes (..., K, 3), in their unit."""
        if self.pair is None:
            return np.ptp(points[..., self.axis], axis=-1)
        return np.linalg.norm(points[..., self.pair[0], :] - points[..., self.pair[1], :], axis=-1)


def parse_sizes(
    size: SizeLike, categories: Iterable[Category], shapes: Mapping[str, ShapeModel] | None = None
) -> dict[str, tuple[Size, ...]]:
    """Each category's sizes, by its name. With `shapes`, they are also checked against those.

    `size` holds `height=1.5`, `a:b=2.7` or `car.height=1.5`; or it is `{"height": 1.5}` or
    `{"car": {"height": 1.5}}`. A category with sizes of its own takes none of the general ones.
    """
    categories = list(categories)
    general: dict[str, list[Size]] = {category.name: [] for category in categories}
    own: dict[str, list[Size]] = {category.name: [] for category in categories}
    for key, value in _entries(size):
        metres, matched = _metres(key, value), False
        for category in (each for each in categories if each.landmarks):
            scoped = key.startswith(f"{category.name}.")
            if scoped and (found := _size(key[len(category.name) + 1 :], metres, category)):
                own[category.name].append(found)
            elif found := _size(key, metres, category):
                general[category.name].append(found)
            matched |= found is not None
        if not matched:
            choices = "; ".join(
                f"{c.name} has {', '.join(c.landmarks) or 'no landmarks'}" for c in categories
            )
            raise InputError(
                f'--size {key}={value}: "{key}" is not length, width, height or two landmarks as A:B, with '
                f'or without "CATEGORY." before it. Choose from these: {choices}.'
            )
    sizes = {name: tuple(dict.fromkeys(own[name] or general[name])) for name in general}
    for name, each in sizes.items():
        _check(name, each, (shapes or {}).get(name))
    return sizes


def metres_per_unit(sizes: Sequence[Size], points: Points3D) -> Array:
    """The scale (...) at which shapes (..., K, 3) best have `sizes`. Longer ones count for more."""
    metres = np.array([size.metres for size in sizes])
    measured = np.stack([size.measure(points) for size in sizes], axis=-1)
    return metres @ metres / np.maximum(measured @ metres, 1e-9)


def proportioned(shape: ShapeModel, fit: Fits, sizes: Sequence[Size]) -> Fits:
    """One fit, conditioned on the proportions that two or more `sizes` give. Its pixels stay as they are."""
    if len(sizes) < 2 or not len(shape.basis):
        return fit
    metres = np.array([size.metres for size in sizes])
    nudged = shape.instance(fit.coefficients + np.eye(len(shape.basis) + 1, len(shape.basis), -1) * 1e-4)
    measured = np.stack([size.measure(nudged) for size in sizes])
    gaps = measured - np.outer(metres, metres @ measured) / (metres @ metres)
    slopes = np.hstack([np.zeros((len(sizes), COEFFICIENTS)), (gaps[:, 1:] - gaps[:, :1]) * 1e4])
    spread = slopes @ fit.covariance
    gain = np.linalg.solve(spread @ slopes.T + _TOLERANCE**2 * np.eye(len(sizes)), spread).T
    step = -gain @ gaps[:, 0]
    rotation = cv2.Rodrigues(step[:3])[0] @ fit.rotation
    state = fit.state + np.r_[0, 0, 0, step[3:]]
    return replace(fit, rotation=rotation, state=state, covariance=fit.covariance - gain @ spread)


def _entries(size: SizeLike, prefix: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(size, Mapping):
        for key, value in size.items():
            name = prefix + (":".join(key) if isinstance(key, tuple) else str(key))
            yield from _entries(value, f"{name}.") if isinstance(value, Mapping) else [(name, value)]
        return
    for entry in size if isinstance(size, list | tuple) else [] if size is None else [size]:
        # A comma parts two sizes only where another "=" follows: "1,5" stays whole, to be refused.
        for text in re.split(r"(?<=[\dmnt]),(?=\s*[^\d\s][^=]*=)", str(entry)):
            key, equals, value = text.rpartition("=")
            if not equals:
                raise InputError(f"--size {text}: say what it measures, as in height=1.5 or A:B=2.7.")
            yield key.strip(), value


def _metres(key: str, value: object) -> float:
    number, unit = str(value).strip(), "m"
    if match := re.fullmatch(rf"(.*?)\s*({'|'.join(METRES)})", number.lower()):
        number, unit = match.groups()
    try:
        metres = float(number) * METRES[unit]
    except ValueError:
        metres = math.nan
    if not 1e-9 < metres < 1e9:
        raise InputError(f"--size {key}={value}: give a length above 0, in metres as 1.5, or as 150cm.")
    return metres


def _size(key: str, metres: float, category: Category) -> Size | None:
    if key.lower() in _AXES:
        return Size(key.lower(), metres, axis=_AXES.index(key.lower()))
    for colon in re.finditer(":", key):  # A name may hold a colon itself.
        names = key[: colon.start()].strip(), key[colon.end() :].strip()
        if names[0] != names[1] and set(names) <= set(category.landmarks):
            first, second = sorted(map(category.landmarks.index, names))
            return Size(key, metres, pair=(first, second))
    return None


def _check(category: str, sizes: Sequence[Size], shape: ShapeModel | None) -> None:
    given: dict[object, Size] = {}
    for size in sizes:
        if given.setdefault(size.pair or size.axis, size).metres != size.metres:
            raise InputError(f'--size gives {size.name} twice for "{category}", with two values. Keep one.')
    if shape is None or not sizes:
        return
    longest = max(sizes, key=lambda size: float(size.measure(shape.mean)))
    if longest.measure(shape.mean) < _SHORTEST:
        raise InputError(
            f'--size {longest.name}: the landmarks of "{category}" span almost nothing there, so it cannot '
            f"set the scale. Give their {_AXES[np.ptp(shape.mean, axis=0).argmax()]} instead."
        )
    for size in sizes:
        usual = float(size.measure(shape.mean) * metres_per_unit([longest], shape.mean))
        if len(shape.turns) <= 4 and not 1 / _AT_ODDS < usual / size.metres < _AT_ODDS:
            logger.warning(
                f'--size {size.name}={size.metres:g}: with that {longest.name}, a usual "{category}" has '
                f"{usual:.3g}. Check that both measure the landmarks, not the whole object."
            )
