import itertools

import numpy as np
import pytest

from partlift.matching.quadratic import assign


@pytest.mark.parametrize("seed", range(40))
def test_the_matching_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    count, width = rng.integers(1, 6), rng.integers(1, 5)
    single, paired = rng.normal(size=(count, width)), rng.normal(size=(count, width) * 2)
    items = np.arange(count)

    def total(choices):
        return single[items, choices].sum() + paired[items, choices][:, items, choices].sum()

    best = max(itertools.product(range(width), repeat=count), key=total)
    assert tuple(assign(single, paired)) == best
