import numpy as np

from partlift.data.detection import Alternative, Detection
from partlift.geometry.pose import Viewpoint
from partlift.studio.uncertainty import doubt


def found(score=0.99, sigma=1.0, rival=0.0):
    return Detection(
        category="kite",
        category_id=1,
        score=score,
        bbox=np.array([0, 0, 100, 50]),
        sigma=np.full(4, sigma),
        alternatives=(Alternative(rival, Viewpoint(0, 0, 0)),),
    )


def test_each_kind_of_doubt_outranks_a_clear_photo():
    clear = doubt([found(), found(score=0.02)])
    assert clear < 0.05
    for doubtful in ([found(score=0.55)], [found(score=0.4)], [found(sigma=8)], [found(rival=0.4)], []):
        assert doubt(doubtful) > 0.25


def test_one_doubtful_object_is_enough():
    assert doubt([found(), found(sigma=8)]) == doubt([found(sigma=8)])
