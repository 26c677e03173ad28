"""`partlift categorize train` and `partlift categorize predict`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

import partlift
from partlift.cli import terminal
from partlift.cli.groups import RESEARCH, Categorizing, OptionalOutput, Output, Runtime
from partlift.options import RuntimeOptions

app = App(name="categorize", help="Tell kinds of one object apart, whatever their pose.")


@app.command
def train(
    data: Path,
    /,
    *,
    output: Output,
    options: Categorizing = Categorizing(),  # noqa: B008
    runtime: Runtime = RuntimeOptions(),  # noqa: B008
) -> None:
    """Learn to tell the categories of a label file apart.

    Args:
        data: A label file or folder, whose categories have the same landmarks.
        output: The .partlift file to write.
    """
    settings = vars(options) | vars(runtime)
    with terminal.progress_bar() as progress:
        stored = partlift.train_categorizer(data, output, progress=progress, **settings).stored
    if stored.choice.accuracy is not None:
        print("Mean accuracy per category, on held-out scenes and viewpoints:", file=sys.stderr)
        for choice in stored.tried:
            print(
                f"  {choice.accuracy:5.1f}%  {choice}{'  (chosen)' * (choice == stored.choice)}",
                file=sys.stderr,
            )
    print(f"Wrote {output}, with {stored.choice}", file=sys.stderr)


@app.command
def predict(
    model: Path,
    data: Path,
    /,
    *,
    output: OptionalOutput = None,
    true_landmarks: Annotated[bool, Parameter(group=RESEARCH)] = False,
    runtime: Runtime = RuntimeOptions(),  # noqa: B008
) -> int:
    """Name the object in each box of a label file.

    Args:
        model: What `categorize train` wrote.
        data: A label file or folder. Its categories are not read.
        output: The result file. By default, JSON goes to stdout.
        true_landmarks: Take landmarks from the labels, and not from the detector.
    """
    from partlift.data import results

    with terminal.progress_bar() as progress:
        predictions = partlift.categorize(
            model, data, output, true_landmarks=true_landmarks, progress=progress, **vars(runtime)
        )
    if output is None:
        results.write(predictions.results, None)
    return 1 if predictions.failed else 0
