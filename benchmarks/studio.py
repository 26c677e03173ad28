"""The studio: the clicks that its assistance saves, and how soon it answers.

The replay labels voc/car_train.json in the file's order, through the functions that the page calls. The
first 20 photos are labelled plainly. A default model is trained on the true labels of the first 20 photos
and again on the first 60, with no background photo, and pre-labels those up to the next training from the
pixels alone. A true object takes the pre-label that overlaps it most (IoU 0.5 or more). One without gets
four clicks, on its first four landmarks, visible ones first. Then, as long as any suggestion is more than a
tenth of the true box's longer side off, the one that is furthest off is clicked and the others are fitted
again. Plain labelling is one click for each landmark. Key presses, to remove a false object or to change a
flag, are counted apart.
"""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs
from PIL import Image

import partlift
from benchmarks import harness
from benchmarks.studio_server import Server, chromium, click_photo, on_screen
from partlift.data import formats
from partlift.data.dataset import HIDDEN, VISIBLE, Label, Photo
from partlift.geometry import boxes
from partlift.render import scenes
from partlift.shape.morphable import ShapeModel
from partlift.studio import assistance
from partlift.studio.sheet import ENOUGH_POINTS, Outline, Point

TRAINED_AT = (20, 60)
TOLERANCE = 0.1
MANY_PHOTOS = 5000
Prelabelled = tuple[Photo, list[Outline], ShapeModel]


def run(work: Path) -> dict[str, dict[str, float]]:
    photos = list(prelabelled(work))
    unaided = [(photo, [], shape) for photo, _, shape in photos]
    return {
        "car replay": replay(photos),
        "car replay, corrected in list order": replay(photos, worst_first=False),
        "car replay, without refitting": replay(photos, refit=False),
        "car replay, shape alone": replay(unaided),
        "responsiveness": responsiveness(work),
    }


def prelabelled(work: Path) -> Iterator[Prelabelled]:
    """Models that are already in `work` are used again."""
    dataset = formats.read(harness.DATA / "voc/car_train.json")
    photos = [photo for photo in dataset.photos if any(not label.crowd for label in photo.labels)]
    for count, end in zip(TRAINED_AT, (*TRAINED_AT[1:], None), strict=True):
        labels, path = work / f"first-{count}.json", work / f"first-{count}.partlift"
        if not path.exists():
            formats.write(replace(dataset, photos=tuple(photos[:count])), labels)
            harness.partlift("train", labels, "-o", path)
        model = partlift.load(path)
        for photo in photos[count:end]:
            yield photo, assistance.prelabels(model, photo.path, model.categories), model.shapes["car"]


def replay(
    photos: Sequence[Prelabelled], *, refit: bool = True, worst_first: bool = True
) -> dict[str, float]:
    total: Counter[str] = Counter()
    for photo, suggested, shape in photos:
        left = list(suggested)
        for label in (label for label in photo.labels if not label.crowd and label.flags.any()):
            overlaps = [float(boxes.iou(label.box, np.array(each.box))) for each in left]
            start = left.pop(int(np.argmax(overlaps))) if max(overlaps, default=0) >= 0.5 else None
            outline = _labelled(start, label, photo, shape, refit, worst_first)
            wanted = np.flatnonzero(label.flags)
            flags = sum(outline.points[at].hidden != (label.flags[at] == HIDDEN) for at in wanted)
            total.update(
                objects=1, missed=int(start is None), clicks=outline.placed, plain=len(wanted), flags=flags
            )
        total.update(false=len(left))
    return {
        "share_of_plain_clicks": round(total["clicks"] / total["plain"], 3),
        "clicks_per_object": round(total["clicks"] / total["objects"], 2),
        "flags_to_change_per_object": round(float(total["flags"]) / total["objects"], 2),
        "objects": total["objects"],
        "objects_missed": total["missed"],
        "prelabels_to_remove": total["false"],
    }


def _labelled(
    outline: Outline | None, label: Label, photo: Photo, shape: ShapeModel, refit: bool, worst_first: bool
) -> Outline:
    def clicked(before: Outline, at: int) -> Outline:
        points = list(before.points)
        points[at] = Point(*label.points_px[at].tolist(), hidden=bool(label.flags[at] == HIDDEN))
        after = structs.replace(before, points=tuple(points))
        return (
            assistance.complete(after, shape, photo.width, photo.height)
            if refit or not before.suggested
            else after
        )

    if outline is None:
        outline = Outline(1, (None,) * len(label.flags), (0, 0, 0, 0))
        for at in sorted(np.flatnonzero(label.flags), key=lambda at: label.flags[at] != VISIBLE)[
            :ENOUGH_POINTS
        ]:
            outline = clicked(outline, at)
    while outline.suggested:
        gaps = np.linalg.norm([(point.x, point.y) for point in outline.points] - label.points_px, axis=1)
        wrong = np.flatnonzero((gaps > TOLERANCE * boxes.longer_side(label.box)) & (label.flags > 0))
        if not len(wrong):
            break
        outline = clicked(outline, wrong[gaps[wrong].argmax() if worst_first else 0])
    return outline


def responsiveness(work: Path) -> dict[str, float]:
    """In Chromium, on a project of 5,000 photos: 40 labelled ones, and the rest of 12 megapixels.

    Opening runs from the start of the command until the first photo is on screen. A fit runs from the fourth
    click until the other landmarks are drawn, and an edit from a click until the page shows that it is saved.
    """
    root = work / "many"
    photos = scenes.write(scenes.stills(40, size=(800, 600)), root, truth=False).photos
    photo, label = next((each, label) for each in photos for label in each.labels if label.flags[:4].all())
    large = np.array(Image.open(photo.path).resize((4000, 3000)), float)
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1))
    Image.fromarray((large + grain).clip(0, 255).astype(np.uint8)).save(root / "0.jpg", quality=92)
    for index in range(1, MANY_PHOTOS - len(photos)):
        os.link(root / "0.jpg", root / f"{index}.jpg")
    with Server(root) as server:
        server.call("POST", "/api/import", name="labels.json")
    with chromium() as browser:
        page, started = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
        with Server(root) as server:
            page.goto(server.address)
            on_screen(page, 0, 0)
            figures = {"open_5000_photos_s": round(time.perf_counter() - started, 2)}
            server.wait_for(lambda state: state["categories"][0]["has_shape"] and not state["background"])
            page.get_by_text("4 more clicks").wait_for()

            def timed_ms(action: Callable[[], None], done: str) -> float:
                page.evaluate(_STOPWATCH, done)
                action()
                return page.evaluate("window.stopwatch")

            def four_clicks() -> tuple[float, float]:
                clicks = [lambda point=point: click_photo(page, *point) for point in 5 * label.points_px[:4]]
                edit = max(timed_ms(click, "Saved") for click in clicks[:3])
                fit = timed_ms(clicks[3], "suggested")
                page.keyboard.press("x")
                return edit, fit

            for name in ("", "_while_training"):
                if name:
                    server.call("POST", "/api/training", {})
                    server.wait_for(lambda state: state["training"]["share"] > 0.1)
                edits, fits = np.array([four_clicks() for _ in range(10)]).T
                figures |= {
                    f"fit_median_ms{name}": round(np.median(fits)),
                    f"fit_worst_ms{name}": round(fits.max()),
                }
                figures[f"edit_worst_ms{name}"] = round(edits.max())
            assert server.wait_for(bool)["training"]["state"] == "running"
    return figures


# The time from the next click until the page puts up an element with the given text.
_STOPWATCH = """text => void (window.stopwatch = new Promise((resolve) => {
  addEventListener("pointerup", (click) => {
    const observer = new MutationObserver((changes) => {
      const added = changes.flatMap((each) => [...each.addedNodes]);
      if (!added.some((node) => node.textContent.endsWith(text))) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - click.timeStamp));
    });
    for (const watched of document.querySelectorAll("#saved, .objects")) {
      observer.observe(watched, { childList: true });
    }
  }, { once: true, capture: true });
}))"""
