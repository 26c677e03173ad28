import jax.numpy as jnp
import numpy as np

from partlift.learning import network
from partlift.learning.descent import Descent


def test_numpy_runs_what_jax_trains():
    rng = np.random.default_rng(0)
    weights, grids = (
        network.initial(rng, 5, 16, 3, summary=2),
        rng.normal(size=(2, 6, 9, 5)).astype(np.float32),
    )
    for ours, theirs in zip(
        network.forward(weights, grids), network.forward(weights, grids, jnp), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_descent_learns_to_read_a_neighbouring_cell():
    def error(weights, grids, xp=jnp):
        return ((network.forward(weights, grids, xp)[0][:, :, 1:, 0] - grids[:, :, :-1, 0]) ** 2).mean()

    rng = np.random.default_rng(0)
    descent = Descent(network.initial(rng, 2, 16, 1), error, steps=200)
    for _ in range(descent.steps):
        descent.step(rng.normal(size=(4, 6, 6, 2)).astype(np.float32))
    assert error(descent.weights, rng.normal(size=(4, 6, 6, 2)), np) < 0.2
