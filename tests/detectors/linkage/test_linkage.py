"""Linked parts on a planted box, whose four faces are the planes and carry smooth random features."""

import numpy as np
import pytest
from scipy import ndimage

from partlift.detectors.linkage import components, correspondence, groups
from partlift.detectors.linkage.correspondence import Instance
from partlift.detectors.linkage.merging import Posed, merged
from partlift.detectors.linkage.recognition import combine, sweep
from partlift.detectors.linkage.views import View
from partlift.matching.dense import unit

AZIMUTHS = np.arange(0, 360, 22.5)


def paint(seed):
    noise = np.random.default_rng(seed).normal(size=(4, 10, 10, 48))
    return unit(ndimage.gaussian_filter(noise, (0, 0.9, 0.9, 0), mode="wrap"))


def photographed(faces, azimuth, centre=(9, 8), side=9.0):
    """The view, and the face (rows, columns) that each cell shows, or -1."""
    features = np.random.default_rng(round(azimuth)).normal(size=(16, 18, 48))
    y, x = (np.indices((16, 18)) + 0.5 - np.array(centre)[::-1, None, None]) / side
    shown = np.full((16, 18), -1)
    for face, painted in enumerate(faces):
        turn = np.radians(90 * face - azimuth)
        if np.cos(turn) > 0.01:
            along = (x - np.sin(turn) / 2) / np.cos(turn)
            on = (np.abs(along) <= 0.5) & (np.abs(y) <= 0.5)
            features[on] = View(painted, np.ones((10, 10))).sample(
                np.column_stack([along[on], y[on]]) * 9 + 5
            )
            shown[on] = face
    return View(unit(features), (shown >= 0).astype(float)), shown


def instance_of(views):
    resemblance = groups.resemblance(views)
    return Instance(
        components.linkage(views, groups.passages(views, resemblance, np.random.default_rng(0))), resemblance
    )


@pytest.fixture(scope="module")
def walk():
    views, faces = zip(*(photographed(paint(0), azimuth) for azimuth in AZIMUTHS), strict=True)
    return views, faces, instance_of(views)


def faces_under(walk, entry):
    views, faces, instance = walk
    _, places, starts = instance.linkage.placed
    pose = instance.linkage.poses[entry]
    frame = views[pose].frame
    columns, rows = (frame[0, 0] * places[starts[entry] : starts[entry + 1]] + frame[:2, 2]).astype(int).T
    return faces[pose][rows.clip(0, 15), columns.clip(0, 17)]


def face_of_each_part(walk):
    linkage = walk[2].linkage
    under = [
        np.concatenate([faces_under(walk, entry) for entry in np.flatnonzero(linkage.shown == part)])
        for part in range(len(linkage.canonical))
    ]
    faces = np.array([np.bincount(each[each >= 0]).argmax() for each in under])
    return faces, np.array(
        [(each[each >= 0] == face).mean() for each, face in zip(under, faces, strict=True)]
    )


def turn_from(face, azimuths):
    return np.abs((azimuths - 90 * face + 180) % 360 - 180)


def test_planted_parts_stay_on_their_face_and_are_canonical_from_its_front(walk):
    linkage = walk[2].linkage
    faces, purity = face_of_each_part(walk)
    lasting = np.bincount(linkage.shown) >= 3
    assert set(faces[lasting]) == {0, 1, 2, 3}
    assert lasting[linkage.shown].mean() > 0.75
    assert (purity[lasting] > 0.9).mean() > 0.9
    assert (turn_from(faces, AZIMUTHS[linkage.canonical])[lasting] <= 22.5).mean() > 0.9


def test_links_hold_the_planted_foreshortening(walk):
    linkage = walk[2].linkage
    faces, links = face_of_each_part(walk)[0], linkage.links()
    i, j = np.nonzero(np.isfinite(links[..., 0, 0]))
    together = (faces[i] == faces[j]) & (linkage.canonical[i] == linkage.canonical[j])
    assert np.abs(links[i, j, :, :2][together] - np.eye(2)).max() < 1e-9
    assert not (np.abs(faces[i] - faces[j]) == 2).any()
    turns = np.radians(
        [
            turn_from(faces[linkage.shown], AZIMUTHS[poses])
            for poses in (linkage.poses, linkage.canonical[linkage.shown])
        ]
    )
    narrowing = linkage.placements[:, 0, 0] / linkage.placements[:, 1, 1]
    assert np.percentile(np.abs(narrowing - np.cos(turns[0]) / np.cos(turns[1])), 80) < 0.1
    np.testing.assert_allclose(np.einsum("iijk->ijk", links), [np.eye(2, 3)] * len(links), atol=1e-9)


def test_the_aspect_graph_joins_neighbouring_faces(walk):
    views, joins = walk[2].linkage.aspects()
    a, b = AZIMUTHS[views[np.argwhere(joins).T]]
    assert len(a) >= 8
    assert np.abs((a - b + 180) % 360 - 180).max() <= 112.5


@pytest.mark.parametrize("pose", [0, 3, 6, 13])
def test_parts_find_the_object_where_the_mask_also_holds_clutter(walk, pose):
    view, shown = photographed(paint(0), AZIMUTHS[pose], centre=(6.5, 5), side=8)
    found = combine(
        walk[2].linkage, View(view.features, np.maximum(shown >= 0, np.indices(shown.shape)[0] == 13))
    )
    assert found.scores.argmax() == pose
    np.testing.assert_allclose(found.frames[pose, 1:], [6.5, 5], atol=0.6)


def test_parts_find_the_object_with_no_mask_at_all(walk):
    view, shown = photographed(paint(0), 45, centre=(12, 11), side=6)
    found = sweep(walk[2].linkage, View(view.features, np.ones(shown.shape)))
    pose = max(found, key=lambda each: found[each][0])
    assert pose == 2
    np.testing.assert_allclose(found[pose][1].mean(axis=0), [12, 11], atol=1)


def test_links_give_shuffled_views_their_poses_where_appearance_misleads(walk):
    order = np.random.default_rng(0).permutation(16)
    views = [photographed(paint(0) + 0.5 * paint(1), azimuth)[0] for azimuth in AZIMUTHS[order]]
    appearance = np.array([combine(walk[2].linkage, view).scores for view in views])
    for view in (2, 7):
        appearance[view, (order[view] + 8) % 16] = appearance[view].max() + 0.05
    assert correspondence.match(walk[2], instance_of(views), appearance).tolist() == order.tolist()


def test_merged_instances_teach_what_the_category_shares():
    def views_of(seed):
        return [photographed(paint(0) + paint(seed), azimuth)[0] for azimuth in AZIMUTHS]

    walked = instance_of(views_of(1)).linkage
    others = [
        Posed(v, pose, combine(walked, v)) for seed in (2, 3, 4) for pose, v in enumerate(views_of(seed))
    ]
    new = views_of(5)[5]
    before, after = combine(walked, new).scores, combine(merged(walked, others), new).scores
    assert after.argmax() == 5
    assert after[5] > before[5] + 0.1


def test_a_single_photo_is_an_instance_too(walk):
    view = photographed(paint(0), 45)[0]
    appearance = combine(walk[2].linkage, view).scores[None]
    assert correspondence.match(walk[2], instance_of([view]), appearance).tolist() == [2]
