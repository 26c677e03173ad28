import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.studio_server import Server, chromium
from partlift.render import scenes
from partlift.shape.learning import learn
from partlift.studio.folder import Folder
from partlift.studio.project import Project
from partlift.studio.schema import Draft, Landmark


@pytest.fixture
def root(tmp_path):
    """A folder of three 200 x 100 photos, beside a fourth that is outside it."""
    for seed, name in enumerate(["photos/a.jpg", "photos/b.jpg", "photos/yard/c.png", "outside.jpg"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pixels = np.random.default_rng(seed).integers(0, 255, (10, 20, 3), np.uint8)
        Image.fromarray(pixels).resize((200, 100)).save(tmp_path / name)
    return tmp_path / "photos"


@pytest.fixture
def project(root):
    """With one category, a kite of four landmarks."""
    folder = Folder(root)
    folder.rescan()
    project = Project(folder)
    landmarks = Landmark("nose"), Landmark("left_tip", 2), Landmark("right_tip", 1), Landmark("tail")
    project.save_categories([Draft("kite", landmarks, ((0, 1), (0, 2)))], project.labels.categories_revision)
    return project


@pytest.fixture
def server(project):
    with Server(project.folder.root) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def open_page(browser):
    """Opens tabs, and afterwards fails the test if any threw an error or asked for another address."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(30_000)
    expect.set_options(timeout=30_000)

    def opened(server):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda each: server.address in each.url or faults.append(each.url))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(server.address)
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture(scope="package")
def truck_labels(tmp_path_factory):
    return scenes.write(scenes.stills(24), tmp_path_factory.mktemp("trucks"), truth=False)


@pytest.fixture(scope="package")
def truck_shape(truck_labels):
    return learn(truck_labels, scenes.TRUCK).shape
