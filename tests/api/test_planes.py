import json

import cv2
import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.cli import main
from partlift.matching import homographies
from tests.matching.streets import misclassified

_BLANK = np.zeros((480, 640, 3), np.uint8)


def test_two_walls_are_found_from_the_photos_alone(tmp_path):
    noise = np.random.default_rng(0).uniform(0, 255, (60, 80, 3)).astype(np.uint8)
    first = cv2.resize(noise, (400, 300), interpolation=cv2.INTER_CUBIC)
    columns, rows = np.meshgrid(np.arange(400, dtype=np.float32), np.arange(300, dtype=np.float32))
    second = cv2.remap(first, columns + 0.2 * np.abs(columns - 200), rows, cv2.INTER_CUBIC)
    Image.fromarray(first).save(tmp_path / "a.png")
    Image.fromarray(second).save(tmp_path / "b.png")
    a, b, result, picture = (str(tmp_path / name) for name in ("a.png", "b.png", "out.json", "out.png"))
    assert main(["planes", a, b, "-o", result, "--draw", picture]) == 0
    found = {name: np.array(value) for name, value in json.loads((tmp_path / "out.json").read_text()).items()}
    assert misclassified(1 + (found["matches"][:, 0] > 200), found["labels"]) < 5
    moved = homographies.apply(found["homographies"], np.array([[320.0, 150]]))
    assert np.abs(moved - [300, 150]).max(axis=-1).min() < 0.5
    assert Image.open(picture).size == (1600, 600)
    assert main(["planes", a, b, "-o", result, "--draw", a]) == 2


def test_a_real_pair_is_split_as_it_was_labelled(shared):
    stem = shared / "data/planes/neem"
    found = partlift.planes(f"{stem}_a.jpg", f"{stem}_b.jpg", matches=f"{stem}.csv")
    assert misclassified(np.load(f"{stem}.npz")["labels"].astype(int), found.labels) < 4


def test_blank_photos_have_no_plane_and_say_why(caplog):
    assert not len(partlift.planes(_BLANK, _BLANK).labels)
    assert "textured" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "xa,ya,xb,yb\n1.5,2,3,4\n5,6,7,8\n",
        "1.5,2,3,4\r\n\r\n5,6,7,8",
        "\ufeffMatches\n;;;\nXA;YA;XB;YB\n1,5;2;3;4\n5;6;7;8\n",
        "0,1,2,3\n1.5,2,3,4\n5,6,7,8\n",
        ",0,1,2,3\n0,1.5,2,3,4\n1,5,6,7,8\n",
        "# from a script\n  1.5e+00  2 3 4\n  5 6 7 8\n",
        ',x1,x2,y1,y2,score\n0,"1,5",3,2,4,0.9\n1,5,7,6,8,0.8\n',
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, "utf-8")
    found = partlift.planes(_BLANK, _BLANK, matches=tmp_path / "m.csv")
    assert found.matches.tolist() == [[1.5, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no match"),
        ("1,2,3,4\n1,2,3\n1,2,3,4", "line 2 has 3"),
        ("0,1,2,3,4\n", "line 1 has 5"),
        ("xa,ya,xb,yb\n1,2,nan,4\n", 'line 2: "nan"'),
        ("#N/A,2,3,4\n1,2,3,4", "line 1: .#N/A"),
        ("1,2,900,4\n", "xb 900, outside its photo of 640 x 480"),
        ("0.1,0.2,0.3,0.4\n", "Give pixels"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, text, message):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(partlift.InputError, match=message):
        partlift.planes(_BLANK, _BLANK, matches=tmp_path / "m.csv")
