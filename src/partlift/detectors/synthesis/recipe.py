"""How much work training does."""

from dataclasses import dataclass, field, replace

from partlift.detectors.synthesis.aligner import Search
from partlift.detectors.synthesis.weighing import Weighing
from partlift.options import FeatureName, Preset
from partlift.parts.scales import WHOLE_PHOTO_CELLS, Scales


@dataclass(frozen=True)
class Recipe:
    """For one category. The three counts of views set the time spent on features, and the steps the rest."""

    features: FeatureName = "dinov2"
    crops: int = 600
    surroundings: int = 230
    mistakes: int = 60
    backgrounds: int = 80  # Unlabelled photos that are searched, at a small photo's cost each.
    channels: int = 128
    proposer_steps: int = 800
    aligner_steps: int = 700
    repainted_share: float = 0.0  # Of the crops. It keeps a small feature network from leaning on colour.
    # The rest set the time that detection takes.
    crop_cells: int = 16
    photo_cells: int = 300
    smallest_gain: float = 1.0  # How much larger than usual the smallest object that is sought is.
    search: Search = field(default_factory=lambda: Search(readings=10, apart_deg=35.0))
    weighing: Weighing = field(default_factory=Weighing)

    def searched(self, scales: Scales) -> Scales:
        gain = self.smallest_gain
        return Scales(gain * scales.smallest_px, gain * scales.smallest_share, self.photo_cells)

    def scaled(self, effort: float) -> "Recipe":
        counts = ("crops", "surroundings", "mistakes", "backgrounds", "proposer_steps", "aligner_steps")
        return replace(self, **{name: max(round(effort * getattr(self, name)), 8) for name in counts})  # type: ignore[arg-type]


PRESETS: dict[Preset, Recipe] = {
    "fast": Recipe(
        features="mobilenet",
        crops=6000,
        surroundings=1400,
        mistakes=600,
        backgrounds=400,
        channels=256,
        proposer_steps=2000,
        aligner_steps=3600,
        repainted_share=0.6,
        crop_cells=10,
        photo_cells=96,
        smallest_gain=1.85,
        search=Search(views=30, readings=3, reaches=(3.0, 2.0)),
        weighing=Weighing(most_raise=0.15),
    ),
    "normal": Recipe(),
    "best": Recipe(
        features="dinov2-base",
        crops=640,
        surroundings=240,
        channels=192,
        proposer_steps=1200,
        aligner_steps=900,
        crop_cells=20,
        photo_cells=WHOLE_PHOTO_CELLS,
    ),
}
