import pytest

from partlift.data.spool import Spool


@pytest.mark.parametrize("count", [0, 64, 1000])
def test_two_readers_each_get_everything_in_order(count):
    spool = Spool(iter(range(count)))
    assert len(spool) == count
    assert list(zip(spool, spool, strict=True)) == [(each, each) for each in range(count)]
