"""The headings of `--help`, and the options that several commands share."""

from dataclasses import field, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from partlift.options import RuntimeOptions, TrainOptions

METRIC = Group("Metric pose", sort_key=1)
MACHINE = Group("This machine", sort_key=2)
RESEARCH = Group("Research", sort_key=3)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Runtime = Annotated[RuntimeOptions, Parameter(name="*", group=MACHINE)]

_FOR_RESEARCH = (
    "parts",
    "shape_set",
    "templates",
    "no_retrain",
    "no_wrong_shapes",
    "structure",
    "no_refinement",
)
if TYPE_CHECKING:
    _Grouped = TrainOptions
else:  # A field's heading is part of its type, and `options` must not import the command line.
    _headed = [
        (each.name, Annotated[each.type, Parameter(group=RESEARCH)], field(default=each.default))
        for each in fields(TrainOptions)
        if each.name in _FOR_RESEARCH
    ]
    _Grouped = make_dataclass("TrainOptions", _headed, bases=(TrainOptions,), frozen=True, kw_only=True)
    _Grouped.__module__ = __name__
Training = Annotated[_Grouped, Parameter(name="*")]
