"""Every command and snippet of the manual runs, on rendered scenes under the names that the pages use.

Training has its own tests, so here it checks its options and then hands back a stored model of its method.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift import cli, features
from partlift.data import photos, video
from partlift.features.hog import Hog
from partlift.geometry.pose import Viewpoint
from partlift.render import scenes
from partlift.training import trainer
from partlift.training.views import trainer as view_trainer
from tests import turntable

ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests/stored"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```|^```sh\n(.*?)^```|^    (partlift [^\n]*)", re.M | re.S)
# These need other machines, or a model of boxes, so they are only parsed.
ELSEWHERE = ("--cluster head:", "--device cuda", "--unfold")
ALIASES = {
    "truck.jpg": [
        "photo.jpg",
        "yard.jpg",
        "street.jpg",
        "left.jpg",
        "yard/a.jpg",
        "new/a.jpg",
        "archive/a.jpg",
    ],
    "crate.png": ["shelf.jpg", "mug.jpg", "rooms/a.png"],
    "synthesis.partlift": ["car", "car.partlift", "forklift.partlift", "appliance.partlift"],
}
CAMERA = "image_width: 320\nimage_height: 240\ncamera_matrix: {data: [400, 0, 160, 0, 400, 120, 0, 0, 1]}\n"


def examples(page):
    """Python snippets as text, and commands as lists of arguments."""
    for snippet, block, line in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        commands = [each for each in (block or line).splitlines() if each.startswith("partlift ")]
        yield from [snippet] if snippet else (shlex.split(each, comments=True)[1:] for each in commands)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for name, aliases in ALIASES.items():
        for alias in aliases:
            (folder / alias).parent.mkdir(exist_ok=True)
            shutil.copyfile(STORED / name, folder / alias)
    for name in ("camera.yaml", "calibration.yaml"):
        (folder / name).write_text(CAMERA)

    labels = json.loads(scenes.write(scenes.stills(16, seed=1), folder).source.read_text())
    scenes.write(scenes.stills(2), folder / "export")
    (folder / "test.json").write_text(json.dumps(labels))
    kinds = [labels["categories"][0] | {"id": at, "name": f"kind {at}"} for at in (1, 2)]
    sorted_out = [each | {"category_id": 1 + at % 2} for at, each in enumerate(labels["annotations"][:8])]
    for name in ("appliances.json", "boxes.json", "cubes.json"):
        (folder / name).write_text(json.dumps(labels | {"categories": kinds, "annotations": sorted_out}))

    clip = [scene.pixels for scene in scenes.clip(4, size=(320, 240))]
    (folder / "frames").mkdir()
    for index, pixels in enumerate(clip):
        Image.fromarray(pixels).save(folder / f"frames/{index}.png")
    for name in ("drive.mp4", "gate.mp4"):
        with video.writing(folder / name) as writer:
            for index, pixels in enumerate(clip):
                writer.write(pixels, index / 25)

    Image.fromarray(np.roll(photos.load(folder / "left.jpg").pixels, 9, axis=1)).save(folder / "right.jpg")
    points = np.random.default_rng(0).uniform(20, 200, (30, 2))
    np.savetxt(folder / "matches.csv", np.hstack([points, points + np.array([9, 0])]), delimiter=",")
    for name in ("photos", "more-photos"):
        turntable.write(folder / name / "crate/walkaround", range(0, 360, 30))
    return folder


@pytest.fixture
def stage(files, tmp_path, monkeypatch):
    """A fresh copy of the files to work in, and the names that a page's prose introduces."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "stage"))

    def stored(_data, options, *_):
        return partlift.load(STORED / f"{options.detector}.partlift")

    monkeypatch.setattr(trainer, "train", stored)
    monkeypatch.setattr(view_trainer, "train", stored)
    monkeypatch.setattr(features, "load", lambda *_: Hog())
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    model, pixels = partlift.load("car"), photos.load("photo.jpg").pixels
    [found] = model.detect(pixels)
    frame = np.pad(pixels, ((0, 135), (0, 922), (0, 0)))  # The size that the example's camera has.
    given = {"model": model, "pixels": pixels, "frame": frame, "time": 0.0, "found": found}
    return given | {"partlift": partlift, "other_detection": found, "rotation": Viewpoint(50, 10, 0).rotation}


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, stage):
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), stage)
        elif any(option in " ".join(example) for option in ELSEWHERE):
            cli.app.parse_args(example, exit_on_error=False)
        else:
            assert cli.main(example) == 0, example


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
