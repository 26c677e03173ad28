import numpy as np

from partlift.detectors.trees import structures
from partlift.detectors.trees.forest import OCCLUDED, SELF_OCCLUDED, VISIBLE
from partlift.detectors.trees.planting import plant
from partlift.parts.levels import Level
from partlift.parts.windows import Window


def three_views(count, rng):
    views = np.arange(count) % 3
    points = rng.uniform(2, 14, (3, 5, 2))[views] + rng.normal(0, 0.3, (count, 5, 2))
    return points, rng.integers(3, size=(count, 5)), views


def test_a_hidden_part_is_self_occluded_only_if_the_shape_turns_it_away_inside_the_photo():
    visible, facing, in_photo = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [1, 1, 1, 0]], bool)
    states = structures.states_of(visible, 1.0 * facing, in_photo)
    assert states.tolist() == [VISIBLE, SELF_OCCLUDED, OCCLUDED, OCCLUDED]


def test_local_mixtures_are_a_third_for_each_state_and_follow_the_view():
    rng = np.random.default_rng(0)
    points, states, views = three_views(150, rng)
    mixtures = structures.local_mixtures(points, states, 1, rng)
    for part in range(5):
        assert (
            len(set(mixtures[:, part]))
            == len(set(zip(mixtures[:, part], states[:, part], views, strict=True)))
            == 9
        )


def test_the_number_of_trees_follows_the_data():
    rng = np.random.default_rng(0)
    few, many = (structures.mixture_of_trees(*three_views(n, rng)[:2], 1, rng) for n in (6, 150))
    assert len(few.edges) == 1 and 5 <= len(many.edges) <= 11


def test_a_tree_keeps_exactly_the_pairs_of_mixtures_that_its_examples_have():
    rng = np.random.default_rng(0)
    structure = structures.mixture_of_trees(*three_views(45, rng)[:2], 1, rng)
    level = Level(Window(np.zeros(2), np.ones(2), (16, 16)), rng.normal(size=(16, 16, 2)), 3)
    planted = plant(structure, [level] * 45, 1, lambda means: means)
    seen = {
        (tree, *sorted(templates[edge]))
        for tree, templates in zip(structure.trees, planted.templates, strict=True)
        for edge in structure.edges[tree]
    }
    assert sorted((each[0], *sorted(each[3:5])) for each in planted.forest.springs) == sorted(seen)
