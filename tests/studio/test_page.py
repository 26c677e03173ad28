"""The page in Chromium, without a model."""

import json
import shutil

import numpy as np
from playwright.sync_api import expect

from benchmarks.studio_server import Server, click_photo, on_screen
from partlift.data.naming import name_directions
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, view_rotation


def saved(page, root):
    """The first annotation, once the page says that all is saved."""
    expect(page.locator("#saved")).to_have_text("Saved")
    annotation = json.loads((root / "studio-labels.json").read_text())["annotations"][0]
    return annotation | {"keypoints": np.reshape(annotation["keypoints"], (-1, 3))}


def near(keypoints, expected):
    return np.allclose(keypoints, expected, atol=0.3)


def test_clicking_dragging_zooming_hiding_and_undoing(root, server, open_page):
    page = open_page(server)
    click_photo(page, 50, 20)
    page.keyboard.press("ArrowDown")
    page.mouse.wheel(0, -200)
    expect(page.locator("#label-page .viewport img")).not_to_be_in_viewport(ratio=1)
    click_photo(page, 80, 40, button="right")
    click_photo(page, 50, 60)
    assert near(saved(page, root)["keypoints"], [[50, 20, 2], [0, 0, 0], [80, 40, 1], [50, 60, 2]])

    page.mouse.move(*on_screen(page, 50, 60))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 60, 70), steps=3)
    page.mouse.up()
    page.keyboard.press("h")
    assert near(saved(page, root)["keypoints"][3], [60, 70, 1])
    assert near(saved(page, root)["partlift_studio"]["box"], [50, 20, 30, 50])

    page.keyboard.press("n")
    click_photo(page, 100, 30)
    expect(page.locator(".objects .row")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.locator("#label-page .title")).to_have_text("b.jpg")
    for _ in range(4):
        page.keyboard.press("Control+z")
    expect(page.locator("#label-page .title")).to_have_text("a.jpg")
    expect(page.locator(".objects .row")).to_have_count(1)
    assert near(saved(page, root)["keypoints"][3], [50, 60, 2])
    page.keyboard.press("Control+Shift+z")
    assert near(saved(page, root)["keypoints"][3], [60, 70, 2])


def test_four_clicks_on_a_box_suggest_its_other_corners_which_count_once_accepted(root, open_page):
    with Server(root) as server:
        page = open_page(server)
        page.get_by_role("button", name="Box").click()
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".hint")).to_contain_text("4 more clicks")
        corners = name_directions(server.wait_for(bool)["categories"][0]["landmarks"]) * (0.5, 0.3, 0.25)
        pose = Pose(view_rotation(np.array([35, 25, 0])), np.array([0, 0, 3.2]))
        truth = Camera.centred(230, 200, 100).project(pose.apply(corners))
        for x, y in truth[:4]:
            click_photo(page, x, y)
        expect(page.locator(".objects .tag")).to_have_text("suggested")
        waiting = saved(page, root)
        assert (waiting["iscrowd"], waiting["keypoints"][:, 2].tolist()) == (1, [2] * 4 + [0] * 4)

        page.keyboard.press("Enter")
        accepted = saved(page, root)
        assert (accepted["iscrowd"], accepted["keypoints"][:, 2].tolist()) == (0, [2] * 7 + [1])
        assert np.abs(accepted["keypoints"][:, :2] - truth).max() < 0.05 * max(accepted["bbox"][2:])


def test_two_tabs_cannot_silently_overwrite_each_other(root, server, open_page):
    first, second = open_page(server), open_page(server)
    on_screen(second, 0, 0)
    second.route("**/api/project*", lambda route: route.abort())  # It does not hear of the other's edit.
    click_photo(first, 50, 20)
    saved(first, root)
    click_photo(second, 150, 80)
    expect(second.get_by_role("alert")).to_contain_text("changed in another tab")
    assert near(saved(first, root)["keypoints"][0], [50, 20, 2])

    second.unroute_all()
    second.get_by_role("button", name="Keep mine").click()
    assert near(saved(second, root)["keypoints"][0], [150, 80, 2])
    expect(first.get_by_role("button", name="Undo")).to_be_disabled()  # Undoing would overwrite in turn.


def test_an_edit_made_while_the_server_is_down_is_saved_when_it_is_back(root, server, open_page):
    page = open_page(server)
    click_photo(page, 50, 20)
    server.kill()
    click_photo(page, 80, 40)
    expect(page.locator("#saved")).to_have_text("Not saved")
    with Server(root, server.port):
        assert near(saved(page, root)["keypoints"][:2], [[50, 20, 2], [80, 40, 2]])


def test_names_are_shown_as_text(root, open_page):
    photo, kind, landmark = "<i>1 & 50% #2?.jpg", "<i>kite</i>", "<i>nose</i> \"é'"
    (root / "a.jpg").rename(root / photo)
    with Server(root) as server:
        page = open_page(server)
        page.get_by_role("button", name="Your own object").click()
        page.get_by_label("Object", exact=True).fill(kind)
        page.get_by_label("New landmarks").fill(landmark)
        page.get_by_role("button", name="Save").click()
        click_photo(page, 50, 20)
        for selector, text in [(".title", photo), (".objects .name", f"{kind} 1"), (".caption", landmark)]:
            expect(page.locator(f"#label-page {selector}")).to_have_text(text)
        assert page.locator("i").count() == 0


def test_an_imported_export_shows_its_suspect_label_in_place(tmp_path, truck_labels, open_page):
    root = shutil.copytree(truck_labels.source.parent, tmp_path / "trucks")
    export = json.loads((root / "labels.json").read_text())
    wrong = next(each for each in export["annotations"] if each["keypoints"][2] == 2 and not each["iscrowd"])
    wrong["keypoints"][1] -= wrong["bbox"][3] * 0.8
    (root / "labels.json").write_text(json.dumps(export))
    with Server(root) as server:
        page = open_page(server)
        page.get_by_role("button", name="Import").click()
        page.get_by_label("Which photos to list").select_option("Suspect")
        page.locator(".photo", has_text=f"{wrong['image_id']:04}.jpg").click()
        expect(page.locator(".problem")).to_contain_text("left_front_wheel")
        ring = page.locator(".ring.suspect").bounding_box()
        centre = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
        assert np.allclose(centre, on_screen(page, *wrong["keypoints"][:2]), atol=2)
        assert server.wait_for(lambda state: state["categories"][0]["has_shape"])
