from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.cli import main
from partlift.data import video
from partlift.data.dataset import Category
from tests.render import cuboids

PRINTS = cuboids.printed(0)
FOUND = cuboids.detection(35, 25)
PHOTO = cuboids.render(FOUND, PRINTS)


class Oracle(partlift.Model):
    """Finds the box exactly, so that what is tested is the rendering and not the detector."""

    def __init__(self, shape=cuboids.SHAPE):
        head = SimpleNamespace(category=Category(1, "box"), shape=shape)
        super().__init__(SimpleNamespace(heads=[head], detector="synthesis"))

    def detect(self, photo, *, min_score, **options):
        small = replace(FOUND, score=0.95, bbox=np.array([0, 0, 9.0, 9]), translation=np.array([0, 0, 90.0]))
        return [found for found in (small, replace(FOUND, score=0.8)) if found.score >= min_score]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("partlift.api.synthesize.load", lambda *_, **__: Oracle())
    Image.fromarray(PHOTO).save("photo.png")
    return lambda *options: main(["synthesize", "box.partlift", "photo.png", *options])


@pytest.mark.parametrize(
    ("options", "angles"),
    [
        (["--azimuth", "55"], (55, 25)),
        (["--elevation", "40"], (35, 40)),
        (["--azimuth", "-310", "--elevation", "15"], (50, 15)),
        ([], (60, 25)),
    ],
)
def test_the_prominent_object_is_shown_from_the_viewpoint_asked_for(command, options, angles):
    assert command("-o", "out.png", *options) == 0
    target = cuboids.detection(*angles)
    assert cuboids.psnr_inside(target, np.array(Image.open("out.png")), cuboids.render(target, PRINTS)) > 28


@pytest.mark.parametrize("name", ["turn.gif", "turn.mp4"])
def test_a_turntable_goes_once_round(command, name):
    pytest.importorskip("av")
    assert command("-o", name) == 0
    frames = [frame.pixels for frame in video.frames(name)]
    assert len(frames) == 90
    for index in (0, 30, 89):
        target = cuboids.detection(35 + 4 * index, 25)
        assert cuboids.psnr_inside(target, frames[index], cuboids.render(target, PRINTS)) > 23


def test_unfolding_lays_three_faces_in_a_row(command):
    assert command("-o", "faces.jpg", "--unfold") == 0
    width, height = Image.open("faces.jpg").size
    assert 2.3 < width / height < 3.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "out.png", "--min-score", "0.99"], "photo.png: no box was found"),
        (["-o", "photo.png"], "also an input"),
        (["-o", "out.txt"], "must end in"),
        (["-o", "out.gif", "--unfold"], "must end in"),
        (["-o", "out.png", "--unfold", "--azimuth", "0"], "takes no --azimuth"),
        (["-o", "out.png", "--azimuth", "nan"], "--azimuth is nan"),
        (["-o", "out.png", "--elevation", "120"], "--elevation is 120"),
        (["-o", "out.png", "--category", "cat"], 'no category "cat"'),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(command, tmp_path, capsys, options, message):
    assert command(*options) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["photo.png"]


def test_a_model_without_the_needed_shape_is_refused():
    with pytest.raises(partlift.InputError, match="boxes alone"):
        partlift.synthesize(Oracle(None), PHOTO)
    with pytest.raises(partlift.InputError, match="--shape cuboid"):
        partlift.synthesize(Oracle(replace(cuboids.SHAPE, kind="learned")), PHOTO, unfold=True)
