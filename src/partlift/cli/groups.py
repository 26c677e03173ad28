"""The headings of `--help`, and the options that several commands share."""

from dataclasses import field, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from partlift.options import RuntimeOptions, ShapeOptions, TrainOptions
from partlift.tasks.categorization.options import CategorizeOptions

SHAPE = Group("3D shape", sort_key=1)
METHODS = Group("Other methods", sort_key=2)
METRIC = Group("Metric pose", sort_key=3)
VIDEO = Group("A folder of frames", sort_key=4)
LONG_RUNS = Group("Long runs", sort_key=5)
MACHINE = Group("This machine", sort_key=6)
RESEARCH = Group("Research", sort_key=7)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]
Runtime = Annotated[RuntimeOptions, Parameter(name="*", group=MACHINE)]

_HEADINGS = {
    **dict.fromkeys(("shape", "symmetry", "drop"), SHAPE),
    **dict.fromkeys(("method", "update"), METHODS),
    **dict.fromkeys(("seed", "parts", "shape_set", "templates", "no_retrain", "no_wrong_shapes"), RESEARCH),
    **dict.fromkeys(("structure", "no_refinement"), RESEARCH),
    **dict.fromkeys(("kernel", "true_landmarks", "rotations", "mask_background"), RESEARCH),
}


def _under_headings(options: type) -> Any:
    """The type of a parameter that stands for all the fields of `options`, each under its heading.

    A field's heading is part of its type, and the options must not import the command line: hence a subclass.
    """
    headed = [
        (each.name, Annotated[each.type, Parameter(group=_HEADINGS[each.name])], field(default=each.default))
        for each in fields(options)
        if each.name in _HEADINGS
    ]
    subclass = make_dataclass(options.__name__, headed, bases=(options,), frozen=True, kw_only=True)
    subclass.__module__ = __name__
    return Annotated[subclass, Parameter(name="*")]


if TYPE_CHECKING:
    Shaping = ShapeOptions
    Training = TrainOptions
    Categorizing = CategorizeOptions
else:
    Shaping, Training, Categorizing = map(_under_headings, (ShapeOptions, TrainOptions, CategorizeOptions))
