"""What `partlift info` shows of a morphing model: its view sphere, and its parts in each key view."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from partlift.arrays import Array, Pixels, Points2D
from partlift.detectors.morphing import portraits
from partlift.detectors.morphing.head import Head
from partlift.detectors.morphing.parts import outline
from partlift.render.drawing import part_colour
from partlift.render.overlay import Overlay

_COLUMNS, _ZOOM = 8, 1.25
_SHOWN_CELLS = 1.5  # A part is drawn in the key views where it usually has this many cells.
_SPHERE_PX, _THUMBNAIL_PX = 1400, 84
_INK, _EDGE, _DOT = "#222222", (120, 150, 195), (235, 120, 40)


def summary(head: Head) -> list[str]:
    layout = head.knowledge.layout
    sphere, (low, high) = layout.sphere, np.percentile(layout.sphere.angles_deg[:, 1], [0, 100])
    cover = "on one ring" if sphere.is_ring else f"in {len(sphere.faces)} triangles"
    return [
        f"  {len(layout.points)} parts, morphed between {len(sphere.angles_deg)} key views {cover}.",
        f"  Azimuth 0 is the walk-around's first frame. Elevations: {round(low)} to {round(high)} degrees.",
    ]


def pictures(head: Head) -> dict[str, Pixels]:
    return {"sphere": _sphere(head), "parts": _parts(head)}


def _sphere(head: Head) -> Pixels:
    """From above, with the first frame at the bottom. The area of a key view's dot is its photos."""
    sphere, photos = head.knowledge.layout.sphere, head.knowledge.seen.photos
    places = _from_above(sphere.angles_deg)
    picture = np.full((_SPHERE_PX, _SPHERE_PX, 3), 255, np.uint8)
    sheet = Overlay(picture, np.zeros(2), np.full(2, _SPHERE_PX))
    for a, b in np.argwhere(np.triu(sphere.neighbours)):
        sheet.line(places[a], places[b], _EDGE, 2)
    sheet.press()
    image = Image.fromarray(picture)
    draw, font, half = ImageDraw.Draw(image), ImageFont.load_default(13), _THUMBNAIL_PX / 2
    for place, portrait in zip(places, head.portraits.pictures, strict=False):
        tile = Image.fromarray(portrait).resize((_THUMBNAIL_PX,) * 2, Image.Resampling.LANCZOS)
        image.paste(tile, (round(place[0] - half), round(place[1] - half)))
    for (x, y), angles_deg, count in zip(places.tolist(), sphere.angles_deg, photos, strict=True):
        draw.circle((x + half, y - half), 2 + 12 * np.sqrt(count / photos.max()), _DOT)
        draw.text((x, y + half), _caption(angles_deg), _INK, font, "ma", stroke_width=2, stroke_fill="white")
    key = "Key views (azimuth, elevation) from above. A larger dot is more photos learned there."
    draw.text((20, 14), key, _INK, ImageFont.load_default(18))
    return np.asarray(image)


def _from_above(angles_deg: Array) -> Points2D:
    azimuths, radii = np.radians(angles_deg[:, 0]), 90 - angles_deg[:, 1:]
    outward = np.column_stack([np.sin(azimuths), np.cos(azimuths)])
    return _SPHERE_PX / 2 + (_SPHERE_PX / 2 - 1.2 * _THUMBNAIL_PX) * radii / radii.max() * outward


def _parts(head: Head) -> Pixels:
    """Each key view of the walk-around with the category's Gaussians, a part in the same colour in all."""
    layout, seen = head.knowledge.layout, head.knowledge.seen
    views, side = layout.morphed(layout.sphere.lattice), round(_ZOOM * portraits.SIDE_PX)
    count = len(head.portraits.pictures)
    image = Image.new("RGB", (side * min(count, _COLUMNS), side * -(-count // _COLUMNS)), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    for key, portrait in enumerate(head.portraits.pictures):
        tile = cv2.convertScaleAbs(cv2.resize(portrait, (side, side)), alpha=0.75)
        sheet = Overlay(tile, np.zeros(2), np.full(2, side))
        for part in np.flatnonzero(seen.cells[key, :-1] >= _SHOWN_CELLS * seen.photos[key]).tolist():
            ring = outline(views.means[key, part], views.covariances[key, part], 1.0)
            sheet.polygon(side / 2 + _ZOOM * portraits.PX_PER_UNIT * ring, part_colour(part), 1.5)
        sheet.press()
        left, top = side * (key % _COLUMNS), side * (key // _COLUMNS)
        image.paste(Image.fromarray(tile), (left, top))
        draw.text((left + 6, top + 4), _caption(layout.sphere.angles_deg[key]), "white", font)
    return np.asarray(image)


def _caption(angles_deg: Array) -> str:
    return f"{round(angles_deg[0]) % 360}°, {round(angles_deg[1])}°"
