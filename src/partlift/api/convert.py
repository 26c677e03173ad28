"""Labels or results, written in another tool's format."""

import logging

from partlift.data import formats
from partlift.data.dataset import Dataset
from partlift.data.formats import Target
from partlift.data.prelabels import above_score, laid_over
from partlift.files import PathLike, refuse_overwrite

logger = logging.getLogger(__name__)


def convert(
    data: PathLike | Dataset,
    output: PathLike,
    to: Target = "coco",
    *,
    photos: PathLike | None = None,
    labels: PathLike | Dataset | None = None,
    min_score: float = 0.0,
) -> Dataset:
    """Write the labels or results in `data` to `output` in the format `to`, and return what was written.

    `photos` is the folder of the photos, where they are not near `data`. For results, `labels` is a data set
    whose edges, mirror pairs and photo names they take, and those below `min_score` are left out.
    """
    formats.check_target(to)
    dataset = above_score(formats.read(data, photos=photos), min_score)
    if labels is not None:
        dataset = laid_over(dataset, formats.read(labels, allow_empty=True))
    refuse_overwrite(output, dataset.files())
    formats.write(dataset, output, to)
    count = sum(len(photo.labels) for photo in dataset.photos)
    logger.info("Wrote %d object(s) in %d photo(s) to %s.", count, len(dataset.photos), output)
    return dataset
