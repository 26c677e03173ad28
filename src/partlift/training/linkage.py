"""Training `--method linkage`: the walk-around's canonical parts, with the other instances merged in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.data import encoding, photos
from partlift.data.dataset import Category
from partlift.detectors.linkage import components, correspondence, groups
from partlift.detectors.linkage.correspondence import Instance
from partlift.detectors.linkage.head import Head
from partlift.detectors.linkage.merging import Posed, merged
from partlift.detectors.linkage.pictures import THUMBNAIL_PX, THUMBNAIL_REACH
from partlift.detectors.linkage.recognition import combine
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.geometry.pose import view_rotation
from partlift.learning.embedding import Embedding
from partlift.model.cores import serial_blas
from partlift.parts.foreground import own_cells
from partlift.parts.windows import Window
from partlift.progress import steps
from partlift.training.views.study import Specimen
from partlift.training.views.trainer import Footage

_CHANNELS = 96
_SAMPLE = 150  # Photos from which a category's embedding is learned.
_POSE_STEP_DEG = 8.0  # Frames that are closer than this to a pose add time and no accuracy.
_SHUFFLES = 8
# How far a score must rise from chance towards 1, to be as likely an object as none. Less finds more
# unusual instances, and more things that are not of the category.
_ABOVE_CHANCE = 0.15
_BELOW_USUAL = 0.75  # At most this share of the way to the other instances' score, for weak features.


def train(footage: Footage) -> tuple[Head, ...]:
    rng = np.random.default_rng(footage.options.seed)
    with serial_blas():
        categories = steps(list(footage.kinds), "Linking parts", footage.progress)
        heads = [_head(category, footage, rng) for category in categories]
    # The categories' scores are on one scale, so the best of them names the object.
    threshold = float(np.mean([head.threshold for head in heads]))
    return tuple(replace(head, threshold=threshold) for head in heads)


def _head(category: Category, footage: Footage, rng: np.random.Generator) -> Head:
    kind, angles_deg = footage.kinds[category], footage.walks[category].angles_deg
    sample = kind.specimens[:: -(-len(kind.specimens) // _SAMPLE)]
    cells = np.vstack([each.features[own_cells(each.mask)] for each in sample])
    embedding = Embedding.fit(cells.astype(np.float32), _CHANNELS)

    def views_of(specimens: Sequence[Specimen]) -> list[View]:
        return [View.of(each.features, each.mask, embedding) for each in specimens]

    poses, nearness = _poses(angles_deg)
    frames = [kind.walkaround[index] for index in poses]
    views = views_of(frames)
    walked = Instance(
        components.linkage(views, groups.passages(views, nearness, rng)), groups.resemblance(views)
    )
    others = [each for instance in kind.instances for each in _posed(walked, views_of(instance), rng)]
    linkage = merged(walked.linkage, others)
    threshold = _threshold(linkage, views, others, rng)
    thumbnails = _thumbnails(frames, views)
    return Head(category, footage.finder, embedding, linkage, angles_deg[poses], threshold, thumbnails)


def _poses(angles_deg: Array) -> tuple[list[int], Array]:
    """The frames that serve as poses, and the cosine of the turn between each two."""
    rotations = view_rotation(np.pad(angles_deg, ((0, 0), (0, 1)))).reshape(-1, 9)
    cosines, kept = (rotations @ rotations.T - 1) / 2, [0]
    for frame, row in enumerate(cosines):
        if row[kept].max() < np.cos(np.radians(_POSE_STEP_DEG)):
            kept.append(frame)
    return kept, cosines[np.ix_(kept, kept)]


def _posed(walked: Instance, views: Sequence[View], rng: np.random.Generator) -> list[Posed]:
    resemblance = groups.resemblance(views)
    instance = Instance(components.linkage(views, groups.passages(views, resemblance, rng)), resemblance)
    found = [combine(walked.linkage, view) for view in views]
    poses = correspondence.match(walked, instance, np.array([each.scores for each in found]))
    return list(map(Posed, views, poses.tolist(), found))


def _threshold(
    linkage: Linkage, views: Sequence[View], others: Sequence[Posed], rng: np.random.Generator
) -> float:
    """Chance is the score of the object's own cells in no order. The threshold is a little above it."""
    scores = []
    for view in views[:: -(-len(views) // _SHUFFLES)]:
        features = view.features.copy()
        features[view.own] = rng.permutation(features[view.own])
        scores.append(combine(linkage, View(features, view.mask)).scores.max())
    chance = float(np.median(scores))
    usual = float(np.median([each.found.scores.max() for each in others] or [1.0]))
    return chance + min(_ABOVE_CHANCE * (1 - chance), _BELOW_USUAL * (usual - chance))


def _thumbnails(frames: Sequence[Specimen], views: Sequence[View]) -> Array:
    tiles = []
    for frame, view in zip(frames, views, strict=True):
        cells_per_px = frame.window.cells_per_px / (2 * THUMBNAIL_REACH * view.frame[0, 0])
        square = Window(frame.window.to_px(view.frame[:2, 2]), cells_per_px, (1, 1))
        tiles.append(square.cut(photos.load(frame.photo).pixels, THUMBNAIL_PX))
    return np.frombuffer(encoding.jpeg(np.hstack(tiles), quality=75), np.uint8)
