"""The settings of a morphing model. Lengths are in the object's root mean square radius."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Setting a constraint to 0 switches it off.

    Attributes:
        parts: Of a category, on all its sides together.
        word_weight: What one word counts for. A cell's words are far from independent.
        within: The precision with which a part's corners in one triangle follow the walk-around's motion.
        across: The precision with which triangles agree on a part's place in a key view that they share.
        lending: The cells that neighbouring key views lend to a part's words.
        morphing: Whether views between the key views are considered.
    """

    parts: int = 32
    word_weight: float = 0.25
    within: float = 100.0
    across: float = 300.0
    lending: float = 60.0
    morphing: bool = True
