"""The structural SVM of Hejrati (2015), eq. 2.11 and 3.16, by dual coordinate descent on a bounded cache.

It minimises `|w - start|^2 / 2 + sum over groups g of cost_g * slack_g`, with `w >= floor`, where every
constraint `w . vector >= margin - slack_g` of a group shares that group's slack.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.compiling import kernel

_CACHE_BYTES = 640 << 20
_KEPT_SHARE = 0.6  # Of a full cache, at most, so that it is not pruned again at once.
_NEAR_MARGIN = 0.1  # A constraint that is met by less than this may soon be a support vector.
_ROUNDS_ON_SUPPORT = 4  # Sweeps over the support vectors alone, for each sweep over the whole cache.
# A constraint's terms: its dual variable, by how much the weights miss its margin, that margin, its vector's
# squared length, and whether it is lasting.
_DUAL, _SHORTFALL, _MARGIN, _SQUARE, _LASTING = range(5)


@dataclass(frozen=True, eq=False)
class Vector:
    """A sparse vector: `values` laid out in runs of `lengths` from `starts`. Runs that overlap add up."""

    starts: Array
    lengths: Array
    values: Array

    @classmethod
    def of(cls, *runs: tuple[Array | Sequence[int], Array | Sequence[float]]) -> "Vector":
        """From pairs of starts (B,) and values, which are (B, length), or (B,) for single entries."""
        runs = tuple(run for run in runs if len(run[0]))
        return cls(
            np.concatenate([starts for starts, _ in runs]).astype(np.int64),
            np.concatenate([np.full(len(starts), np.size(values) // len(starts)) for starts, values in runs]),
            np.concatenate([np.ravel(values) for _, values in runs], dtype=np.float32),
        )

    def __neg__(self) -> "Vector":
        return Vector(self.starts, self.lengths, -self.values)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(
            np.concatenate([self.starts, other.starts]),
            np.concatenate([self.lengths, other.lengths]),
            np.concatenate([self.values, -other.values]),
        )

    def dot(self, weights: Array) -> float:
        return float(_dot(np.asarray(weights, np.float32), self.starts, self.lengths, self.values))


@kernel(fastmath=True)
def _dot(weights: Array, starts: Array, lengths: Array, values: Array) -> float:
    total, at = 0.0, 0
    for run in range(len(starts)):
        own, theirs = values[at : at + lengths[run]], weights[starts[run] :]
        part = np.float32(0)
        for i in range(len(own)):
            part += own[i] * theirs[i]
        total += part  # type: ignore[assignment]
        at += len(own)
    return total


@kernel(fastmath=True)
def _add(state: Array, step: float, starts: Array, lengths: Array, values: Array) -> None:
    """`state` (3, size) holds the weights, the same before the floor is applied, and the floor."""
    at, gain = 0, np.float32(step)
    for run in range(len(starts)):
        own, start = values[at : at + lengths[run]], starts[run]
        weights, free, floor = state[0, start:], state[1, start:], state[2, start:]
        for i in range(len(own)):
            free[i] += gain * own[i]
        for i in range(len(own)):
            weights[i] = max(free[i], floor[i])
        at += len(own)


@kernel()
def _sweep(
    order: Array, state: Array, vectors: tuple[Array, ...], terms: Array, groups: Array, room: Array
) -> None:
    """One step on each constraint of `order`. `room` (G,) is what each group's duals may still grow by."""
    starts, lengths, values, ends = vectors
    duals, shortfalls, margins, squares = terms[_DUAL], terms[_SHORTFALL], terms[_MARGIN], terms[_SQUARE]
    donors = np.full(len(room), -1)  # Each group's support vector that needs its dual least.
    for i in np.flatnonzero(duals):
        if donors[groups[i]] < 0 or shortfalls[i] < shortfalls[donors[groups[i]]]:
            donors[groups[i]] = i
    for i in order:
        runs = slice(ends[i, 0], ends[i + 1, 0])
        own = starts[runs], lengths[runs], values[ends[i, 1] : ends[i + 1, 1]]
        shortfalls[i] = margins[i] - _dot(state[0], *own)
        group, j = groups[i], donors[groups[i]]
        step = min(max(shortfalls[i] / squares[i], -duals[i]), room[group])
        if shortfalls[i] > 0 and step < 1e-12 and j >= 0 and j != i:
            # The group is at its bound, so one dual can only grow at another's expense.
            runs = slice(ends[j, 0], ends[j + 1, 0])
            other = starts[runs], lengths[runs], values[ends[j, 1] : ends[j + 1, 1]]
            shortfalls[j] = margins[j] - _dot(state[0], *other)
            step = (shortfalls[i] - shortfalls[j]) / (2 * (squares[i] + squares[j]))
            step = min(max(step, -duals[i]), duals[j])
            _add(state, -step, *other)
            duals[j] -= step
            room[group] += step
        if step:
            _add(state, step, *own)
            duals[i] += step
            room[group] = max(room[group] - step, 0)


class Svm:
    """Constraints may be added, solved for and forgotten in any order. One thread uses it at a time."""

    def __init__(self, start: Array, floor: Array, cache_bytes: int = _CACHE_BYTES) -> None:
        self._start = np.array(start, np.float32)
        floor = np.maximum(floor, np.finfo(np.float32).min)
        self._state = np.array([np.maximum(start, floor), start, floor], np.float32)
        self._scratch = np.zeros_like(self._state)
        self._values = np.empty(cache_bytes // 4, np.float32)
        self._used = 0
        self._vectors: list[Vector] = []  # Their values are views of `_values`.
        self._terms: list[Sequence[float]] = []
        self._keys: list[Hashable] = []
        self._costs: dict[Hashable, float] = {}
        self._rng = np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self._vectors)

    @property
    def weights(self) -> Array:
        return self._state[0].copy()

    def add(self, group: Hashable, vector: Vector, margin: float, cost: float, lasting: bool = False) -> None:
        """Ask that `weights . vector >= margin`. A negative example is given as `-vector`.

        A `lasting` constraint is one that no search would find again, so it is the last to leave the cache.
        """
        if self._used + len(vector.values) > len(self._values):
            self.solve()
            self._prune()
        runs = vector.starts, vector.lengths, vector.values
        _add(self._scratch, 1.0, *runs)
        square = _dot(self._scratch[1], *runs)
        _add(self._scratch, -1.0, *runs)
        self._costs.setdefault(group, cost)
        self._keep(group, vector, (0.0, 0.0, margin, max(square, 1e-9), lasting))

    def forget(self, unwanted: Callable[[Hashable], bool]) -> None:
        """Drop the groups that `unwanted` names, and their share of the weights."""
        self._retain(np.array([not unwanted(key) for key in self._keys], bool))

    def solve(self, tolerance: float = 0.02, most_rounds: int = 12) -> float:
        """Descend until the duality gap is within `tolerance` of the objective, and return the objective."""
        if not self._vectors:
            return 0.0
        numbers = {key: number for number, key in enumerate(self._costs)}
        groups, costs = np.array([numbers[key] for key in self._keys]), np.array([*self._costs.values()])
        sizes = [(0, 0), *((len(each.starts), len(each.values)) for each in self._vectors)]
        vectors = (
            np.concatenate([each.starts for each in self._vectors]),
            np.concatenate([each.lengths for each in self._vectors]),
            self._values,
            np.cumsum(sizes, axis=0),
        )
        terms = np.array(self._terms).T.copy()
        duals, everything = terms[_DUAL], np.arange(len(groups))
        room = np.maximum(costs - np.bincount(groups, duals, len(costs)), 0)
        for _ in range(most_rounds):
            _sweep(self._rng.permutation(everything), self._state, vectors, terms, groups, room)
            for _ in range(_ROUNDS_ON_SUPPORT):
                _sweep(
                    self._rng.permutation(np.flatnonzero(duals)), self._state, vectors, terms, groups, room
                )
            terms[_SHORTFALL] = terms[_MARGIN] - [each.dot(self._state[0]) for each in self._vectors]
            slacks = np.zeros(len(costs))
            np.maximum.at(slacks, groups, terms[_SHORTFALL])
            objective = float(np.sum((self._state[0] - self._start) ** 2) / 2 + costs @ slacks)
            if costs @ slacks - duals @ terms[_SHORTFALL] <= tolerance * objective:
                break
        self._terms = terms.T.tolist()
        return objective

    def _prune(self) -> None:
        """Keep the support vectors and the nearly violated; of too many, those with the largest duals."""
        terms = np.array(self._terms).T
        ranked = np.lexsort((-terms[_SHORTFALL], -terms[_DUAL], -terms[_LASTING]))
        sizes = np.array([len(each.values) for each in self._vectors])
        kept = np.zeros(len(ranked), bool)
        kept[ranked] = np.cumsum(sizes[ranked]) <= _KEPT_SHARE * len(self._values)
        self._retain(kept & ((terms[_DUAL] + terms[_LASTING] > 0) | (terms[_SHORTFALL] > -_NEAR_MARGIN)))

    def _retain(self, kept: Array) -> None:
        rows = list(zip(self._keys, self._vectors, self._terms, kept, strict=True))
        self._keys, self._vectors, self._terms, self._used = [], [], [], 0
        for key, vector, terms, keep in rows:
            if keep:
                self._keep(key, vector, terms)
            elif terms[_DUAL]:
                _add(self._state, -terms[_DUAL], vector.starts, vector.lengths, vector.values)

    def _keep(self, key: Hashable, vector: Vector, terms: Sequence[float]) -> None:
        place = self._values[self._used : self._used + len(vector.values)]
        place[:] = vector.values
        self._used += len(place)
        self._vectors.append(Vector(vector.starts, vector.lengths, place))
        self._keys.append(key)
        self._terms.append(terms)
