"""Mixtures of trees by EM, with Chow and Liu's algorithm as the M step; Hejrati (2015), eq. 2.4 to 2.10.

An example gives each of P parts a place and a local mixture. A tree draws a child's mixture given its
parent's, and its offset from a Gaussian for that pair. The object may be anywhere, so the information that
two places share (eq. 2.8) is a constant less the entropy of their offset.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import logsumexp, xlogy

from partlift.arrays import Array, Points2D

_LEAST_VARIANCE = 0.25  # Cells squared. Without it a pair that was seen once would explain everything.
_TINY = 1e-300


class Pairs:
    """N examples, `points` (N, P, 2) and `mixtures` (N, P), tallied by the mixtures of every two parts."""

    def __init__(self, points: Points2D, mixtures: Array) -> None:
        self.mixtures = mixtures
        self.ends = np.column_stack(np.triu_indices(mixtures.shape[1], 1))
        first, second, kinds = *self.ends.T, mixtures.max() + 1
        codes = (np.arange(len(first)) * kinds + mixtures[:, first]) * kinds + mixtures[:, second]
        seen, entries = np.unique(codes, return_inverse=True)
        self.entries, self.edge_of = entries.reshape(codes.shape), seen // kinds**2
        self.offsets = points[:, first] - points[:, second]
        where = self.entries.ravel(), np.repeat(np.arange(len(points)), len(first))
        moments = (
            np.ones(codes.shape),
            *np.moveaxis(self.offsets, -1, 0),
            *np.moveaxis(self.offsets**2, -1, 0),
        )
        self.sums = sparse.vstack([sparse.csr_array((each.ravel(), where)) for each in moments]).tocsr()


@dataclass(frozen=True, eq=False)
class Tree:
    """`edges` (P - 1, 2) between parts, and the log likelihood (N,) of every example under it."""

    edges: Array
    log_likelihoods: Array


def chow_liu(pairs: Pairs, weights: Array, star: bool = False) -> Tree:
    """The likeliest tree for examples so weighted (N,), or the likeliest `star`."""
    weights, parts = weights / weights.sum(), pairs.mixtures.shape[1]
    moments = (pairs.sums @ weights).reshape(5, -1)
    joint = np.maximum(moments[0], _TINY)
    mean = moments[1:3] / joint
    spread = moments[3:] / joint - mean**2
    variance = np.maximum(spread, _LEAST_VARIANCE)
    singles = [np.bincount(each, weights) for each in pairs.mixtures.T]
    entropy = np.array([-xlogy(each, each).sum() for each in singles])
    log_norm = np.log(joint) - np.log(2 * np.pi * variance).sum(axis=0) / 2
    fit = np.bincount(pairs.edge_of, moments[0] * (log_norm - (spread / variance).sum(axis=0) / 2))
    information = fit + entropy[pairs.ends].sum(axis=1)

    if star:
        centre = np.bincount(pairs.ends.ravel(), information.repeat(2)).argmax()
        chosen = np.flatnonzero((pairs.ends == centre).any(axis=1))
    else:
        lengths = np.zeros((parts, parts))
        lengths[*pairs.ends.T] = information.max() + 1 - information
        spanning = minimum_spanning_tree(lengths).toarray()
        chosen = np.flatnonzero((spanning + spanning.T)[*pairs.ends.T])

    entries, edges = pairs.entries[:, chosen], pairs.ends[chosen]
    gaps = (pairs.offsets[:, chosen] - mean.T[entries]) ** 2 / variance.T[entries]
    alone = np.log(
        np.maximum([own[each] for own, each in zip(singles, pairs.mixtures.T, strict=True)], _TINY)
    )
    degrees = np.bincount(edges.ravel(), minlength=parts)
    return Tree(edges, (log_norm[entries] - gaps.sum(axis=-1) / 2).sum(axis=1) + (1 - degrees) @ alone)


@dataclass(frozen=True, eq=False)
class Estimate:
    """M trees, the chance (N, M) that each example is from each, and what EM maximises."""

    trees: list[Tree]
    chances: Array
    log_likelihood: float


def em(pairs: Pairs, chances: Array, smoothing: float) -> Iterator[Estimate]:
    """Ever likelier mixtures, from a first guess at the `chances` (N, M).

    As a prior, each tree also sees every example with the weight `smoothing`. Without it no example could
    move to a tree that has not yet seen all its pairs. The log likelihood includes that prior.
    """
    while True:
        trees = [chow_liu(pairs, own + smoothing + _TINY) for own in chances.T]
        given = np.column_stack([tree.log_likelihoods for tree in trees])
        joint = given + np.log(chances.mean(axis=0) + _TINY)
        totals = logsumexp(joint, axis=1, keepdims=True)
        chances = np.exp(joint - totals)
        yield Estimate(trees, chances, float(totals.sum() + smoothing * given.sum()))
