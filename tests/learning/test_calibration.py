import numpy as np
import pytest

from partlift.learning.calibration import Calibration
from partlift.probability import sigmoid


def test_many_examples_give_the_true_line_and_gain():
    rng = np.random.default_rng(0)
    evidence = rng.normal(0, 2, 20000)
    hits = rng.random(20000) < sigmoid(1.7 * evidence - 0.8)
    fitted = Calibration.fit(evidence, hits, rng.rayleigh(2.5, 20000), objects=2000)
    assert (fitted.slope, fitted.offset, fitted.sigma_gain) == pytest.approx((1.7, -0.8, 2.5), abs=0.1)


def test_no_examples_give_the_defaults():
    assert Calibration.fit(np.zeros(0), np.zeros(0), np.zeros(0), objects=0) == Calibration()


def test_three_easy_hits_do_not_make_everything_certain():
    fitted = Calibration.fit(np.array([2.0, 2.5, 3]), np.ones(3), np.zeros(0), objects=0)
    assert fitted.probability(-1.0) < 0.4
