import itertools

import numpy as np

from partlift.parts.lookup import SHIFTS, look_up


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
