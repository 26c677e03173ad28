"""How much work training does."""

from dataclasses import dataclass, replace

from partlift.options import FeatureName, Preset


@dataclass(frozen=True)
class Recipe:
    """For one category. The three counts of views set the time spent on features, and the steps the rest."""

    features: FeatureName = "dinov2"
    crops: int = 600
    surroundings: int = 200
    mistakes: int = 60
    backgrounds: int = 80  # Unlabelled photos that are searched, at a small photo's cost each.
    channels: int = 256
    proposer_width: int = 64
    proposer_steps: int = 1000
    aligner_width: int = 64
    aligner_steps: int = 1000
    thorough: bool = False

    def scaled(self, effort: float) -> "Recipe":
        counts = ("crops", "surroundings", "mistakes", "backgrounds", "proposer_steps", "aligner_steps")
        return replace(self, **{name: max(round(effort * getattr(self, name)), 8) for name in counts})  # type: ignore[arg-type]


PRESETS: dict[Preset, Recipe] = {
    "normal": Recipe(),
    "best": Recipe(
        features="dinov2-base",
        crops=1000,
        surroundings=260,
        mistakes=80,
        channels=384,
        proposer_width=96,
        proposer_steps=1600,
        aligner_steps=1600,
        thorough=True,
    ),
}
