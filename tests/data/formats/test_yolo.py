import pytest

from partlift.data import formats
from partlift.errors import InputError
from tests.data.samples import objects, photo, save


@pytest.fixture
def read(tmp_path):
    def read(rows, settings="kpt_shape: [2, 3]\nnames: [no]", split="train: images/train", orientation=None):
        photo(tmp_path / "images" / "train" / "a.1.JPG", orientation=orientation)
        save(tmp_path / "labels" / "train" / "a.1.txt", rows)
        return formats.read(save(tmp_path / "data.yaml", f"{split}\n{settings}"))

    return read


ROW = "0 .5 .5 .2 .4 .1 .2 2 917 -55 0\r\n\n"


def test_flag_0_is_unlabelled_whatever_the_coordinates(read):
    dataset = read(ROW)
    assert objects(dataset) == [("no", {"0": (10, 10, 2)})]
    assert dataset.photos[0].labels[0].box.tolist() == pytest.approx([40, 15, 20, 20])


def test_without_flags_a_negative_point_is_unlabelled(read):
    assert objects(read("0 .5 .5 .2 .4 -1 -1 1.1 .2", "kpt_shape: [2, 2]\nnc: 1")) == [
        ("class_0", {"1": (110, 10, 2)})
    ]


def test_fractions_are_of_the_upright_photo(read):
    assert objects(read(ROW, orientation=8)) == [("no", {"0": (5, 20, 2)})]


@pytest.mark.parametrize(
    "split",
    [
        "path: /gone/set\ntrain: images/train\nval: images/train\ntest:",
        "train: ../images/train\nval: ../images/absent",
        "train: [C:\\sets\\old\\images\\train]",
        "path: .\nTrain: list.txt",
        "train: nowhere",
    ],
)
def test_splits_as_exporters_write_them(tmp_path, read, split):
    save(tmp_path / "list.txt", "data/images/train/a.1.JPG\n")
    assert objects(read(ROW, split=split)) == [("no", {"0": (10, 10, 2)})]


def test_each_class_keeps_only_its_own_landmarks(read):
    rows = (
        "0 .5 .5 .2 .4 .1 .2 2 .2 .2 1\n1 .5 .5 .2 .4 .1 .2 2 0 0 0\n2 .5 .5 .2 .4 0 0 0 0 0 0\n2 .1 .1 .1 .1"
    )
    dataset = read(
        rows, "kpt_shape: [2, 3]\nflip_idx: [0, 1]\nnames: {0: a, 1: b, 2: c}\nkpt_names: {0: [eye_L, eye_R]}"
    )
    assert [(c.landmarks, c.mirror) for c in dataset.categories] == [
        (("eye_L", "eye_R"), (1, 0)),
        (("0",), None),
        ((), None),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 .5 .5 .2 .4 .1 .2 2", "8 numbers"),
        ("3 .5 .5 .2 .4", "class 3"),
        ("0 50 25 20 20", "fractions"),
        ("0 0,5 0,5 0,2 0,4", "0,5"),
    ],
)
def test_a_fault_names_the_line(read, row, message):
    with pytest.raises(InputError, match=rf"a\.1\.txt: line 3: .*{message}"):
        read(ROW + row)
