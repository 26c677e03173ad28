"""From a folder of photos to a downloaded result, in Chromium, on rendered scenes whose truth is known."""

import json
import struct

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from benchmarks.studio_server import Server, click_photo, on_screen
from partlift.data import formats
from partlift.data.dataset import HIDDEN
from partlift.data.results import from_record
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.render import scenes
from partlift.studio.folder import Folder

BY_CLICKING, LABELLED, PHOTOS = 2, 30, 33


def name_the_landmarks(page):
    page.get_by_role("button", name="Your own object").click()
    page.get_by_label("Object", exact=True).fill("truck")
    page.get_by_label("New landmarks").fill(", ".join(scenes.TRUCK.landmarks))
    page.keyboard.press("Enter")
    for a, b in scenes.TRUCK.edges[:2]:
        page.get_by_label(f"Edge from {scenes.TRUCK.landmarks[a]}").select_option(str(b))
    page.get_by_role("button", name="Save").click()


def draw_box(page, box):
    page.keyboard.press("b")
    page.mouse.move(*on_screen(page, *box[:2]))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *(box[:2] + box[2:])))
    page.mouse.up()


def label_by_clicking(page, photo):
    expect(page.locator("#label-page .title")).to_contain_text(photo.path.name)
    for label in photo.labels:
        on_screen(page, 0, 0)
        page.keyboard.press("n")
        for (x, y), flag in zip(label.points_px, label.flags, strict=True):
            if flag:
                click_photo(page, x, y, button="right" if flag == HIDDEN else "left")
            else:
                page.keyboard.press("ArrowDown")
        draw_box(page, label.box)
    page.keyboard.press("Enter")


def label_by_request(server, photo):
    """As the page would send it. Clicking every photo would only make the test longer."""
    objects = [
        {
            "category_id": 1,
            "points": [
                {"x": x, "y": y, "hidden": v == HIDDEN} if v else None
                for x, y, v in np.c_[label.points_px, label.flags].tolist()
            ],
            "box": label.box.tolist(),
            "box_by": "user",
            "crowd": label.crowd,
        }
        for label in photo.labels
    ]
    revision = server.call("GET", "/api/sheet", name=photo.path.name).json["revision"]
    edit = {"sheet": {"objects": objects, "done": True}, "revision": revision}
    assert server.call("PUT", "/api/sheet", edit, name=photo.path.name).status == 200


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def test_from_an_empty_project_to_the_download(tmp_path, open_page):
    truth = scenes.write(scenes.stills(PHOTOS), tmp_path / "scenes", truth=False).photos
    root = truth[0].path.parent
    originals = {photo.path: photo.path.read_bytes() for photo in truth}
    with Server(root) as server:
        page = open_page(server)
        name_the_landmarks(page)
        for photo in truth[:BY_CLICKING]:
            label_by_clicking(page, photo)
        expect(page.locator("#saved")).to_have_text("Saved")
        stored = formats.read(root / "studio-labels.json")
        assert (stored.categories[0].mirror, len(stored.categories[0].edges)) == (scenes.TRUCK.mirror, 2)
        for photo, true in zip(stored.photos, truth[:BY_CLICKING], strict=True):
            for label, true_label in zip(photo.labels, true.labels, strict=True):
                assert np.abs(label.points_px - true_label.points_px).max() < 0.5
                assert np.abs(label.box - true_label.box).max() < 1
                assert (label.flags == true_label.flags).all()
        for photo in truth[BY_CLICKING:LABELLED]:
            label_by_request(server, photo)

        page.get_by_role("link", name="Train", exact=True).click()
        page.get_by_label("Kind of model").select_option("quick")
        page.get_by_role("button", name="Train").click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".outcome")).to_have_text("Cancelled.")
        assert not (root / "studio-model.partlift").exists()
        page.get_by_role("button", name="Train").click()
        page.wait_for_function("() => document.querySelector('.running progress').value > 0", timeout=120_000)
        expect(page.locator(".outcome")).to_contain_text("Trained in", timeout=240_000)
        expect(page.locator(".figure")).to_have_count(4)
        expect(page.locator(".card").first).to_be_visible()

        page.get_by_role("link", name="Try it").click()
        scene = next(scenes.stills(1, seed=1))
        Image.fromarray(scene.pixels).save(tmp_path / "new.png")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a photo").click()
        chooser.value.set_files(tmp_path / "new.png")
        expect(page.locator(".orbit[data-shown]")).to_be_visible()
        found, (true,) = from_record(json.loads(downloaded(page, "JSON"))[0]), scene.truth
        errors = np.linalg.norm(found.keypoints[:, :2] - true.keypoints[:, :2], axis=1)
        assert (found.category, found.file_name) == ("truck", "new.png")
        assert boxes.iou(found.bbox, true.bbox) > 0.5
        assert np.median(errors) < 0.1 * boxes.longer_side(true.bbox)
        assert angle_between_deg(found.viewpoint.rotation, true.viewpoint.rotation) < 30
        expect(page.locator("#try-page .selected .mark.visible")).to_have_count(
            found.visibility.count("visible")
        )
        glb = downloaded(page, "glTF")
        document = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])
        assert glb[:4] == b"glTF" and document["images"]
        assert np.allclose(document["nodes"][0]["extras"]["landmarks_3d"], found.landmarks_3d, atol=1e-3)

        # The model now pre-labels, offers its least sure photo next, and adds nothing to training by itself.
        state = server.wait_for(lambda state: len(state["least_sure"]) == PHOTOS - LABELLED)
        page.goto(server.address)
        title, suggested = page.locator("#label-page .title .name"), page.locator(".objects .tag")
        expect(title).to_have_text(state["least_sure"][0])
        page.goto(f"{server.address}#label/{truth[LABELLED].path.name}")
        expect(title).to_have_text(truth[LABELLED].path.name)
        on_screen(page, 0, 0)
        expect(suggested.first).to_be_visible()
        while suggested.count():
            page.keyboard.press("x")
        expect(page.locator("#saved")).to_have_text("Saved")
        assert len(Folder(root).dataset().photos) == LABELLED
        draw_box(page, truth[LABELLED].labels[0].box)
        expect(page.locator("#label-page .drawing path.mark")).to_have_count(len(scenes.TRUCK.landmarks))
        expect(page.locator("#saved")).to_have_text("Saved")
        assert server.wait_for(bool)["trainable"] == state["trainable"]
        page.keyboard.press("Enter")
        server.wait_for(lambda now: now["trainable"] == state["trainable"] + 1)
        expect(title).to_have_text(next(x for x in state["least_sure"] if x != truth[LABELLED].path.name))

        page.get_by_role("link", name="Explore").click()
        expect(page.get_by_text("Each patch is")).to_be_visible()
        first = page.locator("#explore-page .mark").first
        for slider, value in [("Azimuth", "200"), ("Mode 1", "3"), ("Focal length", "20")]:
            x, picture = (
                first.get_attribute("cx"),
                page.locator("#explore-page canvas").evaluate("c => c.toDataURL()"),
            )
            page.get_by_label(slider, exact=True).fill(value)
            expect(first).not_to_have_attribute("cx", x)
            assert page.locator("#explore-page canvas").evaluate("c => c.toDataURL()") != picture
    assert all(path.read_bytes() == content for path, content in originals.items())
