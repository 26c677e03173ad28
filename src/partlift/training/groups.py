"""Splitting photos so that frames of one video, and near-duplicates, stay on one side."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from partlift.arrays import Array
from partlift.data import photos as photo_files
from partlift.data.dataset import Photo
from partlift.data.folders import natural_key, series

HELD_OUT_SHARE = 0.2
_MOST_PHOTOS = 26  # Each costs a detection, with a crop for every faint proposal.
_SIDE = 32
_DUPLICATE = 0.8  # The correlation of two thumbnails' detail above which they show one scene.
_NEXT_FRAME = 0.35  # The same for photos that follow each other by name, as a video's frames do.
_SOURCE_FIELDS = ("video_id", "vid_id", "video", "sequence", "scene")
_AUGMENTED_COPY = re.compile(r"\.rf\.[0-9a-f]+$")  # Roboflow's copies of one photo differ only in this.


def group_ids(photos: Sequence[Photo], each: Callable[..., Iterable[Array]] = map) -> Array:
    """A number (N,) for each photo, the same for those that must stay on one side of a split."""
    thumbnails = np.array(list(each(_thumbnail, photos))).reshape(len(photos), _SIDE, _SIDE)
    flat, mirrored = (t.reshape(len(photos), -1) for t in (thumbnails, thumbnails[..., ::-1]))
    links = []
    for index, thumbnail in enumerate(flat):
        alike = np.maximum(flat[:index] @ thumbnail, mirrored[:index] @ thumbnail) > _DUPLICATE
        links += [(index, other) for other in np.flatnonzero(alike)[-8:]]
    for a, b in itertools.pairwise(name_order(photos)):
        if series(photos[a].file_name) == series(photos[b].file_name) and flat[a] @ flat[b] > _NEXT_FRAME:
            links.append((a, b))
    first: dict[tuple[str, str], int] = {}
    for index, photo in enumerate(photos):
        links += [(index, first.setdefault(source, index)) for source in _sources(photo)]
    graph = coo_matrix((np.ones(len(links)), np.reshape(links, (-1, 2)).T), shape=(len(photos),) * 2)
    return connected_components(graph, directed=False)[1]


def hold_out(photos: Sequence[Photo], groups: Array, rng: np.random.Generator) -> list[Photo]:
    """About a fifth of `photos`, in whole groups. Of photos that are nearly all one group, the last fifth."""
    wanted = min(round(HELD_OUT_SHARE * len(photos)), _MOST_PHOTOS)
    names, counts = np.unique(groups, return_counts=True)
    chosen: list[Photo] = []
    for group in rng.permutation(len(names)):
        if len(chosen) < wanted and len(chosen) + counts[group] <= 1.5 * wanted:
            chosen += [photos[i] for i in np.flatnonzero(groups == names[group]).tolist()]
    if 2 * len(chosen) >= wanted:
        return chosen
    smallest = np.where(counts >= wanted / 2, counts, len(photos) + 1).argmin()
    if counts[smallest] <= len(photos) / 2:
        return [photos[i] for i in np.flatnonzero(groups == names[smallest]).tolist()]
    return [photos[i] for i in name_order(photos)[-wanted:]]


def name_order(photos: Sequence[Photo]) -> list[int]:
    return sorted(range(len(photos)), key=lambda index: natural_key(photos[index].file_name))


def _thumbnail(photo: Photo) -> Array:
    """Unit length, and without the slow shading, such as sky over road, that unrelated photos share."""
    small = cv2.resize(photo_files.load(photo).pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=-1, dtype=np.float32)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), _SIDE / 8)
    return detail / (np.linalg.norm(detail) + 1e-6)


def _sources(photo: Photo) -> list[tuple[str, str]]:
    name = PurePosixPath(photo.file_name)
    named = [(key, str(photo.extra[key])) for key in _SOURCE_FIELDS if photo.extra.get(key) is not None]
    return [*named, ("copy", name.stem.split(".rf.")[0] if _AUGMENTED_COPY.search(name.stem) else str(name))]
