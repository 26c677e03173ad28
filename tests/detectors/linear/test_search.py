import itertools

import numpy as np
import pytest

from partlift.detectors.linear.mixtures import Mixtures
from partlift.detectors.linear.rendering import Margins, Renderer
from partlift.detectors.linear.search import Index, Search
from partlift.detectors.linear.weights import Weights
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg, view_rotation
from partlift.parts.layout import Layout
from partlift.parts.levels import BEYOND, Level
from partlift.parts.pyramid import Geometry, window_over
from partlift.parts.templates import Templates
from partlift.studio.shapes import TEMPLATES

LAYOUT, GEOMETRY = Layout(TEMPLATES["car"]()[1]), Geometry(8, 3, 4, 3)


def views(count, distance=1.5):
    angles = np.column_stack(
        [np.linspace(0, 360, count, endpoint=False), np.full(count, 15), np.zeros(count)]
    )
    return Templates(view_rotation(angles), distance)


@pytest.fixture(scope="module")
def renderer():
    points = views(72).render(LAYOUT.shape)
    margins = Margins.of(points, boxes.around(points), np.ones((72, 4), bool))
    return Renderer(LAYOUT, Mixtures.of(LAYOUT, views(72), 720, (4, 0), seed=0), margins)


@pytest.fixture(scope="module")
def search(renderer):
    rng, mixtures = np.random.default_rng(0), renderer.mixtures
    windows = [window_over(np.array([0, 0, 50, 40.0]), 0.1 * GEOMETRY.step**level) for level in range(3)]
    levels = [Level(w, rng.normal(size=(*w.cells[::-1], 4)).astype(np.float32), 3) for w in windows]
    templates = rng.normal(size=(len(mixtures), GEOMETRY.template_size))
    weights = Weights.of(mixtures, templates, *rng.normal(size=(2, len(mixtures))), 0.7)
    found = Search(levels, Index(weights, renderer(views(5), GEOMETRY)))
    for level, batch in itertools.product(range(3), (slice(0, 2), slice(2, 5))):
        found.sweep(level, batch)
    return found


def brute_force(search, shape, level, cell):
    """Eq. 3.10, a template and a cell at a time."""
    shapes, weights = search.shapes, search.weights
    total = weights.biases(shapes.mixtures[shape])
    for mixture, scale, point in zip(
        shapes.mixtures[shape], shapes.scales[shape], shapes.points[shape], strict=True
    ):
        if weights.mixtures.blank[mixture]:
            continue
        lift = round(np.log(scale) / np.log(GEOMETRY.step))
        own = search.levels[np.clip(level - lift, 0, 2)]
        x, y = np.floor(own.window.to_cells(search.levels[level].points_of(cell + np.rint(point)))).astype(
            int
        )
        template, response = weights.templates[mixture].reshape(3, 3, -1), 0.0
        for down, across in itertools.product((-1, 0, 1), repeat=2):
            inside = 0 <= x + across < own.window.cells[0] and 0 <= y + down < own.window.cells[1]
            response += template[down + 1, across + 1] @ (
                own.features[y + down, x + across] if inside else (0, 0, 0, BEYOND)
            )
        total += max(response, weights.occluded[mixture])
    return total


def test_the_look_up_finds_each_places_best_shape_as_brute_force_does(search):
    hits = search.hits(-np.inf, 10_000)
    assert len(hits) == sum(np.prod(level.window.cells) for level in search.levels)
    assert len(set(search.index.scales)) == 3
    for hit in (hits[index] for index in range(0, len(hits), 3)):
        scores = [brute_force(search, shape, hit.levels, hit.cells) for shape in range(5)]
        assert (hit.scores, hit.shapes) == (pytest.approx(max(scores), abs=1e-3), np.argmax(scores))


def test_a_detections_score_is_the_weights_times_its_feature_vector(search):
    anywhere = search.scored(1, np.arange(5), np.random.default_rng(1).integers(5, size=(5, 4, 2)))
    for hits in (search.hits(-np.inf, 40), anywhere):
        products = [search.vector(hits[index]).dot(search.weights.flat) for index in range(len(hits))]
        np.testing.assert_allclose(products, hits.scores, atol=1e-3)


def test_a_nearer_part_is_read_on_a_coarser_level_unless_the_lens_is_long(renderer):
    depths = views(5).in_camera(LAYOUT.shape)[0, :, 2]
    scales = renderer(views(5), GEOMETRY).scales[0]
    assert scales[[depths.argmin(), depths.argmax()]] == pytest.approx([GEOMETRY.step, 1 / GEOMETRY.step])
    assert (renderer(views(5, distance=50), GEOMETRY).scales == 1).all()


def test_a_mixture_is_one_range_of_views_in_one_state(renderer):
    seen, mixtures = views(90), renderer.mixtures
    chosen = mixtures.chosen(LAYOUT, seen)
    np.testing.assert_array_equal(mixtures.parts[chosen], np.indices(chosen.shape)[1])
    np.testing.assert_array_equal(mixtures.hidden[chosen], LAYOUT.shape.facing(seen.views) < 0.5)
    gaps = angle_between_deg(seen.views[:, None], seen.views)
    shared = (chosen[:, None] == chosen) & ~mixtures.hidden[chosen]
    assert np.broadcast_to(gaps[..., None], shared.shape)[shared].mean() < 30


def test_margins_learn_a_box_that_depends_on_the_view_and_ignore_cut_sides():
    seen = views(72, distance=5)
    points = seen.render(LAYOUT.shape)
    true = boxes.around(points)
    true[:, 2] += 0.02 * (1 + seen.views[:, 0, 0])
    free, labelled = np.ones((72, 4), bool), true.copy()
    free[::3, 2], labelled[::3, 2] = False, true[::3, 2] / 2
    assert np.abs(Margins.of(points, labelled, free).box(points) - true).max() < 0.008
