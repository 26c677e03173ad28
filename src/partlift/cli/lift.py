"""`partlift lift`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import partlift
from partlift.cli import terminal
from partlift.cli.groups import METRIC, Output, Shaping


def lift(
    data: Path,
    /,
    *,
    output: Output,
    camera: Annotated[str | None, Parameter(group=METRIC)] = None,
    size: Annotated[tuple[str, ...], Parameter(group=METRIC)] = (),
    options: Shaping = Shaping(),  # noqa: B008
) -> None:
    """Give every labelled object its 3D shape and viewpoint. Needs no photos.

    Args:
        data: A label file or folder in any supported format.
        output: The results, as .json or .csv.
        camera: FX,FY,CX,CY in pixels, or an OpenCV or ROS calibration file.
        size: A length in metres: height=1.5, A:B=2.7 between two landmarks, or car.height=1.5. May be
            repeated.
    """
    with terminal.progress_bar() as progress:
        partlift.lift(data, output, camera=camera, size=size, progress=progress, **vars(options))
