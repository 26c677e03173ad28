"""Integer quadratic matching: each item takes one of its candidates, and pairs of choices gain together."""

import numpy as np

from partlift.arrays import Array

_MOST_STARTS = 64
_SOFTNESSES = (0.3, 0.2, 0.1, 0.05)  # Of the choices in the first sweeps, against the largest gain.


def assign(single: Array, paired: Array) -> Array:
    """The choices (N,) with the largest sum of `single[i, a]` (N, C) and `paired[i, a, j, b]` (N, C, N, C).

    The problem is NP-hard. Each start trusts one choice and lets the others follow it (Berg, Berg and Malik
    2005), softly at first; then choices change one at a time for as long as that gains. The best start wins.
    """
    count, width = single.shape
    items = np.arange(count)
    both = paired + paired.transpose(2, 3, 0, 1)
    single = single + np.einsum("iaia->ia", paired)
    both[items, :, items] = 0
    both = both.reshape(count, width, -1)
    trusted = np.argsort(-single.ravel(), kind="stable")[:_MOST_STARTS]
    starts = np.arange(len(trusted))
    scale = np.ptp(single + both.reshape(count, width, count, width).max(axis=-1).sum(axis=-1)) + 1e-12
    chosen = np.zeros((len(trusted), count, width), both.dtype)
    flat = chosen.reshape(len(trusted), -1)
    flat[starts, trusted] = 1
    for softness in _SOFTNESSES:
        for item in items:
            gains = (single[item] + flat @ both[item].T) / (softness * scale)
            shares, free = np.exp(gains - gains.max(axis=1, keepdims=True)), trusted // width != item
            chosen[free, item] = (shares / shares.sum(axis=1, keepdims=True))[free]
    for _ in range(count * width):
        before = chosen.copy()
        for item in items:
            chosen[:, item] = np.eye(width)[(single[item] + flat @ both[item].T).argmax(axis=1)]
        if (chosen == before).all():
            break
    totals = flat @ single.ravel() + (flat @ both.reshape(count * width, -1) * flat).sum(axis=1) / 2
    return chosen[totals.argmax()].argmax(axis=1)
