import json

import pytest
from PIL import Image

from partlift.api import demo
from partlift.cli import main
from partlift.features import networks
from partlift.features.weights import UnreachableWeightsError


def test_with_no_network_the_demo_runs_on_hog_and_says_so(tmp_path, monkeypatch, capsys):
    def unreachable(*_):
        raise UnreachableWeightsError

    monkeypatch.setattr(networks, "_graph", unreachable)
    assert main(["demo", "-o", str(tmp_path)]) == 0
    assert "uses HOG" in capsys.readouterr().err
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["features"] == "hog"
    assert min(scores["ap50"], scores["pck10_visible"], scores["viewpoint_within30"]) > 70
    with Image.open(tmp_path / "demo.jpg") as picture:
        assert picture.width > 1000


def test_the_demo_leaves_a_user_s_folder_alone(tmp_path):
    (tmp_path / "train").mkdir()
    with pytest.raises(ValueError, match="would be overwritten"):
        demo.demo(tmp_path)
