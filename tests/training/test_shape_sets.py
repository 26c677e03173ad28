from dataclasses import replace

import numpy as np
import pytest

import partlift
from partlift.data import formats
from partlift.geometry.pose import angle_between_deg
from partlift.options import TrainOptions
from partlift.shape.learning import learn
from partlift.training import shape_sets
from partlift.training.material import Material
from tests.shape.simulation import TOOL, VAN, simulate


@pytest.fixture(scope="module")
def material():
    vans = simulate(VAN, 30)
    return Material(vans.dataset, {vans.category: learn(vans.dataset, vans.category)}, [], *[None] * 4)


def from_file(material, scenes, path, **options):
    formats.write(scenes.dataset, path)
    (chosen,) = shape_sets.chosen(replace(material, options=TrainOptions(shape_set=path, **options))).values()
    return chosen


def test_a_file_without_photos_gives_its_objects_views_whatever_the_order_of_its_landmarks(
    material, tmp_path
):
    others = simulate(dict(reversed(list(VAN.items())[:-2])), 20, seed=1, off_centre=0)
    chosen = from_file(material, others, tmp_path / "more.json", no_retrain=True)
    assert (chosen.kind, chosen.retrain) == ("exemplar", False) and len(chosen.others) >= 17
    gaps = angle_between_deg(chosen.others.views[:, None], others.pose.sight_from_object).min(axis=1)
    assert np.median(gaps) < 3


def test_a_file_of_other_landmarks_is_refused(material, tmp_path):
    with pytest.raises(partlift.InputError, match=r"tools\.json.*same names: left_front_wheel"):
        from_file(material, simulate(TOOL, 10), tmp_path / "tools.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape_set": "exemplars"}, "one of: varied, exemplar, parametric, a label file"),
        ({"no_retrain": True}, "needs a label file"),
        ({"templates": 0}, "from 1 to"),
        ({"shape_set": "exemplar", "method": "trees"}, "does not apply"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(partlift.InputError, match=message):
        TrainOptions(**options)
