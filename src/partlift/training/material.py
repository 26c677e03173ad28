"""What every method that has landmarks is trained from."""

from dataclasses import dataclass

from partlift.data.dataset import Category, Dataset, Photo
from partlift.options import RuntimeOptions, TrainOptions
from partlift.parts.scales import Scales
from partlift.progress import Progress
from partlift.shape.learning import Learned


@dataclass(frozen=True)
class Material:
    """`shapes` has each category to teach, with None for one without landmarks. `backgrounds` show none."""

    dataset: Dataset
    shapes: dict[Category, Learned | None]
    backgrounds: list[Photo]
    scales: Scales
    options: TrainOptions
    runtime: RuntimeOptions
    progress: Progress
