"""What `partlift info` shows of a linkage model: its aspect graph."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from partlift.arrays import Array, Pixels, Points2D
from partlift.detectors.linkage.head import Head, outline
from partlift.render.drawing import part_colour

THUMBNAIL_PX = 112
THUMBNAIL_REACH = 1.8  # From a thumbnail's middle to its side, in the object's frame.
_FINER = 2  # Lines are drawn this much larger, and smoothed by scaling down.
_INK, _EDGE = "#222222", "#5b7fb0"
_EDGES = 3  # Drawn for each view: those with the most links. All of them would be a thicket.
_SPACING = 1.35 * THUMBNAIL_PX


def summary(head: Head) -> list[str]:
    linkage = head.linkage
    parts = len(linkage.canonical)
    links = int(np.isfinite(linkage.links()[..., 0, 0]).sum() - parts) // 2
    return [
        f"  {parts} canonical parts with {links} links, in {len(set(linkage.canonical))} canonical views.",
        f"  {len(head.angles_deg)} poses; a part shows in {len(linkage.shown) / parts:.1f} on average.",
    ]


def pictures(head: Head) -> dict[str, Pixels]:
    return {"aspects": _aspect_graph(head)}


def _aspect_graph(head: Head) -> Pixels:
    """The canonical views with their own parts, as seen from above, joined where links lead between them."""
    views, joins = head.linkage.aspects()
    places = _layout(head.angles_deg[views])
    places = _FINER * (places - places.min(axis=0) + np.array([0.8, 1.2]) * THUMBNAIL_PX)
    size = np.maximum(places.max(axis=0) + _FINER * THUMBNAIL_PX, _FINER * 700).astype(int)
    picture = Image.new("RGB", tuple(size), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(13 * _FINER)
    for i, row in enumerate(joins):
        for j in np.argsort(-row)[: min(_EDGES, np.count_nonzero(row))]:
            draw.line((*places[i], *places[j]), _EDGE, round(_FINER * (1 + 3 * row[j] / joins.max())))
    strip, side = Image.open(io.BytesIO(head.thumbnails.tobytes())), _FINER * THUMBNAIL_PX
    for view, place in zip(views.tolist(), places, strict=True):
        left = view * THUMBNAIL_PX
        tile = strip.crop((left, 0, left + THUMBNAIL_PX, THUMBNAIL_PX)).resize((side, side))
        _draw_parts(ImageDraw.Draw(tile), head, view, side)
        picture.paste(tile, tuple((place - side / 2).astype(int)))
        azimuth, elevation = np.rint(head.angles_deg[view]).astype(int)
        label, below = f"{azimuth % 360}°, {elevation}°", (place[0], place[1] + side / 2 + _FINER)
        draw.text(below, label, _INK, font, "ma", stroke_width=2 * _FINER, stroke_fill="white")
    key = "Canonical views (azimuth, elevation) and their parts. A thicker line is more links."
    draw.text((20 * _FINER, 16 * _FINER), key, _INK, ImageFont.load_default(16 * _FINER))
    return np.asarray(picture.reduce(_FINER))


def _draw_parts(draw: ImageDraw.ImageDraw, head: Head, view: int, side: int) -> None:
    linkage = head.linkage
    _, places, starts = linkage.placed
    for entry in np.flatnonzero((linkage.poses == view) & (linkage.canonical[linkage.shown] == view)):
        corners = side * (1 + outline(places[starts[entry] : starts[entry + 1]], 0.08) / THUMBNAIL_REACH) / 2
        draw.polygon(
            corners.ravel().tolist(), outline=part_colour(int(linkage.shown[entry])), width=_FINER + 1
        )


def _layout(angles_deg: Array) -> Points2D:
    """The view sphere from above, with the first frame at the bottom, and no two views overlapping."""
    azimuths, count = np.radians(angles_deg[:, 0]), len(angles_deg)
    radii = (90 - angles_deg[:, 1]) / max(90 - angles_deg[:, 1].min(), 1)
    rim = _SPACING * max(np.count_nonzero(radii > 0.85) / 5.5, 0.75 * np.sqrt(count))
    places = rim * radii[:, None] * np.column_stack([np.sin(azimuths), np.cos(azimuths)])
    places += np.random.default_rng(0).normal(size=places.shape)
    for _ in range(200):
        gaps = places[:, None] - places
        reach = np.abs(gaps).max(axis=-1, keepdims=True) + 1e-6
        places += 0.2 * (gaps / reach * np.maximum(_SPACING - reach, 0)).sum(axis=1)
    return places
