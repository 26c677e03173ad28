import json
import struct
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlift import store
from partlift.arrays import Array
from partlift.errors import InputError


@dataclass(frozen=True)
class Sample:
    name: str
    weights: dict[str, Array]


SAMPLE = Sample("räd", {"a": np.arange(6, dtype=np.float16).reshape(2, 3).T, "none": np.zeros((0, 3))})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "sample.partlift"
    store.save(path, "sample", SAMPLE)
    return path


def test_what_is_saved_comes_back(saved):
    loaded = store.load(saved, "sample", Sample)
    assert loaded.name == "räd"
    for name, array in SAMPLE.weights.items():
        np.testing.assert_array_equal(loaded.weights[name], array, strict=True)


def test_the_header_is_plain_json_with_a_version(saved):
    content = saved.read_bytes()
    header = json.loads(content[8 : 8 + struct.unpack("<Q", content[:8])[0]])
    assert json.loads(header["__metadata__"]["partlift"])["format_version"] == 1


@given(st.data())
def test_a_cut_file_is_called_damaged(saved, data):
    content, path = saved.read_bytes(), saved.with_name("cut.partlift")
    path.write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(InputError, match=r"cut\.partlift is damaged"):
        store.load(path, "sample", Sample)


def test_a_changed_weight_is_noticed(saved, tmp_path):
    content = saved.read_bytes()
    (tmp_path / "changed").write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(InputError, match="damaged"):
        store.load(tmp_path / "changed", "sample", Sample)


def test_a_newer_file_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT_VERSION", store.FORMAT_VERSION + 1)
        store.save(tmp_path / "new", "sample", SAMPLE)
    with pytest.raises(InputError, match="Upgrade partlift"):
        store.load(tmp_path / "new", "sample", Sample)


def test_another_kind_of_model_is_named(saved):
    with pytest.raises(InputError, match="holds a sample, and a detector is needed"):
        store.load(saved, "detector", Sample)
