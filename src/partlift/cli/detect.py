"""`partlift detect`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import partlift
from partlift.cli import terminal
from partlift.cli.groups import LONG_RUNS, METRIC, RESEARCH, VIDEO, OptionalOutput, Runtime
from partlift.options import DEFAULT_SCORE, RuntimeOptions


def detect(
    model: str,
    inputs: Annotated[list[Path], Parameter(name="INPUT")],
    /,
    *,
    output: OptionalOutput = None,
    draw: Path | None = None,
    mesh: Path | None = None,
    min_score: float = DEFAULT_SCORE,
    category: tuple[str, ...] = (),
    boxes: bool = False,
    smallest: float | None = None,
    format: Literal["json", "jsonl", "csv", "kitti"] | None = None,
    categorize: Path | None = None,
    camera: Annotated[str | None, Parameter(group=METRIC)] = None,
    size: Annotated[tuple[str, ...], Parameter(group=METRIC)] = (),
    track: Annotated[bool, Parameter(group=VIDEO)] = False,
    fps: Annotated[float | None, Parameter(group=VIDEO)] = None,
    resume: Annotated[bool, Parameter(group=LONG_RUNS)] = False,
    cluster: Annotated[str | None, Parameter(group=LONG_RUNS)] = None,
    templates: Annotated[int | None, Parameter(group=RESEARCH)] = None,
    budget_ms: Annotated[float | None, Parameter(group=RESEARCH)] = None,
    runtime: Runtime = RuntimeOptions(),  # noqa: B008
) -> int:
    """Find objects in photos and videos, with their viewpoint and 3D shape.

    Args:
        model: A .partlift file, or `car` for the bundled model.
        inputs: Photos, folders, videos or label files.
        output: The results file, .json, .csv or, for a long run, .jsonl. By default they are printed.
        draw: A folder for the photos and videos with the results drawn on them.
        mesh: A folder for textured glTF and OBJ meshes.
        min_score: Leave out objects whose probability is below this.
        smallest: Search for objects down to this many pixels. Half the size takes four times as long.
        boxes: Give one result for each box of a label file, with no search.
        track: Take a folder's photos for the frames of a video.
        fps: The frames a second of that folder. By default 10.
        category: Look only for this category. May be repeated.
        format: By default the output's suffix decides. KITTI labels are a folder.
        resume: Go on from the .jsonl file of a run that was stopped.
        categorize: A model from `categorize train`, which names each object's sub-category.
        camera: FX,FY,CX,CY, or an OpenCV or ROS calibration file.
        size: A true size in metres: height=1.5, or LANDMARK:LANDMARK=2.7. May be repeated.
        templates: The most shapes to render in a search.
        budget_ms: Stop searching a photo after this long, and answer with what was found.
        cluster: Share the work out on Ray: `local`, or the HOST:PORT of a cluster.
    """
    with terminal.progress_bar() as progress:
        run = partlift.detect(
            model,
            inputs,
            boxes=boxes,
            track=track,
            draw=draw,
            mesh=mesh,
            categorize=categorize,
            cluster=cluster,
            progress=progress,
            min_score=min_score,
            camera=camera,
            size=size,
            category=category,
            templates=templates,
            budget_ms=budget_ms,
            smallest=smallest,
            fps=fps,
            **vars(runtime),
        )
        run.save(output, format, resume=resume)
    return 1 if run.failed else 0
