"""`partlift lift`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import partlift
from partlift.cli.terminal import progress_bar
from partlift.options import ShapeOptions


def lift(
    data: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    camera: str | None = None,
    size: list[str] | None = None,
    options: Annotated[ShapeOptions | None, Parameter(name="*")] = None,
) -> None:
    """Give every labelled object its 3D shape and viewpoint. Needs no photos.

    Parameters
    ----------
    data
        A label file or folder in any supported format.
    output
        The results, as .json or .csv.
    camera
        FX,FY,CX,CY in pixels, or an OpenCV or ROS calibration file.
    size
        A length in metres: height=1.5, A:B=2.7 between two landmarks, or car.height=1.5. May be repeated.
    """
    with progress_bar() as progress:
        partlift.lift(
            data, output, camera=camera, size=size, progress=progress, **asdict(options or ShapeOptions())
        )
