"""`partlift check`."""

from json import dumps
from pathlib import Path
from typing import Literal

import partlift
from partlift.cli import terminal
from partlift.cli.groups import OptionalOutput, Shaping
from partlift.errors import InputError


def check(
    data: Path,
    /,
    *,
    json: bool = False,
    plot: Path | None = None,
    fix: bool = False,
    output: OptionalOutput = None,
    to: Literal["coco", "yolo", "cvat"] | None = None,
    options: Shaping = Shaping(),  # noqa: B008
) -> None:
    """Show what the labels hold, which viewpoints they lack, and which disagree with the 3D shape.

    Args:
        data: A label file or folder in any supported format.
        json: Print the whole report as JSON.
        plot: Draw the viewpoints in this picture file.
        fix: Write a corrected copy to --output, with hidden landmarks filled in.
        output: The corrected copy: a .json for COCO, a .xml for CVAT.
        to: The copy's format, where its name does not say.
    """
    if fix != (output is not None):
        raise InputError("--fix and -o go together, as in --fix -o fixed.json.")
    with terminal.progress_bar() as progress:
        report = partlift.check(data, fix=output, to=to, plot=plot, progress=progress, **vars(options))
    print(dumps(report.to_record()) if json else report.text())
