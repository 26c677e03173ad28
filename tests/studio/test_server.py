import http.client
import io
import itertools
import json
import threading

import pytest
from PIL import Image

from benchmarks.studio_server import Server
from partlift.cli import main
from partlift.studio import server as serving


def sheet(x):
    points = [{"x": x, "y": 5}, None, None, None]
    return {"objects": [{"category_id": 1, "points": points, "box": [0, 0, 9, 9]}]}


def test_it_listens_on_loopback_only():
    with serving._listening(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_only_its_own_page_is_answered(server):
    own = {"Host": f"localhost:{server.port}", "Origin": f"http://localhost:{server.port}"}
    assert server.call("POST", "/api/rescan", headers=own | {"Sec-Fetch-Site": "same-origin"}).status == 200
    for foreign in [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
        {"Sec-Fetch-Site": "cross-site"},
    ]:
        assert server.call("POST", "/api/rescan", headers=foreign).status == 403, foreign
        assert server.call("GET", "/api/photo", headers=foreign, name="a.jpg").status == 403, foreign
    assert "default-src 'self'" in server.call("GET", "/").headers["Content-Security-Policy"]


def test_nothing_outside_the_folder_is_served(root, server):
    outside = root.parent / "outside.jpg"
    (root / "link.jpg").symlink_to(outside)
    (root / "up").symlink_to(root.parent)
    (root / "inner.jpg").symlink_to(root / "a.jpg")
    server.call("POST", "/api/rescan")
    listed = [photo["name"] for photo in server.wait_for(bool)["photos"]]
    assert listed == ["a.jpg", "b.jpg", "inner.jpg", "yard/c.png"]
    (root / "b.jpg").unlink()
    (root / "b.jpg").symlink_to(outside)  # After it was listed.
    names = ["../outside.jpg", str(outside), "link.jpg", "up/outside.jpg", "b.jpg", "studio-labels.json"]
    for name, route in itertools.product(names, ["photo", "thumbnail", "sheet"]):
        assert server.call("GET", f"/api/{route}", name=name).status == 404, name
    assert server.call("POST", "/api/import", name="../labels.json").status == 404
    assert server.call("GET", "/static/../server.py").status == 404


def test_a_photo_is_served_upright_with_no_turn_left_to_the_browser(root, server):
    exif = Image.Exif()
    for turn, size in [(6, (40, 60)), (1, (60, 40))]:
        exif[0x0112] = turn
        Image.new("RGB", (60, 40)).save(root / "a.jpg", exif=exif)
        for route in ("photo", "thumbnail"):
            served = Image.open(io.BytesIO(server.call("GET", f"/api/{route}", name="a.jpg").content))
            assert (served.size, dict(served.getexif())) == (size, {})


def test_uploads_are_limited_checked_and_kept_apart(root, server):
    def upload(name, content, headers=None):
        return server.call("POST", "/api/uploads", content, headers, name=name)

    a, b = (root / "a.jpg").read_bytes(), (root / "b.jpg").read_bytes()
    assert upload("../../a.jpg", a).json == upload("a.jpg", a).json == {"added": ["studio-photos/a.jpg"]}
    assert upload("a.jpg", b).json == {"added": ["studio-photos/a-2.jpg"]}
    assert upload("big.jpg", None, {"Content-Length": str(10**8 + 1)}).status == 413
    assert upload("big.mp4", None, {"Content-Length": str(2 * 10**9 + 1)}).status == 413
    for name, content in [("bad.jpg", b"words"), ("empty.jpg", b""), ("bad.mp4", b"words"), ("page.html", a)]:
        reply = upload(name, content)
        assert (reply.status, reply.json["error"].split()[0]) == (400, name)
    assert sorted(path.name for path in (root / "studio-photos").iterdir()) == ["a-2.jpg", "a.jpg"]
    assert not list(root.glob(".partlift-studio/temporary-*"))


def test_a_body_of_unstated_length_is_limited_too(server):
    assert server.call("PUT", "/api/categories", (b" " * 10**6 for _ in range(17))).status == 413


def test_a_malformed_request_gets_a_message(server):
    revision = server.call("GET", "/api/sheet", name="a.jpg").json["revision"]
    short = {"objects": [{"category_id": 1, "points": [], "box": [0, 0, 1, 1]}]}
    for body in [
        b"{",
        {"sheet": sheet("left"), "revision": revision},
        {"sheet": short, "revision": revision},
    ]:
        reply = server.call("PUT", "/api/sheet", body, name="a.jpg")
        assert reply.status == 400 and reply.json["error"]
    assert server.call("GET", "/api/sheet").json == {"error": "name: Field required"}
    assert "nothing to train on" in server.call("POST", "/api/training", {}).json["error"]


def test_a_kill_at_any_moment_loses_no_acknowledged_edit(project):
    acknowledged = 0
    for delay in (0.11, 0.23, 0.37):
        with Server(project.folder.root) as server:
            revision = server.call("GET", "/api/sheet", name="a.jpg").json["revision"]
            with pytest.raises((OSError, http.client.HTTPException)):
                for count, x in enumerate(itertools.count(acknowledged + 1)):
                    edit = {"sheet": sheet(x), "revision": revision}
                    revision = server.call("PUT", "/api/sheet", edit, name="a.jpg").json["revision"]
                    acknowledged = x
                    if count == 0:
                        threading.Timer(delay, server.kill).start()
        stored = json.loads(project.folder.labels_path.read_text())["annotations"][0]["keypoints"][0]
        assert acknowledged <= stored <= acknowledged + 1


def test_a_second_studio_on_the_same_folder_or_port_is_refused(root, server, capsys):
    assert main(["studio", str(root), "--port", "0"]) == 2
    assert main(["studio", str(root / "yard"), "--port", str(server.port)]) == 2
    assert main(["studio", str(root / "a.jpg")]) == 2
    said = capsys.readouterr().err
    assert "open in another studio" in said and f"port {server.port}" in said and "is a file" in said


def test_the_car_template_brings_its_shape(root):
    with Server(root) as server:
        car = server.call("GET", "/api/templates/car").json
        draft = {"name": "taxi", "landmarks": [{"name": name} for name in car["landmarks"]]}
        server.call(
            "PUT",
            "/api/categories",
            {"drafts": [draft], "revision": server.wait_for(bool)["categories_revision"]},
        )
        server.wait_for(lambda state: state["categories"][0]["has_shape"])
        clicks = {
            "left_front_wheel": (45, 70),
            "left_back_wheel": (155, 70),
            "left_headlight": (15, 50),
            "left_back_roof": (150, 22),
        }
        points = [
            dict(zip("xy", clicks[name], strict=True)) if name in clicks else None
            for name in car["landmarks"]
        ]
        asked = {
            "outline": {"category_id": 1, "points": points, "box": [15, 22, 140, 48]},
            "width": 200,
            "height": 100,
        }
        fitted = dict(
            zip(car["landmarks"], server.call("POST", "/api/fit", asked).json["points"], strict=True)
        )
    assert fitted["left_taillight"]["x"] > 160 and fitted["left_taillight"]["suggested"]
    assert fitted["right_front_wheel"]["hidden"] and not fitted["left_mirror"]["hidden"]
