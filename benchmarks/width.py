"""Every command, its Python function and the studio's requests, on small and on large inputs."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import partlift
from benchmarks import harness, samples
from benchmarks.detector import trained
from benchmarks.harness import DATA, Figures
from benchmarks.scale import ROUGH, seconds
from benchmarks.studio_server import Server
from partlift.data import formats
from partlift.geometry import boxes

Case = tuple[str, list[object], Callable[[], object]]  # Its name, the command's arguments, and the function.


def _photos(work: Path) -> dict[str, Path]:
    car = samples.lone_cars()[0]
    return {
        "0.2 megapixels": Path(shutil.copy(car.path, work / "small.jpg")),
        "48 megapixels": samples.saved(work / "large.jpg", samples.enlarged(car, (8000, 6000))),
        **{
            f"{count} cars": samples.saved(
                work / f"{count}_cars.jpg", samples.car_park(count, (1920, 1080), 160)[0]
            )
            for count in (5, 50)
        },
    }


def _both(cases: Iterator[Case]) -> dict[str, Figures]:
    """The command starts a new process. The function runs in this one, with its model loaded."""
    rows = {}
    for name, arguments, function in cases:
        cost = harness.partlift(*arguments)
        rows[name] = {
            "command_s": cost.seconds,
            "peak_gb": cost.peak_gb,
            "function_s": round(seconds(function), 2),
        }
    return rows


def on_photos(work: Path) -> Iterator[Case]:
    car, photos, out = partlift.load("car"), _photos(work), work / "width"
    car.detect(photos["0.2 megapixels"])
    for name, path in photos.items():
        yield f"detect, {name}", ["detect", "car", path, "-o", out / "found.json"], partial(car.detect, path)
    for name in ("0.2 megapixels", "48 megapixels"):
        path, view = photos[name], out / "view.jpg"
        yield (
            f"detect --draw --mesh, {name}",
            ["detect", "car", path, "-o", out / "found.json", "--draw", out, "--mesh", out],
            lambda path=path: list(partlift.detect(car, path, draw=out, mesh=out)),
        )
        yield (
            f"synthesize, {name}",
            ["synthesize", "car", path, "-o", view],
            partial(partlift.synthesize, car, path, view),
        )
    (head,) = car.stored.heads
    heads = tuple(replace(head, category=replace(head.category, id=i, name=f"car_{i}")) for i in range(10))
    ten, path = (
        partlift.Model(replace(car.stored, heads=heads, tallies={}, held_out={})),
        photos["0.2 megapixels"],
    )
    ten.save(out / "ten.partlift")
    ten.detect(np.zeros((32, 32, 3), np.uint8))
    yield (
        "detect, 10 categories that all find the car",
        ["detect", out / "ten.partlift", path, "-o", out / "found.json"],
        partial(ten.detect, path),
    )
    yield "info, 10 categories", ["info", out / "ten.partlift"], partial(partlift.info, out / "ten.partlift")
    pair = [DATA / f"planes/neem_{side}.jpg" for side in "ab"]
    large = [
        samples.saved(
            out / path.name,
            samples.enlarged(replace(samples.lone_cars()[0], path=path, width=0), (8000, 6000)),
        )
        for path in pair
    ]
    for name, paths in (("0.2 megapixels", pair), ("48 megapixels", large)):
        yield (
            f"planes, {name}",
            ["planes", *paths, "-o", out / "planes.json"],
            partial(partlift.planes, *paths),
        )


def _labels(work: Path) -> dict[str, Path]:
    few = samples.trucks(work, 80)
    return {
        "7 landmarks": samples.with_landmarks(few, 7),
        "66 landmarks": samples.with_landmarks(few, 66),
        "10 categories": samples.with_categories(samples.trucks(work, 250), 10),
    }


def _model(work: Path, name: str, labels: Path) -> tuple[Path, Figures]:
    return trained(work, name.replace(" ", "_"), labels, *ROUGH)


def on_labels(work: Path) -> Iterator[Case]:
    out = work / "width"
    for name, labels in _labels(work).items():
        yield f"lift, {name}", ["lift", labels, "-o", out / "lifted.json"], partial(partlift.lift, labels)
        yield f"check, {name}", ["check", labels], partial(partlift.check, labels)
        xml = out / "labels.xml"
        yield (
            f"convert, {name}",
            ["convert", labels, "-o", xml, "--to", "cvat"],
            partial(partlift.convert, labels, xml, "cvat"),
        )
        model, dataset = _model(work, name, labels)[0], formats.read(labels)
        ten = samples.written(dataset, "ten", photos=dataset.photos[:: len(dataset.photos) // 10])
        yield f"evaluate 10 photos, {name}", ["evaluate", model, ten], partial(partlift.evaluate, model, ten)


def training(work: Path) -> dict[str, Figures]:
    return {f"train, {name}": _model(work, name, labels)[1] for name, labels in _labels(work).items()}


def small_objects() -> Figures:
    """Ten cars of 48 px in a 4K frame."""
    (pixels, truth), model, figures = samples.car_park(10, (3840, 2160), 48), partlift.load("car"), {}
    model.detect(pixels[:32, :32])
    for name, smallest in (("default", None), ("smallest_48", 48)):
        found: list[partlift.Detection] = []
        figures[f"{name}_s"] = round(
            seconds(lambda f=found, s=smallest: f.extend(model.detect(pixels, smallest=s))), 1
        )
        figures[f"{name}_found"] = sum(
            any(boxes.iou(each.bbox, box) > 0.5 for each in found) for box in truth
        )
    return figures


def _request_ms(server: Server, method: str, path: str, body: object = None, **query: object) -> int:
    replies = []
    span = seconds(lambda: replies.append(server.call(method, f"/api/{path}", body, **query)))
    assert replies[0].status < 300, replies[0].content
    return round(1000 * span)


def studio(work: Path) -> dict[str, Figures]:
    """A project of the labels with 66 landmarks, and the bundled model for its photos of cars."""
    root, rows = work / "width" / "project", {}
    shutil.rmtree(root, ignore_errors=True)
    labels = _labels(work)["66 landmarks"]
    shutil.copytree(labels.parent / "images", root / "images")
    shutil.copy(labels, root / "export.json")
    photos = {name: Path(shutil.copy(path, root)) for name, path in _photos(work).items() if name != "5 cars"}
    partlift.load("car").save(root / "studio-model.partlift")
    with Server(root) as server:
        ask = partial(_request_ms, server)
        row = rows["studio, 66 landmarks"] = {"import_ms": ask("POST", "import", name="export.json")}
        server.wait_for(lambda state: state["categories"][0]["has_shape"] and not state["background"])
        name = "images/0001.jpg"
        opened = server.call("GET", "/api/sheet", name=name).json
        outline = opened["sheet"]["objects"][0]
        clicked = outline | {
            "points": [p if at in (0, 3, 8, 13) else None for at, p in enumerate(outline["points"])]
        }
        row |= {
            "project_ms": ask("GET", "project"),
            "sheet_ms": ask("GET", "sheet", name=name),
            "save_ms": ask("PUT", "sheet", {key: opened[key] for key in ("sheet", "revision")}, name=name),
            "fit_ms": min(
                ask("POST", "fit", {"outline": clicked, "width": 320, "height": 240}) for _ in range(2)
            ),
            "shape_ms": ask("GET", f"shapes/{outline['category_id']}"),
        }
        server.wait_for(lambda state: not state["background"])
        ask("POST", "trials", name=name, own=True)
        for size, path in photos.items():
            rows[f"studio, {size}"] = {
                "thumbnail_ms": ask("GET", "thumbnail", name=path.name),
                "photo_ms": ask("GET", "photo", name=path.name),
                "detect_ms": ask("POST", "trials", name=path.name, own=True),
            }
    return rows


def run(work: Path) -> dict[str, Figures]:
    rows = _both(on_photos(work)) | training(work) | _both(on_labels(work))
    return rows | {"48 px cars in a 4K frame": small_objects()} | studio(work)
