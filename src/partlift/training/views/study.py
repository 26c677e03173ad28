"""From albums of photos to what a method learns from: each object's features from close by, and its mask."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.data import photos
from partlift.data.dataset import Photo
from partlift.errors import InputError
from partlift.learning.embedding import Embedding
from partlift.options import TrainOptions
from partlift.parts.finder import Finder, whole_window
from partlift.parts.foreground import Separator, box_of, close_window, covering, resampled
from partlift.parts.grids import Grids
from partlift.parts.windows import Window
from partlift.progress import Progress, steps
from partlift.training.sources import some
from partlift.training.views import locating
from partlift.training.views.folders import Album

logger = logging.getLogger(__name__)

_CHANNELS, _LOCATING_CHANNELS = 256, 96
_GLANCE_CELLS = 100  # The area of the first look at a training photo, which only has to find a large object.
_SAMPLE = 40  # Photos of a category from which its cells are told from the surroundings'.
_SAMPLE_CELLS = 12_000
# What bounds the time of training, at an effort of 1.
_MOST_FRAMES, _MOST_OF_A_CATEGORY, _MOST_PHOTOS, _MOST_BACKGROUNDS = 100, 450, 2000, 80
_FINDER_SOFTNESS = 0.003  # scikit-learn's C. Larger fits the training surroundings and misses new objects.


@dataclass(frozen=True, eq=False)
class Specimen:
    """One training photo's object.

    Attributes:
        window: The close window on it.
        features: (rows, columns, channels) float16, embedded.
        mask: (rows, columns) the probability that each cell is on the object.
    """

    photo: Photo
    window: Window
    features: Array
    mask: Array

    @property
    def box(self) -> Box:
        return box_of(self.mask, self.window)


@dataclass(frozen=True, eq=False)
class Kind:
    """One category's objects: the walk-around's in order, and each other instance's."""

    album: Album
    walkaround: tuple[Specimen, ...]
    instances: tuple[tuple[Specimen, ...], ...]
    set_aside: int  # Photos in which no object was found.

    @property
    def specimens(self) -> list[Specimen]:
        return [*self.walkaround, *itertools.chain.from_iterable(self.instances)]


@dataclass(frozen=True, eq=False)
class _Glimpse:
    """A photo's two looks, and the first one's mask."""

    glance: Array
    glance_mask: Array
    window: Window
    features: Array
    hint: Array


class Study:
    """Looks at training photos, each once. An `earlier` model's finder is kept, and locates the objects of
    categories that have no walk-around here.
    """

    def __init__(
        self,
        albums: Sequence[Album],
        backgrounds: Sequence[Photo],
        grids: Grids,
        options: TrainOptions,
        progress: Progress,
        earlier: Finder | None = None,
    ) -> None:
        self._grids, self._progress, self._rng = grids, progress, np.random.default_rng(options.seed)
        most = round(options.effort * min(_MOST_OF_A_CATEGORY, _MOST_PHOTOS / len(albums)))
        self._earlier = earlier
        self._chosen = {album: self._affordable(album, most) for album in albums}
        self._masks: dict[Album, Callable[[Array], Array]] = {}
        self._glimpses: dict[Photo, _Glimpse | None] = {}
        for album in steps(albums, "Finding the objects", progress):
            self._sample(album)
        backgrounds = some(backgrounds, max(round(options.effort * _MOST_BACKGROUNDS), 8), self._rng)
        looked_at = steps(backgrounds, "Looking at the backgrounds", progress)
        self._empty = {
            photo: grids.under(whole_window(photo.frame), pixels).astype(np.float16)
            for photo, pixels in _decoded(looked_at if backgrounds else ())
        }
        self._sampled = [each for each in self._glimpses.values() if each]
        seen = [grid for each in self._sampled for grid in (each.features, each.features, each.glance)]
        seen += self._empty.values()
        self.embedding = earlier.embedding if earlier else Embedding.fit(self._cells(seen), _CHANNELS)

    def walkaround(self, album: Album) -> tuple[Specimen, ...]:
        """The walk-around's objects alone, so that a badly filmed one is refused before the long work."""
        return self._specimens(album, self._chosen[album][:1], "the walk-around")[0]

    def kind(self, album: Album, walkaround: tuple[Specimen, ...]) -> Kind:
        instances = tuple(filter(None, self._specimens(album, self._chosen[album][1:], "the other photos")))
        missed = sum(map(len, self._chosen[album])) - len(walkaround) - sum(map(len, instances))
        return Kind(album, walkaround, instances, missed)

    def backgrounds(self) -> dict[Photo, Array]:
        """The embedded features (rows, columns, channels) of each background photo that could be read."""
        return {photo: self.embedding(grid) for photo, grid in self._empty.items()}

    def finder(self, kinds: Sequence[Kind]) -> Finder:
        """What tells any category's cells from their surroundings' and the backgrounds'."""
        if self._earlier and not any(kind.walkaround for kind in kinds):
            return self._earlier
        from sklearn.linear_model import LogisticRegression

        labelled = [(each.features, each.mask) for kind in kinds for each in kind.specimens]
        labelled = [labelled[index] for index in self._rng.permutation(len(labelled))[: 4 * _SAMPLE]]
        labelled += [(self.embedding(each.glance), each.glance_mask) for each in self._sampled]
        cells = self._cells([np.dstack(pair) for pair in labelled])
        if empty := list(self.backgrounds().values()):
            cells = np.vstack([cells, np.pad(self._cells(empty), ((0, 0), (0, 1)))])
        fitted = LogisticRegression(C=_FINDER_SOFTNESS, class_weight="balanced", tol=1e-3)
        fitted.fit(cells[:, :-1], cells[:, -1] > 0.5)
        separator = Separator(fitted.coef_[0].astype(np.float32), float(fitted.intercept_[0]))
        if self._earlier:
            before = self._earlier.separator
            separator = replace(before, later=(*before.later, separator))
        return Finder(self.embedding, separator)

    def _affordable(self, album: Album, most: int) -> list[list[Photo]]:
        """The walk-around's frames, then each instance's photos: as many of each as fit in `most`."""
        frames = list(album.walkaround[:: -(-len(album.walkaround) // _MOST_FRAMES) or 1])
        shuffled = [self._rng.permutation(len(instance)) for instance in album.instances]
        ranks = [(int(rank), i, j) for i, order in enumerate(shuffled) for j, rank in enumerate(order)]
        if len(ranks) > most:
            logger.info(
                '"%s": using %d of %d other photos. --effort raises that.', album.name, most, len(ranks)
            )
        chosen: list[list[Photo]] = [[] for _ in album.instances]
        for i, j in sorted(each[1:] for each in sorted(ranks)[:most]):
            chosen[i].append(album.instances[i][j])
        return [frames, *filter(None, chosen)]

    def _sample(self, album: Album) -> None:
        frames, *instances = self._chosen[album]
        others = [photo for instance in instances for photo in instance]
        frames = some(frames, max(_SAMPLE // 3, _SAMPLE - len(others)), self._rng)
        sample = {
            photo: self._glance(photo, pixels)
            for photo, pixels in _decoded(frames + some(others, _SAMPLE - len(frames), self._rng))
        }
        if not sample:
            raise InputError(f"{album.folder}: none of its photos can be read.")
        separator: Separator | None
        if self._earlier and not frames:
            embedding, separator = self._earlier.embedding, self._earlier.separator
        else:
            embedding = Embedding.fit(self._cells(list(sample.values())), _LOCATING_CHANNELS)
            separator = locating.separator([embedding(grid) for grid in sample.values()])
        if separator is None:
            logger.warning(
                '"%s" does not stand out from its surroundings, and is taken to fill its photos.', album.name
            )
        self._masks[album] = (lambda grid: separator(embedding(grid))) if separator else locating.filling
        for photo, pixels in _decoded(list(sample)):
            self._glimpses[photo] = self._glimpse(album, photo, pixels, sample[photo])

    def _glance(self, photo: Photo, pixels: Pixels) -> Array:
        return self._grids.under(covering(photo.frame, _GLANCE_CELLS), pixels).astype(np.float16)

    def _glimpse(self, album: Album, photo: Photo, pixels: Pixels, glance: Array) -> _Glimpse | None:
        mask, whole = self._masks[album](glance), covering(photo.frame, _GLANCE_CELLS)
        if mask.max() < 0.5:
            return None
        window = close_window(box_of(mask, whole), photo.frame)
        hint = resampled(mask, whole, window)
        return _Glimpse(glance, mask, window, self._grids.under(window, pixels).astype(np.float16), hint)

    def _specimens(self, album: Album, groups: list[list[Photo]], what: str) -> list[tuple[Specimen, ...]]:
        seen: dict[Photo, tuple[Window, Array, Array]] = {}
        for photo in steps(
            list(itertools.chain(*groups)), f"{album.name}: looking at {what}", self._progress
        ):
            glimpse = self._glimpses.get(photo)
            for _, pixels in _decoded([] if photo in self._glimpses else [photo]):
                glimpse = self._glimpse(album, photo, pixels, self._glance(photo, pixels))
            if glimpse:
                seen[photo] = glimpse.window, self.embedding.compact(glimpse.features), glimpse.hint
        if not seen:
            return [() for _ in groups]
        _, grids, hints = zip(
            *(seen[photo] for photo in some(list(seen), 2 * _SAMPLE, self._rng)), strict=True
        )
        known = None if album.walkaround else self._earlier
        separator = known.separator if known else locating.separator(grids, hints)
        made = {
            photo: Specimen(photo, window, grid, separator(grid) if separator else hint)
            for photo, (window, grid, hint) in seen.items()
        }
        found = {photo: each for photo, each in made.items() if each.mask.sum() >= 4}
        return [tuple(found[photo] for photo in group if photo in found) for group in groups]

    def _cells(self, grids: Sequence[Array]) -> Array:
        """A sample (N, C) of the cells of `grids`."""
        each = -(-_SAMPLE_CELLS // len(grids))
        flat = (grid.reshape(-1, grid.shape[-1]) for grid in grids)
        return np.vstack([cells[self._rng.permutation(len(cells))[:each]] for cells in flat]).astype(
            np.float32
        )


def _decoded(listed: Iterator[Photo] | Sequence[Photo]) -> Iterator[tuple[Photo, Pixels]]:
    for photo in listed:
        try:
            yield photo, photos.load(photo).pixels
        except InputError as error:
            logger.warning("%s It is left out.", error)
