import pytest

from partlift.data import formats
from partlift.data.selection import select
from partlift.errors import InputError
from tests.data.samples import coco, objects, save


@pytest.fixture
def dataset(tmp_path):
    content = coco(category={"keypoints": ["nose", "left_tip", "right_tip"], "skeleton": [[1, 2], [2, 3]]})
    content["categories"].append({"id": 5, "name": "bird"})
    return formats.read(save(tmp_path / "labels.json", content))


def test_dropping_a_landmark_mends_edges_and_mirror(dataset):
    fewer = select(dataset, "kite", drop="nose")
    assert [(each.edges, each.mirror) for each in fewer.categories] == [(((0, 1),), (1, 0))]
    assert objects(fewer) == [("kite", {"left_tip": (30, 25, 1)})]


def test_dropping_one_of_a_pair_ends_the_symmetry(dataset):
    assert select(dataset, drop=["left_tip"]).categories[0].mirror is None


def test_photos_of_other_categories_stay_listed(dataset):
    assert [photo.labels for photo in select(dataset, ["bird"]).photos] == [()]


def test_an_unknown_name_lists_the_known(dataset):
    with pytest.raises(InputError, match=r'no category "cat".*kite, bird'):
        select(dataset, "cat")
    with pytest.raises(InputError, match=r'no landmark "tail".*nose'):
        select(dataset, drop="tail")
