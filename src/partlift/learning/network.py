"""The small convolutional network under every learned head.

It is written once over an array namespace `xp`: JAX trains it, and numpy runs it.
"""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

from partlift.arrays import Array
from partlift.probability import log_softmax

Weights: TypeAlias = dict[str, Array]

_DILATIONS = (1, 2, 4)  # One block each. Together they see 7 cells each way.
_NARROW = 32  # Channels that enter a 3x3 convolution, which is most of a block's cost.
_GLANCES = 4  # Weighted means that sum up a whole grid.


def initial(rng: np.random.Generator, inputs: int, width: int, outputs: int, summary: int = 0) -> Weights:
    """Untrained weights for `outputs` values a cell and, for a grid of one object, `summary` values."""

    def dense(rows: int, columns: int, gain: float = 1.0) -> Array:
        return rng.normal(0, gain / np.sqrt(rows), (rows, columns))

    weights = {"stem": dense(inputs, width), "stem_bias": np.zeros(width)}
    for block in range(len(_DILATIONS)):
        weights[f"narrow{block}"] = dense(width, _NARROW)
        weights[f"conv{block}"] = dense(9 * _NARROW + width, width, 1.4)
        weights[f"conv{block}_bias"] = np.zeros(width)
        weights[f"mix{block}"] = dense(width, width, 0.5)
    weights |= {"cells_out": dense(width, outputs, 0.1), "cells_bias": np.zeros(outputs)}
    if summary:
        weights["place"] = dense(_place(1, 1).shape[-1], width, 0.5)
        weights["summary_glance"] = dense(width, _GLANCES, 0.1)
        weights["summary_out"] = dense(_GLANCES * width, summary, 0.1)
        weights["summary_bias"] = np.zeros(summary)
    return {name: value.astype(np.float32) for name, value in weights.items()}


@cache
def _place(rows: int, columns: int) -> Array:
    """Each cell's place in the grid, as slow waves (rows, columns, 8)."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    waves = [f(k * np.pi / 2 * axis) for axis in (x, y) for k in (1, 2) for f in (np.sin, np.cos)]
    return np.stack(waves, axis=-1).astype(np.float32)


def _dense(x: Any, weight: Any) -> Any:
    return (x.reshape(-1, x.shape[-1]) @ weight).reshape(*x.shape[:-1], -1)


def _normalised(x: Any, xp: Any) -> Any:
    return x * (1 / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6))


def _neighbours(x: Any, step: int, xp: Any) -> list[Any]:
    rows, columns = x.shape[1:3]
    padded = xp.pad(x, ((0, 0), (step, step), (step, step), (0, 0)))
    return [
        padded[:, i : i + rows, j : j + columns] for i in (0, step, 2 * step) for j in (0, step, 2 * step)
    ]


def _glances(x: Any, weight: Any, xp: Any) -> Any:
    cells = x.reshape(len(x), -1, x.shape[-1])
    attention = xp.exp(log_softmax(_dense(cells, weight), 1, xp))
    return (attention.transpose(0, 2, 1) @ cells).reshape(len(x), -1)


def forward(weights: Weights, grids: Any, xp: Any = np) -> tuple[Any, Any]:
    """Values for each cell (N, rows, columns, outputs) and, if it has them, for each grid (N, summary)."""
    sums_up = "summary_out" in weights
    x = _dense(grids, weights["stem"]) + weights["stem_bias"]
    if sums_up:
        x = x + _dense(_place(*grids.shape[1:3]), weights["place"])
    for block, step in enumerate(_DILATIONS):
        h = _normalised(x, xp)
        around = xp.concatenate([*_neighbours(_dense(h, weights[f"narrow{block}"]), step, xp), h], axis=-1)
        y = _dense(around, weights[f"conv{block}"]) + weights[f"conv{block}_bias"]
        x = x + _dense(xp.maximum(y, 0), weights[f"mix{block}"])
    h = _normalised(x, xp)
    cells = _dense(h, weights["cells_out"]) + weights["cells_bias"]
    if not sums_up:
        return cells, None
    return cells, _glances(h, weights["summary_glance"], xp) @ weights["summary_out"] + weights[
        "summary_bias"
    ]
