"""Reading and converting labels, and decoding photos."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import check_output

import cv2
import numpy as np
from PIL import Image

from benchmarks.harness import DATA, Figures, partlift, score
from partlift.data import formats, photos

_OUTPUTS = {"coco": "labels.json", "yolo": "yolo", "cvat": "labels.xml"}
_LANDMARKS, _OBJECTS_A_PHOTO = 20, 10
_MEASURE = """
import os, resource, sys, time
if os.fork():  # A process inherits its starter's peak memory, and this one's child does not.
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
{imports}
start = time.process_time()
{call}(sys.argv[1])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.process_time() - start, peak / 1e9)
"""


def run(work: Path) -> dict[str, Figures]:
    return _real_exports(work) | _round_trips(work) | _loading(work) | _decoding(work)


def _real_exports(work: Path) -> dict[str, Figures]:
    scores = []
    for expected in sorted((DATA / "formats").glob("*/expected.json")):
        entry, output = expected.parent / json.loads(expected.read_bytes())["entry"], work / "export.json"
        partlift("convert", entry, "-o", output, "--to", "coco")
        scores.append(score("labels", expected, output))
    totals = {name: sum(each[name] for each in scores) for name in scores[0]}
    return {"real exports": {"cases": len(scores), **totals}}


def _round_trips(work: Path) -> dict[str, Figures]:
    """Training sees only what is compared here, so no difference means the same model."""
    source, rows = DATA / "voc" / "car_train.json", {}
    for to in ("yolo", "cvat"):
        partlift("convert", source, "-o", work / f"car_{to}", "--to", to)
        before, after = formats.read(source), formats.read(work / f"car_{to}")
        pairs = list(zip(before.photos, after.photos, strict=True))
        labels = [
            pair
            for a, b in pairs
            for pair in zip(
                *(sorted(each.labels, key=lambda label: label.id) for each in (a, b)), strict=True
            )
        ]
        rows[f"voc/car through {to}"] = {
            "changed_categories": int(before.categories != after.categories),
            "changed_photos": sum(a.path.read_bytes() != b.path.read_bytes() for a, b in pairs),
            "changed_flags": sum(int((a.flags != b.flags).sum()) + (a.crowd != b.crowd) for a, b in labels),
            "largest_shift_px": round(
                max(
                    float(np.abs(np.r_[(a.points_px - b.points_px).ravel(), a.box - b.box]).max())
                    for a, b in labels
                ),
                6,
            ),
        }
    return rows


def _loading(work: Path, counts: tuple[int, ...] = (10_000, 100_000)) -> dict[str, Figures]:
    """Each in a new process. Memory is the peak, with the interpreter."""
    rows = {}
    for count in counts:
        source = _made_up(work / f"made_up_{count}", count)
        peer_s, _ = _measured("from pycocotools.coco import COCO", "COCO", source)
        for to, name in _OUTPUTS.items():
            path = source.parent / "converted" / name
            partlift("convert", source, "-o", path, "--to", to)
            if to == "yolo":  # As another tool would export it.
                (path / "partlift.json").unlink()
            seconds, peak_gb = _measured("from partlift.data import formats", "formats.read", path)
            rows[f"load {count} objects, {to}"] = {
                "seconds": round(seconds, 2),
                "peak_gb": round(peak_gb, 2),
                "times_pycocotools": round(seconds / peer_s, 1),
            }
    return rows


def _made_up(folder: Path, count: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    content = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes()
    images = [
        {"id": at, "file_name": f"{at}.jpg", "width": 64, "height": 48}
        for at in range(count // _OBJECTS_A_PHOTO)
    ]
    for image in images:
        (folder / str(image["file_name"])).write_bytes(content)
    annotations = [
        {"id": at, "image_id": at // _OBJECTS_A_PHOTO, "category_id": 1, "bbox": [1, 2, 40, 30]}
        | {"keypoints": [value for x, y in points.tolist() for value in (x, y, 2)]}
        for at, points in enumerate(random.uniform(0, 48, (count, _LANDMARKS, 2)).round(2))
    ]
    categories = [{"id": 1, "name": "part", "keypoints": [f"point_{at}" for at in range(_LANDMARKS)]}]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "labels.json").write_text(json.dumps(document))
    return folder / "labels.json"


def _measured(imports: str, call: str, path: Path) -> tuple[float, float]:
    printed = check_output([sys.executable, "-c", _MEASURE.format(imports=imports, call=call), str(path)])
    seconds, peak_gb = map(float, printed.splitlines()[-1].split())
    return seconds, peak_gb


def _decoding(work: Path) -> dict[str, Figures]:
    rows, path = {}, work / "photo.jpg"
    for size in ((500, 375), (4000, 3000), (8000, 6000)):
        with Image.open(min((DATA / "voc" / "images").iterdir())) as image:
            image.resize(size).save(path, quality=92)
        ours, peer = _best_ms(partial(photos.load, path)), _best_ms(partial(cv2.imread, str(path)))
        name = f"decode a JPEG of {size[0] * size[1] / 1e6:.2g} megapixels"
        rows[name] = {"ms": round(ours, 1), "times_opencv": round(ours / peer, 2)}
    return rows


def _best_ms(call: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)
