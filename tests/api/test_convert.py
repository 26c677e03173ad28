import pytest

import partlift
from partlift.data import formats, photos, results
from tests.data.samples import coco, detection, objects, photo, save

FOUND = ("kite", {"left_tip": (10, 20, 2), "right_tip": (-30, 25, 1), "nose": (44, 9, 2)})


@pytest.mark.parametrize(("to", "name"), [("coco", "out/a.json"), ("yolo", "out"), ("cvat", "out")])
def test_results_become_labels(tmp_path, monkeypatch, to, name):
    monkeypatch.chdir(tmp_path)
    for folder, colour in (("x", "black"), ("y", "white")):
        photo(tmp_path / "photos" / folder / "a.png", colour=colour)
    found = [detection(file_name=f"photos/{folder}/a.png", image_id=at) for at, folder in enumerate("xy")]
    results.write([*found, detection(file_name="photos/x/a.png", score=0.1)], "runs/1/r.json")
    partlift.convert("runs/1/r.json", name, to, min_score=0.5)
    dataset = formats.read(name)
    assert objects(dataset) == [FOUND, FOUND]
    assert [(each.file_name, photos.load(each).pixels[0, 0, 0]) for each in dataset.photos] == [
        ("x/a.png", 0),
        ("y/a.png", 255),
    ]
    assert dataset.categories[0].mirror == (1, 0, 2)


def test_results_without_photos_take_edges_from_the_labels(tmp_path):
    results.write([detection()], tmp_path / "r.json")
    partlift.convert(
        tmp_path / "r.json", tmp_path / "out.json", labels=save(tmp_path / "labels.json", coco())
    )
    dataset = formats.read(tmp_path / "out.json")
    assert (dataset.categories[0].edges, dataset.photos[0].width) == (((0, 2),), 100)


@pytest.mark.parametrize(("to", "name"), [("coco", "labels.json"), ("coco", "images/a.jpg"), ("cvat", ".")])
def test_no_input_is_overwritten(tmp_path, to, name):
    inputs = [photo(tmp_path / "images" / "a.jpg"), save(tmp_path / "labels.json", coco())]
    before = [path.read_bytes() for path in inputs]
    with pytest.raises(partlift.InputError, match="also an input"):
        partlift.convert(inputs[1], tmp_path / name, to)
    assert [path.read_bytes() for path in inputs] == before
