"""The `partlift` command. Each module here is one thin caller of a public function."""

import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from partlift.cli import (
    categorize,
    check,
    convert,
    demo,
    detect,
    evaluate,
    info,
    lift,
    planes,
    studio,
    synthesize,
    terminal,
    train,
)
from partlift.errors import InputError

app = App(
    name="partlift",
    help="Learn an object's 3D shape from 2D landmarks, then find it in new photos with its viewpoint.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(demo.demo)
app.command(train.train)
app.command(detect.detect)
app.command(evaluate.evaluate)
app.command(info.info)
app.command(lift.lift)
app.command(check.check)
app.command(convert.convert)
app.command(synthesize.synthesize)
app.command(categorize.app)
app.command(planes.planes)
app.command(studio.studio)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Returns 0, 1 where some inputs failed, or 2 for a wrong call or unusable input."""
    terminal.print_any_name()
    terminal.show_remarks()
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except (CycloptsError, InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
