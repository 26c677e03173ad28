"""Connected components of parts across the views of one instance, and the canonical part of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.detectors.linkage.groups import Passage
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.matching.dense import unit
from partlift.matching.homographies import apply

_PART_CELLS = 12  # A larger planar group is cut up, so that its pieces can shift between instances.
_PART_RADIUS = 2.5
_FEWEST_NEW = 3  # Cells that no part covers yet, which are worth one more part.
_LEAST_HELD = 0.5  # The share of a part that one plane must carry into the next view.
_LEAST_FRONTALITY = 0.5  # A plane that has turned by over 60 degrees is another part.
_LEAST_LIKENESS = 0.55  # The cosine with the first view. Less gives fewer parts, which tell poses apart less.
_COVERED_WITHIN = 0.75


@dataclass(frozen=True, eq=False)
class _Member:
    """A part in one view: the homography (3, 3) to it from the component's first, and its area's growth."""

    homography: Array
    frontality: float
    features: Array


@dataclass(frozen=True, eq=False)
class _Component:
    cells: Points2D
    members: dict[int, _Member]

    @property
    def most_frontal(self) -> int:
        return max(self.members, key=lambda view: self.members[view].frontality)

    def cells_in(self, number: int, view: View) -> Array:
        """Which of `view.cells` the part covers."""
        back = apply(np.linalg.inv(self.members[number].homography), view.cells)
        return np.abs(back[:, None] - self.cells).max(axis=-1).min(axis=1) < _COVERED_WITHIN


def linkage(views: Sequence[View], passages: Sequence[Sequence[Passage]]) -> Linkage:
    """One instance's canonical parts, which cover each of its views. The poses are the views."""
    components = list(_components(views, passages))
    points, appearance, entries = [], [], []
    for part, component in enumerate(components):
        front = component.most_frontal
        to_frames = {
            number: np.linalg.solve(views[number].frame, member.homography)
            for number, member in component.members.items()
        }
        frontal = apply(to_frames[front], component.cells)
        centring = np.eye(3)
        centring[:2, 2] = frontal.mean(axis=0)
        from_part = np.linalg.solve(to_frames[front], centring)
        points.append(frontal - centring[:2, 2])
        members = component.members.values()
        weights = np.array([each.frontality for each in members], np.float32)
        appearance.append(np.tensordot(weights / weights.sum(), [each.features for each in members], 1))
        entries += [(number, part, (to_frame @ from_part)[:2]) for number, to_frame in to_frames.items()]
    poses, shown, placements = map(np.array, zip(*sorted(entries, key=lambda each: each[:2]), strict=True))
    return Linkage(
        np.vstack(points),
        np.vstack(appearance),
        np.cumsum([0, *map(len, points)]),
        np.array([each.most_frontal for each in components]),
        shown,
        placements,
        np.searchsorted(poses, np.arange(len(views) + 1)),
    )


def _components(views: Sequence[View], passages: Sequence[Sequence[Passage]]) -> Iterator[_Component]:
    """Each begins with the piece of a planar group, in any view, that has most cells left uncovered."""
    pieces = [_pieces(view, ways) for view, ways in zip(views, passages, strict=True)]
    bare = [np.ones(len(view.cells), np.float32) for view in views]
    gains = [each.sum(axis=1).astype(np.float32) for each in pieces]
    while True:
        wanted = [gain.max() + _FEWEST_NEW * left.all() for gain, left in zip(gains, bare, strict=True)]
        if wanted[first := int(np.argmax(wanted))] < _FEWEST_NEW:
            return
        component = _grown(views, passages, first, views[first].cells[pieces[first][gains[first].argmax()]])
        if (front := component.most_frontal) != first:
            # The front shows the most cells of the part, so it is cut out again there.
            cells = views[front].cells[component.cells_in(front, views[front])]
            again = _grown(views, passages, front, cells) if len(cells) else component
            if first in again.members and bare[first] @ again.cells_in(first, views[first]) >= _FEWEST_NEW:
                component = again
        for number in component.members:
            bare[number][component.cells_in(number, views[number])] = 0
            gains[number] = pieces[number] @ bare[number]
        yield component


def _pieces(view: View, ways: Sequence[Passage]) -> Array:
    """(N, N) for each cell, the nearest cells that are on its plane in most pairs of views."""
    gaps = np.linalg.norm(view.cells[:, None] - view.cells, axis=-1)
    if ways:
        labels = np.array([way.labels[view.own] for way in ways])
        gaps[(labels[:, :, None] == labels[:, None]).mean(axis=0) < 0.5] = np.inf
    return (gaps.argsort(axis=1, kind="stable").argsort(axis=1) < _PART_CELLS) & (gaps < _PART_RADIUS)


def _grown(
    views: Sequence[View], passages: Sequence[Sequence[Passage]], first: int, cells: Points2D
) -> _Component:
    """The component of `cells` in view `first`: it goes on wherever one plane carries most of it."""
    look = views[first].sample(cells)
    members, waiting = {first: _Member(np.eye(3), 1.0, look)}, [first]
    for number in waiting:
        member = members[number]
        last = np.array(views[number].mask.shape[::-1]) - 1
        columns, rows = np.clip(apply(member.homography, cells), 0, last).astype(int).T
        for way in passages[number]:
            held = np.bincount(way.labels[rows, columns], minlength=2)[1:]
            if way.target in members or held.max() < _LEAST_HELD * len(cells):
                continue
            homography = way.homographies[held.argmax()] @ member.homography
            frontality = member.frontality * way.frontality[held.argmax()]
            features = unit(views[way.target].sample(apply(homography, cells)))
            alike = np.vdot(features, look) >= _LEAST_LIKENESS * len(cells)
            if alike and _LEAST_FRONTALITY <= frontality <= 1 / _LEAST_FRONTALITY:
                members[way.target] = _Member(homography, frontality, features)
                waiting.append(way.target)
    return _Component(cells, members)
