"""A damaged or oversized label file gives our own error, and nothing else."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from partlift.data import calibration, formats, limits, results
from partlift.errors import InputError
from tests.data.samples import coco, detection, photo, save

SIZE = {"original_width": 100, "original_height": 50}
SHAPES = [
    {
        "id": "r",
        "type": "rectanglelabels",
        "value": {"x": 1, "y": 2, "width": 30, "height": 40, "rotation": 5},
    }
    | SIZE,
    {
        "id": "p",
        "parentID": "r",
        "type": "keypointlabels",
        "value": {"x": 5, "y": 6, "keypointlabels": ["a"]},
    },
]
DRAWN = [
    {"label": "a", "points": [[1, 2]], "shape_type": "point"},
    {"label": "b", "points": [[0, 0], [9, 1], [5, 9]]},
]
SAMPLES = {
    "coco.json": json.dumps(
        coco(
            {"intrinsics": {"fx": 90, "fy": 90, "cx": 50, "cy": 25}},
            {"segmentation": [[1, 2, 3, 4, 5, 9]]},
            {"flip_index": [1, 0, 2]},
        )
    ),
    "labelme.json": json.dumps({"shapes": DRAWN, "imagePath": "a.jpg", "imageData": None, "imageWidth": 100}),
    "studio.json": json.dumps([{"id": 1, "data": {"image": "a.jpg"}, "annotations": [{"result": SHAPES}]}]),
    "results.json": json.dumps([results.to_record(detection())]),
    "imglab.xml": '<dataset><images><image file="a.jpg"><box top="1" left="1" width="9" height="9">'
    '<label>b</label><part name="a" x="2" y="3"/></box></image></images></dataset>',
    "cvat.xml": "<annotations><meta><labels><label><name>k</name></label><label><name>a</name>"
    "<parent>k</parent></label></labels></meta>"
    '<image id="0" name="a.jpg" width="100" height="50"><skeleton label="k">'
    '<points label="a" outside="0" points="1,2"/></skeleton><points label="b" points="3,4" group_id="1"/>'
    '<box label="c" xtl="0" ytl="0" xbr="9" ybr="9" rotation="0" group_id="1"/></image></annotations>',
    "data.yaml": "train: images\nnames: {0: k, 1: m}\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n"
    "kpt_names: {0: [a, b]}\n",
    "labels/a.txt": "0 0.5 0.5 0.2 0.2 0.1 0.1 2 0.3 0.3 1\n1 0.5 0.5 0.1 0.1\n",
}
TOKEN = re.compile(r'"[^"]*"|\[[^][]*\]|\{[^{}]*\}|[\w.]+')
JUNK = [
    "",
    "null",
    "-1",
    "0",
    "7",
    "1e999",
    "1e300",
    "nan",
    "9" * 40,
    "true",
    "[]",
    "{}",
    "[[]]",
    "[1]",
    '{"a": 1}',
]
JUNK += [
    '""',
    '"x"',
    '"nan"',
    '"-1"',
    '"1e999"',
    '"."',
    '"/"',
    '"\\u0000"',
    '"\\ud800"',
    f'"{"n" * 300}"',
    "\0",
    "[null]",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage") / "set"
    photo(folder / "images" / "a.jpg")
    return folder


def spans(text):
    """Every word, string and innermost list or object, including those inside another."""
    return [
        match.span()
        for at in range(len(text))
        if (match := TOKEN.match(text, at)) and not text[at - 1 : at].isalnum()
    ]


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=100)
@given(data=st.data())
def test_a_damaged_file_is_our_error_or_a_sound_data_set(folder, name, data):
    for each in ("data.yaml", "labels/a.txt"):
        save(folder / each, SAMPLES[each])
    entry = folder / ("data.yaml" if name.endswith("txt") else name)
    start, end = data.draw(st.sampled_from(spans(SAMPLES[name])))
    save(folder / name, SAMPLES[name][:start] + data.draw(st.sampled_from(JUNK)) + SAMPLES[name][end:])
    with suppress(InputError):
        dataset = formats.read(entry)
        counts = {category.name: len(category.landmarks) for category in dataset.categories}
        for label in (label for each in dataset.photos for label in each.labels):
            assert label.points_px.shape == (counts[label.category], 2)
            assert np.isfinite(label.points_px).all()
            assert (label.box[2:] > 0).all()
        formats.write(dataset, folder.parent / "out.json")


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith("txt")])
def test_the_undamaged_samples_read(folder, name):
    for each, text in SAMPLES.items():
        save(folder / each, text)
    assert formats.read(folder / name).photos[0].labels[0].flags.any()


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", "[" * 100_000, "64 levels"),
        ("a.json", '{"a":' * 65 + "1" + "}" * 65, "64 levels"),
        ("a.json", json.dumps({"a": '\\"' + "[" * 99}), "not a label file"),
        ("a.yaml", "a: " + "[" * 1000, "64 levels"),
        ("a.xml", "<annotations>" + "<a>" * 100_000, "64 levels"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><annotations>&e;</annotations>', "entities"),
        ("a.yaml", ALIASES + "names: *a60", "not a YOLO data set"),
        ("a.yaml", "names: [a]\nkpt_shape: [1000000000, 3]", "limit is 1000"),
        ("a.yaml", "nc: 1000000000", "limit"),
        ("a.yaml", "names: !!python/object/apply:builtins.print [x]", "no annotation"),
        ("a.json", json.dumps(coco(category={"keypoints": list(range(1001))})), "limit is 1000"),
        ("a.zip", "", "Unpack"),
        ("a.json", "", "cannot be read as JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_limits(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        formats.read(save(tmp_path / name, text))


def test_aliases_cannot_swell_a_calibration(tmp_path):
    with pytest.raises(InputError, match="not a number"):
        calibration.load(save(tmp_path / "c.yaml", ALIASES + "K: *a60"))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(limits.LABEL_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit for its kind is 500 MB"):
        formats.read(tmp_path / "a.json")
