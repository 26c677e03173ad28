import math
import time

import numpy as np

from partlift.parts.look import Look


def look(deadline):
    return Look(np.zeros((8, 8, 3), np.uint8), None, None, None, deadline=deadline)


def test_with_no_deadline_all_shapes_are_one_batch():
    assert list(look(math.inf).in_time(look(math.inf).batches(500))) == [slice(0, 500)]


def test_with_time_to_spare_the_batches_grow_and_cover_every_shape():
    patient = look(time.perf_counter() + 1000)
    batches = [range(100)[batch] for batch in patient.in_time(patient.batches(100))]
    assert batches == [range(20), range(20, 40), range(40, 80), range(80, 100)]


def test_past_the_deadline_the_first_step_is_still_taken():
    assert list(look(0.0).in_time(look(0.0).batches(500))) == [slice(0, 20)]
