"""The headings of `--help`, and the options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from partlift.options import RuntimeOptions

METRIC = Group("Metric pose", sort_key=1)
MACHINE = Group("This machine", sort_key=2)
RESEARCH = Group("Research", sort_key=3)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Runtime = Annotated[RuntimeOptions, Parameter(name="*", group=MACHINE)]
