"""`partlift synthesize`."""

from pathlib import Path

import partlift
from partlift.cli import terminal
from partlift.cli.groups import Output, Runtime
from partlift.options import DEFAULT_SCORE, RuntimeOptions


def synthesize(
    model: str,
    photo: Path,
    /,
    *,
    output: Output,
    azimuth: float | None = None,
    elevation: float | None = None,
    unfold: bool = False,
    camera: str | None = None,
    category: tuple[str, ...] = (),
    min_score: float = DEFAULT_SCORE,
    runtime: Runtime = RuntimeOptions(),  # noqa: B008
) -> None:
    """Show the object in a photo from another viewpoint.

    Args:
        model: A .partlift file, or `car`.
        photo: Its most prominent object is turned.
        output: A picture (.jpg, .png), or a turntable (.gif, .mp4, .webm).
        azimuth: The new view's, in degrees: 0 faces the front and 90 the left side. For a `morphing`
            model, 0 is the walk-around's first frame.
        elevation: The new view's, in degrees: positive from above.
        unfold: Lay a cuboid's visible faces flat instead.
        camera: FX,FY,CX,CY or a calibration file.
        category: Look only for this category. May be repeated.
        min_score: Ignore objects with a lower score.
    """
    with terminal.progress_bar() as progress:
        partlift.synthesize(
            model,
            photo,
            output,
            azimuth=azimuth,
            elevation=elevation,
            unfold=unfold,
            camera=camera,
            category=category,
            min_score=min_score,
            progress=progress,
            **vars(runtime),
        )
