import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.cli import main
from partlift.data import formats
from tests.shape.simulation import VAN, box, simulate

CLEAN = simulate(VAN, 40, azimuth=(20, 100), hide=False)


def spoil(index, label):
    points = label.points_px
    changes = [
        {"points_px": points[[1, 0, *range(2, 12)]]},
        {"points_px": points + np.eye(12)[6, :, None] * 80},
        {"box": label.box * [1, 1, 0.5, 1]},
        {"flags": label.flags * (np.arange(12) != 3), "points_px": points * (np.arange(12) != 3)[:, None]},
    ]
    return replace(label, **changes[index]) if index < len(changes) else label


@pytest.fixture
def spoilt(tmp_path):
    dataset = CLEAN.changed(spoil).dataset
    *photos, last = dataset.photos
    photos.append(replace(last, labels=(*last.labels, replace(last.labels[0], id=41))))
    formats.write(replace(dataset, photos=tuple(photos)), tmp_path / "labels.json")
    return tmp_path / "labels.json"


def test_clean_labels_have_no_problem_but_lack_views():
    report = partlift.check(CLEAN.dataset)
    assert report.problems == ()
    assert {"rear", "rear left", "rear right"} <= set(report.categories["thing"].coverage.lacking)
    assert "right" not in report.categories["thing"].coverage.lacking
    assert "Add photos from: " in report.text()


def test_each_kind_of_fault_is_found_and_plotted(spoilt, capsys):
    assert main(["check", str(spoilt), "--json", "--plot", str(spoilt.with_name("views.png"))]) == 0
    printed = capsys.readouterr()
    found = {
        each["annotation_id"]: (each["kind"], each["landmarks"])
        for each in json.loads(printed.out)["problems"]
    }
    assert found.pop(3)[0] == "box"
    assert found == {
        1: ("swapped", ["left_front_wheel", "right_front_wheel"]),
        2: ("misplaced", ["left_taillight"]),
        41: ("duplicate", []),
    }
    assert "40 photo(s) were not found" in printed.err
    with Image.open(spoilt.with_name("views.png")) as picture:
        assert len(picture.getcolors(1 << 16)) > 5


def test_the_fixed_copy_is_the_clean_data(spoilt):
    fixed = spoilt.with_name("fixed.json")
    assert main(["check", str(spoilt), "--fix", "-o", str(fixed), "--drop", "left_rear_roof"]) == 0
    labels, truth = (
        [label for _, label in each.objects("thing")] for each in (formats.read(fixed), CLEAN.dataset)
    )
    np.testing.assert_allclose(
        [each.points_px for each in labels], [each.points_px for each in truth], atol=5
    )
    assert labels[3].flags[3] == 1
    assert partlift.check(fixed).problems == ()


def test_a_turned_numbering_is_no_fault_of_a_plain_box():
    half_turn = [6, 7, 4, 5, 2, 3, 0, 1]
    scenes = simulate(box(1, 0.6, 0.4), 30, elevation=(15, 40)).changed(
        lambda at, label: (
            replace(label, points_px=label.points_px[half_turn], flags=label.flags[half_turn])
            if at % 9 == 0
            else label
        )
    )
    assert partlift.check(scenes.dataset, shape="cuboid").problems == ()


def test_too_few_labels_for_a_shape_are_still_summarised():
    assert "Not checked against a 3D shape: too few labels" in partlift.check(simulate(VAN, 3).dataset).text()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--fix"],
        ["--fix", "-o", "labels.json"],
        ["--fix", "-o", "new"],
        ["--plot", "a.txt"],
        ["--to", "yolo"],
    ],
)
def test_a_wrong_call_changes_nothing(spoilt, arguments, monkeypatch):
    monkeypatch.chdir(spoilt.parent)
    before = spoilt.read_bytes()
    assert main(["check", "labels.json", *arguments]) == 2
    assert spoilt.read_bytes() == before
    assert list(spoilt.parent.iterdir()) == [spoilt]
