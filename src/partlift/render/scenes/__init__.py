"""Rendered scenes of toy trucks whose truth is known: for the demo, for tests, and for trying things out."""

from partlift.render.scenes.layouts import clip, stills
from partlift.render.scenes.saving import write
from partlift.render.scenes.stage import Scene
from partlift.render.scenes.truck import TRUCK

__all__ = ["TRUCK", "Scene", "clip", "stills", "write"]
