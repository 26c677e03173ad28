import numpy as np
import pytest

from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.shape.known import read_landmarks

PART = Category(1, "part", ("tip", "left hole", "c"))
POINTS = [[0, 0, 1.5], [2, 0, 0], [0, -3, 0]]


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_landmarks(tmp_path / name, PART)


@pytest.mark.parametrize(
    ("name", "text", "metres"),
    [
        ("a.json", '{"c": [0,-3,0], "tip": [0,0,1.5], "left hole": [2,0,0], "spare": [9,9,9]}', None),
        ("a.JSON", "[[0,0,1.5],[2,0,0],[0,-3,0]]", None),
        (
            "a.json",
            '{"unit": "mm", "landmarks": {"c": [0,-3,0], "Tip": [0,0,1.5], "left_hole": [2,0,0]}}',
            1e-3,
        ),
        ("a.json", '{"units": "Metres", "c": [0,-3,0], "tip": [0,0,1.5], "left hole": [2,0,0]}', 1),
        ("a.json", '{"part": {"c": {"x":0,"y":-3,"z":0}, "tip": [0,0,1.5], "left hole": [2,0,0]}}', None),
        ("a.json", '{"names": ["c", "tip", "left hole"], "points": [[0,-3,0],[0,0,1.5],[2,0,0]]}', None),
        ("a.json", '{"keypoints": ["c", "tip", "left hole"], "points": [[0,-3,0],[0,0,1.5],[2,0,0]]}', None),
        (
            "a.json",
            '[{"name":"c","xyz":[0,-3,0]}, {"name":"tip","x":0,"y":0,"z":1.5}, ["left hole",2,0,0]]',
            None,
        ),
        ("a.csv", "\ufeffname,x,y,z\r\nc,0,-3,0\r\ntip, 0, 0, 1.5\r\nleft hole,2,0,0\r\n,,,\r\n", None),
        ("a.csv", "Z (cm);Name;X (cm);Y (cm)\n0;c;0;-3\n1,5;tip;0;0\n0;left hole;2;0", 1e-2),
        ("a.csv", "# from the drawing\nc,0,-3,0\ntip,0,0,1.5\nleft hole,2,0,0", None),
        ("a.csv", ",Feature,x,y,z\n,c,0,-3,0\n,tip,0,0,1.5\n,left hole,2,0,0", None),
        ("a.txt", "0  0 1.5\n2 0 0\n0 -3 0\n", None),
    ],
)
def test_files_as_people_write_them(tmp_path, name, text, metres):
    points, unit = read(tmp_path, name, text)
    np.testing.assert_array_equal(points, POINTS)
    assert unit == metres


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"tip": [0,0,1], "c": [0,1,0]}', """lacks "left hole".* --drop 'left hole'"""),
        ("a.json", '{"tip": [0,0], "c": [0,1,0], "left hole": [1,0,0]}', '"tip" has'),
        ("a.json", '{"tip": [0,0,NaN], "c": [0,1,0], "left hole": [1,0,0]}', '"tip" has'),
        ("a.json", '{"unit": "cubit", "points": [[0,0,1],[0,1,0],[1,0,0]]}', '"cubit"'),
        ("a.json", "[[0,0,1],[0,1,0]]", "2 points without names"),
        ("a.json", "[[0,0,1],[0,0,2],[0,0,3]]", "in a line"),
        ("a.json", "7", "neither names nor a list"),
        ("a.csv", "tip,0,0,1\ntip,0,0,2", '"tip" 2 times'),
        ("a.csv", 'tip,0,0,"1,500"\nleft hole,1,0,0\nc,0,1,0', "thousands"),
        ("a.csv", "", "0 points"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, name, text)
