"""Features of pictures: frozen networks and HOG, behind one protocol."""

import logging

from partlift.features.protocol import Extractor
from partlift.options import RuntimeOptions


def load(name: str, runtime: RuntimeOptions | None = None) -> Extractor:
    """The features that `--features` calls `name`. A network's weights are fetched on first use."""
    if name == "hog":
        from partlift.features.hog import Hog

        if runtime and runtime.device != "cpu":
            from partlift.features.sessions import require_device

            require_device(runtime)
            logging.getLogger(__name__).warning(
                "HOG features are computed on the CPU, whatever --device says."
            )
        return Hog()
    from partlift.features.networks import Network

    return Network(name, runtime or RuntimeOptions())
