import itertools

import numpy as np

from partlift.parts.lookup import SHIFTS, look_up, scores_at, sweep


def test_the_look_up_equals_brute_force():
    rng = np.random.default_rng(0)
    responses, beyond, points = (
        rng.normal(size=(5, 9, 12)),
        rng.normal(size=5),
        rng.uniform(-25, 35, (60, 5, 2)),
    )

    def score(shape, shift):
        cells = np.floor(shape + shift).astype(int)
        return sum(
            responses[i, y, x] if 0 <= x < 12 and 0 <= y < 9 else beyond[i] for i, (x, y) in enumerate(cells)
        )

    scores, shifts = look_up(responses, beyond, points)
    tried = list(itertools.product(range(-SHIFTS // 2, SHIFTS // 2), repeat=2))
    np.testing.assert_allclose(scores, [max(score(shape, s) for s in tried) for shape in points], atol=1e-4)
    np.testing.assert_allclose(scores, [score(*each) for each in zip(points, shifts, strict=True)], atol=1e-4)


def test_a_sweep_in_batches_keeps_each_places_best_shape():
    rng = np.random.default_rng(0)
    table, biases = rng.normal(size=3000).astype(np.float32), rng.normal(size=30).astype(np.float32)
    offsets, places = rng.integers(1800, size=(30, 7), dtype=np.uint64), np.arange(1100, dtype=np.uint64)
    counts = rng.integers(8, size=30)
    sums = np.array(
        [table[own[:count, None] + places].sum(axis=0) for own, count in zip(offsets, counts, strict=True)]
    )

    best, which = np.full(len(places), -1e30, np.float32), np.zeros(len(places), np.int32)
    for first in (0, 10, 20):
        sweep(table, *(each[first : first + 10] for each in (offsets, counts, biases)), first, best, which)
    np.testing.assert_allclose(best, (sums + biases[:, None]).max(axis=0), atol=1e-4)
    np.testing.assert_array_equal(which, (sums + biases[:, None]).argmax(axis=0))
    np.testing.assert_allclose(scores_at(table, offsets, counts, np.tile(places, (30, 1))), sums, atol=1e-4)
