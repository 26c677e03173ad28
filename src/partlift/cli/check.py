"""`partlift check`."""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import partlift
from partlift.cli.terminal import progress_bar
from partlift.errors import InputError
from partlift.options import ShapeOptions


def check(
    data: Path,
    /,
    *,
    json: bool = False,
    plot: Path | None = None,
    fix: bool = False,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    to: Literal["coco", "yolo", "cvat"] | None = None,
    options: Annotated[ShapeOptions | None, Parameter(name="*")] = None,
) -> None:
    """Show what the labels hold, which viewpoints they lack, and which disagree with the 3D shape.

    Parameters
    ----------
    data
        A label file or folder in any supported format.
    json
        Print the whole report as JSON.
    plot
        Draw the viewpoints in this picture file.
    fix
        Write a corrected copy to --output, with hidden landmarks filled in.
    output
        The corrected copy: a .json for COCO, a .xml for CVAT.
    to
        The copy's format, where its name does not say.
    """
    if fix != (output is not None):
        raise InputError("--fix and -o go together, as in --fix -o fixed.json.")
    with progress_bar() as progress:
        settings = asdict(options or ShapeOptions())
        report = partlift.check(data, fix=output, to=to, plot=plot, progress=progress, **settings)
    print(dumps(report.to_record()) if json else report.text())
