"""`partlift demo`."""

from pathlib import Path

import partlift
from partlift.cli import terminal
from partlift.cli.groups import Output, Runtime
from partlift.options import RuntimeOptions


def demo(*, output: Output = Path("partlift-demo"), runtime: Runtime = RuntimeOptions()) -> None:  # noqa: B008
    """Render labelled scenes, train on them, and find the object in new ones.

    Args:
        output: The folder for the scenes, the model, a picture and the scores.
    """
    with terminal.progress_bar() as progress:
        figures = partlift.demo(output, progress=progress, **vars(runtime))
    print("On scenes that the model has not seen:")
    for name in ("ap50", "pck10_visible", "pck10_hidden", "viewpoint_median", "viewpoint_within30"):
        print(f"  {name:20}{figures[name]:6.1f}")
    print(f"See {output / 'demo.jpg'}. All the scores are in {output / 'scores.json'}.")
