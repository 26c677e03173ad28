import itertools

import numpy as np
import pytest

from partlift.detectors.trees.chow_liu import Pairs, chow_liu, em

CHAIN = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]
BRANCHES = [(0, 3), (0, 5), (3, 1), (3, 4), (5, 2)]


def drawn(edges, count, rng):
    """Examples of a tree: a child mostly has its parent's mixture, and an offset that depends on both."""
    points, mixtures = np.zeros((count, 6, 2)), rng.integers(2, size=(count, 6))
    for parent, child in edges:
        mixtures[:, child] = mixtures[:, parent] ^ (rng.random(count) < 0.2)
        rests = rng.normal(0, 3, (2, 2, 2))[mixtures[:, parent], mixtures[:, child]]
        points[:, child] = points[:, parent] + rests + rng.normal(size=(count, 2))
    return points + rng.normal(0, 50, (count, 1, 2)), mixtures


def undirected(edges):
    return sorted(tuple(sorted(edge)) for edge in np.array(edges).tolist())


def two_trees(rng):
    examples = zip(drawn(CHAIN, 300, rng), drawn(BRANCHES, 300, rng), strict=True)
    return Pairs(*map(np.concatenate, examples))


def test_chow_liu_recovers_a_planted_tree_and_a_star_is_less_likely():
    pairs = Pairs(*drawn(BRANCHES, 400, np.random.default_rng(0)))
    tree, star = chow_liu(pairs, np.ones(400)), chow_liu(pairs, np.ones(400), star=True)
    assert undirected(tree.edges) == undirected(BRANCHES)
    assert np.bincount(star.edges.ravel()).max() == 5
    assert star.log_likelihoods.sum() < tree.log_likelihoods.sum()


@pytest.mark.parametrize("smoothing", [0, 0.005])
@pytest.mark.parametrize("count", [2, 7])
def test_the_likelihood_never_falls(smoothing, count):
    rng = np.random.default_rng(count)
    estimates = em(two_trees(rng), rng.dirichlet(np.ones(count), 600), smoothing)
    rises = np.diff([each.log_likelihood for each in itertools.islice(estimates, 25)])
    assert rises.min() > -1e-6 and rises.sum() > 100


def test_em_recovers_two_planted_trees_and_which_example_is_from_which():
    rng = np.random.default_rng(1)
    estimate = next(itertools.islice(em(two_trees(rng), rng.dirichlet([1, 1], 600), 0.001), 40, None))
    said = estimate.chances.argmax(axis=1)
    assert np.mean((said == said[0]) == (np.arange(600) < 300)) > 0.98
    assert undirected(estimate.trees[said[0]].edges) == undirected(CHAIN)
    assert undirected(estimate.trees[1 - said[0]].edges) == undirected(BRANCHES)
