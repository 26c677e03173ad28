import json
import runpy
from dataclasses import replace
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pytest

import partlift
from partlift.cli import main
from partlift.data.detection import Part
from partlift.geometry import boxes as box_geometry
from partlift.model.model import Model
from partlift.render import scenes
from partlift.shape.learning import learn
from partlift.tasks.report import gallery


class Oracle(Model):
    """Answers with each scene's truth, after `spoil`, so that the right figures are known."""

    def __init__(self, world, spoil=lambda found: found):
        self.world, self.spoil = world, spoil
        self.stored = SimpleNamespace(
            detector="synthesis",
            heads=[SimpleNamespace(category=world.dataset.categories[0], shape=world.shape)],
        )

    def detect(self, picture, *, boxes=None, **options):
        found = [self.spoil(each) for each in self.world.truth[picture.name]]
        return [each for each in found if each]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    stills = list(scenes.stills(30, seed=3))
    dataset = scenes.write(stills, tmp_path_factory.mktemp("scenes"))
    truth = {
        photo.file_name: [
            replace(found, annotation_id=label.id, score=0.9)
            for label in photo.labels
            for found in scene.truth
            if not label.crowd and np.allclose(found.bbox, label.box, atol=0.1)
        ]
        for photo, scene in zip(dataset.photos, stills, strict=True)
    }
    return SimpleNamespace(dataset=dataset, truth=truth, shape=learn(dataset, dataset.categories[0]).shape)


def edited(dataset, category=None, label=lambda label: label):
    photos = tuple(replace(photo, labels=tuple(map(label, photo.labels))) for photo in dataset.photos)
    return replace(dataset, categories=(category or dataset.categories[0],), photos=photos)


def test_a_perfect_model_gets_full_marks(world):
    figures = partlift.evaluate(Oracle(world), world.dataset).figures
    assert figures["ap50"] == figures["pck05_all"] == figures["viewpoint_within10"] == 100
    assert figures["categories"]["truck"]["objects"] == figures["objects"] > 20


def test_landmarks_are_matched_by_name(world):
    backwards = edited(
        world.dataset,
        replace(scenes.TRUCK, landmarks=scenes.TRUCK.landmarks[::-1]),
        lambda label: replace(label, points_px=label.points_px[::-1], flags=label.flags[::-1]),
    )
    assert partlift.evaluate(Oracle(world), backwards).figures["pck05_all"] == 100


def test_names_that_do_not_match_are_an_error(world):
    first, *rest = scenes.TRUCK.landmarks
    with pytest.raises(partlift.InputError, match=f"lacks .*{first}.* instead: nose"):
        partlift.evaluate(
            Oracle(world), edited(world.dataset, replace(scenes.TRUCK, landmarks=("nose", *rest)))
        )
    with pytest.raises(partlift.InputError, match=r'no category "truck".* It has: lorry'):
        partlift.evaluate(Oracle(world), edited(world.dataset, replace(scenes.TRUCK, name="lorry")))


def test_data_with_boxes_alone_gets_the_detection_figures(world, tmp_path):
    boxes = edited(
        world.dataset,
        replace(scenes.TRUCK, landmarks=(), edges=(), mirror=None),
        lambda label: replace(label, points_px=np.zeros((0, 2)), flags=np.zeros(0, int), extra={}),
    )
    figures = partlift.evaluate(Oracle(world), boxes, report=tmp_path / "report.html").figures
    assert figures["ap50"] == 100
    assert "pck10_all" not in figures


def test_the_report_asks_for_the_side_that_fails_even_without_true_viewpoints(world, tmp_path):
    def blind_to_the_rear(found):
        return None if abs(found.viewpoint.azimuth - 180) < 67 else found

    unposed = edited(world.dataset, label=lambda label: replace(label, extra={}))
    partlift.evaluate(Oracle(world, blind_to_the_rear), unposed, report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "more objects seen from the rear" in page
    assert "more objects seen from the front" not in page
    assert "Missed objects" in page


def test_the_report_names_a_weak_landmark_and_keeps_users_text_as_text(world, tmp_path):
    markup = '<script>"&'
    worst = np.sum([label.flags == 2 for _, label in world.dataset.objects("truck")], axis=0).argmax()
    names = tuple(markup if at == worst else name for at, name in enumerate(scenes.TRUCK.landmarks))
    renamed = SimpleNamespace(
        **vars(world) | {"dataset": edited(world.dataset, replace(scenes.TRUCK, landmarks=names))}
    )

    def one_landmark_out(found):
        return replace(
            found, keypoints=found.keypoints + np.outer(np.arange(len(names)) == worst, (60, 0, 0))
        )

    partlift.evaluate(Oracle(renamed, one_landmark_out), renamed.dataset, report=tmp_path / "report.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text("utf-8"))
    assert f"Label 10 to 20 more objects that clearly show {markup}." in texts
    assert "script" not in dict(tags)
    links = [attributes[key] for _, attributes in tags for key in ("href", "src") if key in attributes]
    assert len(links) == 6
    assert all(link.startswith("data:image/jpeg") for link in links)


def test_a_cards_parts_are_drawn_where_its_box_is(world, monkeypatch):
    photo, drawn = world.dataset.photos[0], []
    found = world.truth[photo.file_name][0]
    found = replace(found, parts=(Part(0, 1.0, box_geometry.corners(found.bbox)),))
    monkeypatch.setattr(gallery, "draw", lambda pixels, shown, _: drawn.extend(shown) or pixels)
    alarm = SimpleNamespace(outcome="miss", photo=photo, detection=found)
    gallery.false_alarms(SimpleNamespace(ranking=SimpleNamespace(matches=[alarm]), category=scenes.TRUCK))
    np.testing.assert_allclose(drawn[0].parts[0].polygon, box_geometry.corners(drawn[0].bbox))


def test_the_command_prints_the_reference_scorers_figures(shared, truck_file, tmp_path, capsys):
    labels = str(scenes.write(scenes.stills(6, seed=4), tmp_path / "test").source)
    model, given, found = str(truck_file), str(tmp_path / "given.json"), str(tmp_path / "found.json")
    assert main(["detect", model, labels, "--boxes", "-o", given]) == 0
    assert main(["detect", model, labels, "--min-score", "0.01", "-o", found]) == 0
    capsys.readouterr()
    assert main(["evaluate", model, labels, "--json"]) == 0
    figures, reference = json.loads(capsys.readouterr().out), runpy.run_path(str(shared / "tools/score.py"))
    expected = reference["detection"](labels, found) | reference["landmarks"](labels, given)
    assert {name: figures[name] for name in expected} == expected


def test_an_unreadable_photo_is_reported_and_the_rest_are_scored(truck_file, tmp_path, capsys):
    dataset = scenes.write(scenes.stills(3, seed=4), tmp_path)
    broken = next(photo for photo in dataset.photos if photo.labels)
    broken.path.write_bytes(b"not a photo")
    report = tmp_path / "report.html"
    assert main(["evaluate", str(truck_file), str(dataset.source), "--report", str(report)]) == 1
    printed = capsys.readouterr()
    assert broken.path.name in printed.err
    assert "ap50" in printed.out
    assert broken.path.name in report.read_text("utf-8")
