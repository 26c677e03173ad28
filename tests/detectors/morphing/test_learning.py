"""Learning on cells that are drawn from planted parts."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from partlift.detectors.morphing import instance
from partlift.detectors.morphing.em import Learner
from partlift.detectors.morphing.fitting import Cells, Fitter
from partlift.detectors.morphing.parts import Layout, PartModel
from partlift.detectors.morphing.recipe import Recipe
from partlift.detectors.morphing.sphere import Sphere, projections
from partlift.detectors.morphing.statistics import Statistics
from partlift.parts.windows import Window, cell_centres
from tests.turntable import apart

BOOKS, WORDS, SIDE = 8, 8, 20
POINTS = np.array([[1, 0.3, 0.6], [-1, 0.5, 0.1], [0.2, -0.9, -0.4], [-0.3, 0.6, -1.0]])
SAYS = np.random.default_rng(0).integers(WORDS, size=(len(POINTS), BOOKS))
WINDOW = Window(np.zeros(2), np.full(2, SIDE / 4), (SIDE, SIDE))
RING = np.column_stack([np.arange(0, 360, 24.0), np.zeros(15)])
DOME = np.vstack([RING, [(azimuth, 40.0) for azimuth in range(0, 360, 60)]])


def photographed(angles_deg, rng):
    """Each part is a disc that mostly says its own words. The rest says any."""
    places = WINDOW.to_px(cell_centres(SIDE, SIDE)).reshape(-1, 2)
    gaps = np.linalg.norm(places[:, None] - POINTS @ projections(angles_deg).T, axis=2)
    mask = gaps.min(axis=1) < 0.35
    faithful = mask[:, None] & (rng.random((len(places), BOOKS)) < 0.9)
    said = np.where(faithful, SAYS[gaps.argmin(axis=1)], rng.integers(WORDS, size=faithful.shape))
    words = sparse.csr_array(np.eye(WORDS, dtype=np.float32)[said].reshape(len(places), -1))
    return Cells.of(WINDOW, words, mask.reshape(SIDE, SIDE).astype(float))


def rounds(keys, recipe, count):
    """EM from parts that are misplaced, and know no words."""
    rng, sphere = np.random.default_rng(1), Sphere.through(keys)
    places = sphere.places(rng.uniform((0, 0), (360, 45), (70, 2)))
    photos = [
        photographed(at, rng).observed(np.eye(2, 3), places, i) for i, at in enumerate(places.angles_deg)
    ]
    guessed = POINTS + rng.normal(0, 0.15, POINTS.shape)
    means = sphere.prewarped(guessed)
    spreads = np.tile(0.1 * np.eye(2), (*means.shape[:2], 1, 1))
    layout = Layout(sphere, guessed, np.tile([2.0, 2, 2, 2, 30], (len(keys), 1)), means, spreads)
    nothing = Statistics.none(sphere, len(POINTS), BOOKS * WORDS)
    learner = Learner(np.full(BOOKS * WORDS, 1 / WORDS, np.float32), BOOKS, replace(recipe, word_weight=1))
    start = PartModel(layout, nothing.words)
    earlier = learner.expected(start, [photos[:10]])[0]
    return list(itertools.islice(learner.rounds(start, [photos[10:40], photos[40:]], earlier), count))


@pytest.mark.parametrize("keys", [RING, DOME])
@pytest.mark.parametrize("recipe", [Recipe(), Recipe(within=0, across=0)])
def test_the_variational_bound_never_falls(keys, recipe):
    bounds = np.array([bound for _, _, bound in rounds(keys, recipe, 10)])
    assert np.diff(bounds).min() > -1e-7 * abs(bounds[0])
    assert bounds[-1] > bounds[0] + 10


@pytest.fixture(scope="module")
def model():
    return rounds(DOME, Recipe(lending=5), 8)[-1][0]


def misplacement(model):
    lattice = model.layout.sphere.lattice
    truth = POINTS @ projections(lattice.angles_deg).swapaxes(1, 2)
    return np.linalg.norm(model.layout.morphed(lattice).means - truth, axis=2).mean()


def test_planted_parts_are_recovered(model):
    scores = model.word_scores.mean(axis=0).reshape(BOOKS, WORDS, -1)
    assert (scores.argmax(axis=1).T == SAYS).all()
    assert misplacement(model) < 0.07


def test_the_constraints_place_parts_better_where_photos_are_few(model):
    assert misplacement(rounds(DOME, Recipe(lending=5, within=0, across=0), 8)[-1][0]) > 1.3 * misplacement(
        model
    )


def test_a_viewpoint_between_the_key_views_is_found(model):
    rng, fitter = np.random.default_rng(2), Fitter(model)
    truths = rng.uniform((0, 5), (360, 35), (12, 2))
    errors = apart([fitter(photographed(truth, rng)).angles_deg for truth in truths], truths)
    assert (np.median(errors, axis=0) < 5).all()


def test_an_instance_overrules_a_photo_that_the_model_takes_for_its_opposite():
    azimuths, sphere = RING[:, 0], Sphere.through(RING)
    alike = np.exp(-apart(azimuths[:, None], azimuths) / 40)
    evidence = -apart(azimuths[:, None], azimuths) / 2
    evidence[3, 10] = 15
    agreed = instance.agreed(evidence, alike, instance.key_resemblances(sphere, RING, alike))
    assert agreed.argmax(axis=1).tolist() == list(range(len(RING)))
