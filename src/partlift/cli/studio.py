"""`partlift studio`."""

import sys
from pathlib import Path

import partlift


def studio(
    folder: Path = Path(),
    /,
    *,
    port: int | None = None,
    no_browser: bool = False,
    weights: Path | None = None,
) -> None:
    """Label photos, train a model and try it, in a browser.

    Args:
        folder: The folder of photos, which also gets the labels and the model.
        port: By default 7830, or any free port if that is taken.
        no_browser: Only print the address.
        weights: A folder with the feature network's `model.safetensors`, for a machine with no network.
    """
    partlift.open_studio(folder, port=port, browser=not no_browser and sys.stderr.isatty(), weights=weights)
