"""`partlift info`."""

from pathlib import Path

import partlift


def info(model: str, /, *, mesh: Path | None = None, draw: Path | None = None) -> None:
    """Show what a model holds, and how good it is likely to be.

    Args:
        model: A .partlift file, or `car` for the bundled model.
        mesh: A .glb file for the mean shape, with its basis as morph targets.
        draw: A folder for pictures of what it has learned: templates, trees, parts and basis shapes.
    """
    print(partlift.info(model, mesh=mesh, draw=draw))
