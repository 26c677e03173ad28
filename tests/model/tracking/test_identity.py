from dataclasses import replace

import numpy as np

from partlift.model.tracking.identity import Trace, match

COLOURS = np.array([0.5, 0.5, 0, 0])


def test_an_object_that_went_in_by_its_tail_is_known_by_its_nose():
    tail = Trace(np.array([0.2, 0.4, 0.04, 0.3]), np.array([0, 0, 0.36, 0]), COLOURS, np.zeros(2), 0.8)
    nose = Trace(np.array([0.7, 0.4, 0.05, 0.3]), np.array([-0.35, 0, 0.35, 0]), COLOURS, np.zeros(2))
    assert match([tail], [nose]) == [(0, 0)]
    assert match([tail], [replace(nose, hidden=np.zeros(4))]) == []
    assert match([tail], [replace(nose, colours=COLOURS[::-1])]) == []
