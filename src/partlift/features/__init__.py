"""Features of pictures: frozen networks and HOG, behind one protocol."""

from partlift.features.protocol import Extractor
from partlift.options import RuntimeOptions


def load(name: str, runtime: RuntimeOptions | None = None) -> Extractor:
    """The features that `--features` calls `name`. A network's weights are fetched on first use."""
    if name == "hog":
        from partlift.features.hog import Hog

        return Hog()
    from partlift.features.networks import Network

    return Network(name, runtime or RuntimeOptions())
