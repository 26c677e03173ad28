import numpy as np
import pytest

from partlift.learning.embedding import Embedding


def test_the_strong_directions_are_kept_at_unit_size():
    features = (np.random.default_rng(0).normal(size=(4000, 6)) * (0.01, 9, 0.01, 4, 0.01, 0.01) + 5).astype(
        "f4"
    )
    embedded = Embedding.fit(features, 2)(features)
    assert embedded.var(axis=0).mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef(embedded[:, 0], features[:, 1])[0, 1]) > 0.99
    assert abs(np.corrcoef(embedded[:, 1], features[:, 3])[0, 1]) > 0.99
