"""What all categories share while they train, and its one costly job: the features of many views."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.data import photos
from partlift.data.dataset import Photo
from partlift.detectors.synthesis.augmenting import View
from partlift.detectors.synthesis.recipe import Recipe
from partlift.learning.embedding import Embedding
from partlift.parts.grids import Grids
from partlift.parts.scales import Scales
from partlift.progress import Progress, steps

_EMBEDDING_VIEWS, _EMBEDDING_CELLS = 160, 100  # The sample that the principal components come from.


@dataclass(frozen=True)
class Workshop:
    grids: Grids
    scales: Scales
    recipe: Recipe
    pool: Executor
    progress: Progress

    def embedded(
        self, views: Sequence[View], rng: np.random.Generator, name: str
    ) -> tuple[Embedding, list[Array]]:
        """An embedding that is fitted to a sample of the views, and all of them through it."""
        sample, rest = np.split(rng.permutation(len(views)), [_EMBEDDING_VIEWS])
        raw = self.features([views[i] for i in sample], lambda each: each, f"{name}: sampling features")
        cells = [rng.choice(each.reshape(-1, each.shape[-1]), _EMBEDDING_CELLS) for each in raw]
        embedding = Embedding.fit(np.concatenate(cells), self.recipe.channels)
        others = self.features([views[i] for i in rest], embedding.compact, f"{name}: reading photos")
        grids = [*map(embedding.compact, raw), *others]
        return embedding, [grids[i] for i in np.argsort([*sample, *rest])]

    def features(self, views: Sequence[View], reduce: Callable[[Array], Array], stage: str) -> list[Array]:
        """Each photo is decoded once for all its views."""
        grids, by_photo = self.grids, defaultdict(list)
        for index, view in enumerate(views):
            by_photo[view.scene.photo].append(index)

        def of_photo(photo: Photo) -> dict[int, Array]:
            pixels = photos.load(photo).pixels
            return {
                i: reduce(grids.of_picture(views[i].picture(pixels, grids.cell_px))) for i in by_photo[photo]
            }

        found: dict[int, Array] = {}
        results = self.pool.map(of_photo, by_photo)
        for _ in steps(list(by_photo), stage, self.progress):
            found |= next(results)
        return [found[index] for index in range(len(views))]
