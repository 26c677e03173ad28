import pytest

from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.shape.sizes import parse_sizes

CATEGORIES = Category(1, "car", ("a", "b", "c:d")), Category(2, "st. van", ("a", "e")), Category(3, "sign")


@pytest.mark.parametrize(
    ("size", "car", "van"),
    [
        (None, [], []),
        ("height=1.5", [(2, 1.5)], [(2, 1.5)]),
        (["Height = 150 cm", "b:a=2.7"], [(2, 1.5), ((0, 1), 2.7)], [(2, 1.5)]),
        ("length=4,width=2", [(0, 4), (1, 2)], [(0, 4), (1, 2)]),
        (["height=1.5", "st. van.length=6"], [(2, 1.5)], [(0, 6)]),
        ("car.a:c:d=1", [((0, 2), 1)], []),
        ({"car": {("a", "b"): 2.7}, "width": 2}, [((0, 1), 2.7)], [(1, 2)]),
    ],
)
def test_sizes_reach_their_categories(size, car, van):
    sizes = parse_sizes(size, CATEGORIES)
    assert [[(each.pair or each.axis, each.metres) for each in found] for found in sizes.values()] == [
        car,
        van,
        [],
    ]


@pytest.mark.parametrize(
    "size",
    [
        "1.5",
        "height=1,5",
        "height=0",
        "height=nan",
        "depth=1",
        "a:z=1",
        "a:a=1",
        "bus.height=3",
        ["width=1", "width=2"],
    ],
)
def test_a_wrong_size_is_refused(size):
    with pytest.raises(InputError, match="--size"):
        parse_sizes(size, CATEGORIES)
