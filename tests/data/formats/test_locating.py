import pytest

from partlift.data import formats
from partlift.errors import InputError
from tests.data.samples import coco, photo, save


def listing(*names):
    return coco() | {
        "images": [
            {"id": 3 + at, "file_name": name, "width": 100, "height": 50} for at, name in enumerate(names)
        ]
    }


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("a.jpg", ["ann/a.jpg", "ann/images/a.jpg"]),
        ("a.jpg", ["images/a.jpg", "other/a.jpg"]),
        ("a.jpg", ["ann/images/default/a.jpg", "ann/drawn/a.jpg"]),
        ("a.jpg", ["images/val/a.jpg", "images/train/a.jpg"]),
        ("a.jpg", ["val/a.jpg", "train/a.jpg"]),
        ("a.JPG", ["ann/a.jpg"]),
        ("é.jpg", ["ann/e\u0301.jpg"]),
        ("day 1\\a.jpg", ["ann/day 1/a.jpg", "ann/a.jpg"]),
        ("C:\\Users\\x\\day2\\a.jpg", ["images/day2/a.jpg", "images/day1/a.jpg"]),
        ("https://example.invalid/a.jpg", ["ann/a.jpg"]),
    ],
)
def test_the_photo_is_found_in_the_first_place(tmp_path, name, places):
    paths = [photo(tmp_path / place) for place in places]
    assert (
        formats.read(save(tmp_path / "ann" / "points_val.json", listing(name)))
        .photos[0]
        .path.samefile(paths[0])
    )


@pytest.mark.parametrize("prefix", ["", "images/x/"])
def test_a_namesake_does_not_stand_in_for_a_missing_photo(tmp_path, prefix):
    for place in ("x/a.jpg", "x/b.jpg", "x/c.jpg", "y/a.jpg", "y/d.jpg"):
        photo(tmp_path / "images" / place)
    dataset = formats.read(save(tmp_path / "l.json", listing(*(f"{prefix}{name}.jpg" for name in "abcd"))))
    assert [each.path.exists() and each.path.parent.name for each in dataset.photos] == ["x", "x", "x", False]


def test_a_doubt_is_an_error_that_a_folder_settles(tmp_path):
    paths = [photo(tmp_path / "images" / folder / "a.jpg") for folder in ("x", "y")]
    labels = save(tmp_path / "l.json", listing("a.jpg"))
    with pytest.raises(InputError, match="may be"):
        formats.read(labels)
    assert formats.read(labels, photos=paths[1].parent).photos[0].path == paths[1]


def test_the_splits_of_a_folder_are_one_data_set(tmp_path):
    for split in ("train", "valid"):
        photo(tmp_path / split / "a.jpg")
        save(tmp_path / split / "_annotations.coco.json", coco())
    found = [(each.file_name, each.id, each.labels[0].id) for each in formats.read(tmp_path).photos]
    assert found == [("train/a.jpg", 3, 7), ("valid/a.jpg", 4, 8)]


def test_two_versions_of_the_labels_are_not_merged(tmp_path):
    save(tmp_path / "old.json", coco())
    save(tmp_path / "new.json", coco())
    with pytest.raises(InputError, match="Name the file"):
        formats.read(tmp_path)


def test_photos_may_be_spread_over_subfolders(tmp_path):
    paths = [photo(tmp_path / "images" / name) for name in ("a.jpg", "later/b.jpg")]
    dataset = formats.read(save(tmp_path / "l.json", listing("a.jpg", "b.jpg")))
    assert [each.path for each in dataset.photos] == paths


def test_a_cvat_subset_tells_namesakes_apart(tmp_path):
    paths = [photo(tmp_path / "images" / subset / "a.jpg") for subset in ("Train", "Test")]
    images = "".join(f'<image id="0" name="a.jpg" subset="{path.parent.name}"/>' for path in paths)
    dataset = formats.read(save(tmp_path / "a.xml", f"<annotations>{images}</annotations>"), allow_empty=True)
    assert [each.path for each in dataset.photos] == paths
    assert len({each.id for each in dataset.photos}) == len({each.file_name for each in dataset.photos}) == 2
