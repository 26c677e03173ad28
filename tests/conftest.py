from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos, labels and the reference scorer, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real photos in ../shared")
    return folder


@pytest.fixture(scope="session")
def trucks(tmp_path_factory):
    """Rendered scenes with labels to train on, and others with their truth."""
    from partlift.render import scenes

    folder = tmp_path_factory.mktemp("trucks")
    taught = scenes.write(scenes.stills(60, seed=1), folder / "train", truth=False)
    return taught, scenes.write(scenes.stills(12, seed=2), folder / "test")


@pytest.fixture(scope="session")
def truck_file(trucks, tmp_path_factory):
    """A model of the trucks that needs no download."""
    import partlift

    path = tmp_path_factory.mktemp("model") / "truck.partlift"
    partlift.train(trucks[0], path, features="hog", effort=0.5)
    return path


@pytest.fixture(scope="session")
def truck_model(truck_file):
    import partlift

    return partlift.load(truck_file)
