"""The headings of `--help`, and the options that several commands share."""

from dataclasses import field, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from partlift.options import RuntimeOptions, TrainOptions

SHAPE = Group("3D shape", sort_key=1)
METHODS = Group("Other methods", sort_key=2)
METRIC = Group("Metric pose", sort_key=3)
VIDEO = Group("A folder of frames", sort_key=4)
LONG_RUNS = Group("Long runs", sort_key=5)
MACHINE = Group("This machine", sort_key=6)
RESEARCH = Group("Research", sort_key=7)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Runtime = Annotated[RuntimeOptions, Parameter(name="*", group=MACHINE)]

_HEADINGS = {
    **dict.fromkeys(("shape", "symmetry", "drop"), SHAPE),
    **dict.fromkeys(("method", "update"), METHODS),
    **dict.fromkeys(("seed", "parts", "shape_set", "templates", "no_retrain", "no_wrong_shapes"), RESEARCH),
    **dict.fromkeys(("structure", "no_refinement"), RESEARCH),
}
if TYPE_CHECKING:
    Grouped = TrainOptions
else:  # A field's heading is part of its type, and `options` must not import the command line.
    _headed = [
        (each.name, Annotated[each.type, Parameter(group=_HEADINGS[each.name])], field(default=each.default))
        for each in fields(TrainOptions)
        if each.name in _HEADINGS
    ]
    Grouped = make_dataclass("TrainOptions", _headed, bases=(TrainOptions,), frozen=True, kw_only=True)
    Grouped.__module__ = __name__
Training = Annotated[Grouped, Parameter(name="*")]
