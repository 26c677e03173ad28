import itertools

import numpy as np
import pytest

from partlift.detectors.trees.forest import Forest
from partlift.detectors.trees.inference import REACH, parse
from partlift.parts.levels import Level
from partlift.parts.windows import Window

# Three parts with two mixtures each. Children come before their parents: a chain, and a star round part 2.
TREES = [[(2, 1), (1, 0)], [(0, 2), (1, 2)]]
SEEN_PAIRS = [(0, 0), (0, 1), (1, 1)]  # The parent's mixture, and the child's.


def random_springs(rng):
    springs = [
        (tree, child, parent, 2 * child + below, 2 * parent + above, *rng.integers(-4, 5, 2))
        for tree, edges in enumerate(TREES)
        for child, parent in edges
        for above, below in SEEN_PAIRS
    ]
    terms = rng.normal(0, 0.2, (len(springs), 5))
    terms[:, [0, 2]] = -rng.uniform(0.01, 0.2, (len(springs), 2))
    return np.array(springs), terms


def every_score(responses, springs, terms, tree):
    """(cells, cells, cells, 2, 2, 2): the score of every placement of the three parts and their mixtures."""
    size = np.array(responses.shape[:0:-1])
    cells = np.array([(x, y) for y in range(size[1]) for x in range(size[0])])
    places, scores = np.indices((len(cells),) * 3), np.full((len(cells),) * 3 + (2,) * 3, -np.inf)
    for mixtures in itertools.product(range(2), repeat=3):
        templates = 2 * np.arange(3) + mixtures
        own = (springs[:, 0] == tree) & np.isin(springs[:, 3:5], templates).all(axis=1)
        total = sum(responses[template].ravel()[at] for template, at in zip(templates, places, strict=True))
        for (_, child, parent, _, _, *rest), term in zip(springs[own], terms[own], strict=True):
            resting = cells[places[parent]] + rest
            dx, dy = np.moveaxis(cells[places[child]] - resting, -1, 0)
            allowed = (np.maximum(abs(dx), abs(dy)) <= REACH) & ((resting >= 0) & (resting < size)).all(-1)
            total = total + np.where(allowed, np.stack([dx**2, dx, dy**2, dy, dx**0], -1) @ term, -np.inf)
        if own.sum() == 2:
            scores[..., *mixtures] = total
    return scores


@pytest.mark.parametrize("seed", range(6))
def test_dynamic_programming_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    responses = rng.normal(size=(6, 5, 8)).astype(np.float32)
    springs, terms = random_springs(rng)
    found = parse(responses, springs, terms, -np.inf, 3)
    for tree in range(len(TREES)):
        scores, own = every_score(responses, springs, terms, tree), springs[found.springs[:, 0], 0] == tree
        assert found.scores[own].max() == pytest.approx(scores.max(), abs=1e-4)
        for score, cells, templates in zip(
            found.scores[own], found.cells[own], found.templates[own], strict=True
        ):
            assert scores[*(cells @ (1, 8)), *(templates % 2)] == pytest.approx(score, abs=1e-4)


def test_a_detections_score_is_the_weights_times_its_feature_vector():
    rng = np.random.default_rng(0)
    springs, _ = random_springs(rng)
    weights = rng.normal(size=6 * 3 * 3 * 4 + 6 + 5 * len(springs) + 1).astype(np.float32)
    forest = Forest(np.arange(6) // 2, np.zeros(6, int), springs, weights)
    level = Level(Window(np.zeros(2), np.ones(2), (6, 4)), rng.normal(size=(4, 6, 4)).astype(np.float32), 3)
    found = forest.parses(level, -np.inf, 20)
    assert len(found.scores) > 10 and (found.cells < -2).any()  # Some parts lie outside the photo.
    for score, *placement in zip(found.scores, found.cells, found.templates, found.springs, strict=True):
        assert forest.vector(level, *placement).dot(weights) == pytest.approx(score, abs=1e-3)
