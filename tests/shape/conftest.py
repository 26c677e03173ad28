import pytest

from partlift.shape.learning import learn
from tests.shape.simulation import VAN, simulate


@pytest.fixture(scope="session")
def vans():
    scenes = simulate(VAN, stretch=0.06)
    return scenes, learn(scenes.dataset, scenes.category)
