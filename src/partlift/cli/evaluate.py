"""`partlift evaluate`."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import partlift
from partlift.cli import terminal
from partlift.cli.groups import METRIC, RESEARCH, Runtime
from partlift.options import RuntimeOptions


def evaluate(
    model: str,
    data: Path,
    /,
    *,
    json: bool = False,
    report: Path | None = None,
    category: tuple[str, ...] = (),
    camera: Annotated[str | None, Parameter(group=METRIC)] = None,
    size: Annotated[tuple[str, ...], Parameter(group=METRIC)] = (),
    min_side: Annotated[float | None, Parameter(group=RESEARCH)] = None,
    runtime: Runtime = RuntimeOptions(),  # noqa: B008
) -> int:
    """Score a model on labelled photos that it was not trained on.

    Args:
        model: A .partlift file, or `car`.
        data: A label file or folder. For `linkage` and `morphing`, also a folder CATEGORY/photo, or a CSV
            file with the columns file, category and azimuth.
        json: Print the figures as one JSON object.
        report: Write an HTML page with the errors broken down, the worst photos, and what to label next.
        category: Score only this category. May be repeated.
        camera: FX,FY,CX,CY or a calibration file.
        size: A true size, such as height=1.5, to compare positions in metres. May be repeated.
        min_side: Objects under this many pixels are not scored. By default 48, or 0 if all are smaller.
    """
    from partlift.metrics.glossary import described

    with terminal.progress_bar() as progress:
        result = partlift.evaluate(
            model,
            data,
            report=report,
            category=category,
            camera=camera,
            size=size,
            min_side=min_side,
            progress=progress,
            **vars(runtime),
        )
    if json:
        print(dumps(result.figures))
    else:
        for name, scored in result.categories.items():
            print(name)
            for key, value, meaning in described(scored.figures):
                print(f"  {key:<27}{value:>7}  {meaning}")
    return 1 if result.failed else 0
