"""The picture of the viewpoints that the labels hold."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from partlift.errors import InputError
from partlift.files import PathLike, replacing
from partlift.metrics.views import SIDE_DEG, SIDES
from partlift.render import lettering
from partlift.tasks.checking.coverage import Coverage

_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".pdf")
_WIDTH, _HEIGHT = 1500, 640  # Of one category's panel.
_LEFT, _TOP, _RIGHT, _BOTTOM = 90, 100, 1470, 540
_INK, _RULE, _OWN, _IMPLIED, _LACKING = "#222222", "#dddddd", "#1f62b0", "#b4cde8", "#fde3dc"


def check_plot_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"--plot {path}: the name must end in one of {', '.join(_SUFFIXES)}.")


def write_plot(coverages: Mapping[str, Coverage], path: PathLike) -> None:
    """Azimuth against elevation, a panel for each category."""
    picture = Image.new("RGB", (_WIDTH, _HEIGHT * len(coverages)))
    for index, (name, coverage) in enumerate(coverages.items()):
        picture.paste(_panel(name, coverage), (0, index * _HEIGHT))
    with replacing(path) as scratch:
        picture.save(scratch)


def _panel(name: str, coverage: Coverage) -> Image.Image:
    panel = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw, font = ImageDraw.Draw(panel), ImageFont.load_default(20)
    elevations = coverage.angles_deg[:, 1]
    low, high = 15 * int(elevations.min(initial=-1) // 15), 15 * int(elevations.max(initial=44) // 15 + 1)

    def y_of(elevation: float) -> float:
        return float(np.interp(elevation, (low, high), (_BOTTOM, _TOP)))

    step, lacking = (_RIGHT - _LEFT) / len(SIDES), coverage.lacking
    for index, (sector, count) in enumerate(coverage.counts.items()):
        x = _LEFT + index * step
        draw.rectangle((x, _TOP, x + step, _BOTTOM), _LACKING if sector in lacking else None, _RULE)
        text = f"{sector} ({index * SIDE_DEG:.0f}°)\n{count}"
        draw.multiline_text((x + step / 2, _BOTTOM + 12), text, _INK, font, "ma", align="center")
    for elevation in range(low, high + 1, 15):
        draw.line((_LEFT, y_of(elevation), _RIGHT, y_of(elevation)), _RULE)
        draw.text((_LEFT - 12, y_of(elevation)), f"{elevation}°", _INK, font, "rm")
    for angles, colour in ((coverage.implied_deg, _IMPLIED), (coverage.angles_deg, _OWN)):
        for azimuth, elevation in np.unique(angles.round(1), axis=0).tolist():
            x = _LEFT + (azimuth + SIDE_DEG / 2) % 360 / SIDE_DEG * step
            draw.circle((x, y_of(elevation)), 4, colour)
    title = lettering.line((name, f"({len(elevations)} objects, by azimuth and elevation)"), 28)
    draw.bitmap((_LEFT - 14, 14), Image.fromarray(title), _INK)
    key = "Pale points are views that symmetry adds. " * bool(len(coverage.implied_deg))
    draw.text((_LEFT, 60), key + "Red sides need more photos." * bool(lacking), _INK, font)
    return panel
