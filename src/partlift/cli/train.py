"""`partlift train`."""

import sys
from pathlib import Path

import partlift
from partlift.cli import terminal
from partlift.cli.groups import Output, Runtime, Training
from partlift.options import RuntimeOptions


def train(
    data: Path,
    /,
    *,
    output: Output,
    options: Training = Training(),  # noqa: B008
    runtime: Runtime = RuntimeOptions(),  # noqa: B008
) -> None:
    """Learn an object's 3D shape and look from photos with 2D landmarks.

    Args:
        data: A label file or folder: COCO, YOLO pose, CVAT, LabelMe, Label Studio or dlib imglab. For
            `linkage` and `morphing`: a folder CATEGORY/INSTANCE/photo, one instance named `walkaround`.
        output: The model file to write.
    """
    with terminal.progress_bar() as progress:
        model = partlift.train(data, output, progress=progress, **vars(options), **vars(runtime))
    print(f"{partlift.info(model)}\n\nSaved {output}", file=sys.stderr)
