"""Labels as a head is taught them: the 3D shape fills in what is missing, and overrules what is wrong."""

from collections.abc import Sequence

import numpy as np

from partlift.data.dataset import HIDDEN, VISIBLE, Label, Photo
from partlift.geometry import boxes
from partlift.parts.layout import Layout
from partlift.parts.scenes import Example, Placement, Scene
from partlift.shape.learning import SUSPECT, Learned

_FEWEST_LANDMARKS = 2  # With fewer, an object teaches detection alone.
_HIDDEN_TRUST = 0.7  # People guess where a hidden landmark is.
_FILLED_TRUST = 0.4  # And the shape guesses too.
_HIDDEN_SPREAD = 0.015  # Of the box.
_SMALLEST_SHARE = 0.25  # Of the median box: a far smaller object's crop is mostly blur.


def placements(learned: Learned, layout: Layout) -> dict[Label, Placement]:
    placed = {}
    least_px = min(
        _SMALLEST_SHARE * np.median([boxes.longer_side(label.box) for _, label in learned.objects]), 40
    )
    for index, (_, label) in enumerate(learned.objects):
        if np.count_nonzero(label.flags) < _FEWEST_LANDMARKS or boxes.longer_side(label.box) < least_px:
            continue
        fit, pose_trust = learned.fits[index], float(learned.pose_trust[index])
        kept, hidden = learned.trust[index] >= SUSPECT, label.flags == HIDDEN
        points_px = np.where(kept[:, None], label.points_px, fit.points_px)
        guessed_px = np.hypot(fit.points_sigma_px, fit.noise_px) / 2
        sigma_px = np.where(kept, hidden * _HIDDEN_SPREAD * boxes.longer_side(label.box), guessed_px)
        trust = np.where(kept, np.where(hidden, _HIDDEN_TRUST, 1), _FILLED_TRUST * pose_trust)
        depths = fit.pose.apply(layout.shape.instance(fit.coefficients))[:, 2].clip(1e-3)
        placed[label] = Placement(
            points_px=layout.positions(points_px, depths),
            sigma_px=sigma_px[layout.ends].mean(axis=1),
            trust=trust[layout.ends].mean(axis=1),
            visible=(label.flags == VISIBLE)[layout.ends].all(axis=1),
            sight_from_object=fit.sight_from_object,
            pose_trust=pose_trust,
        )
    return placed


def scenes(photos: Sequence[Photo], category: str, placed: dict[Label, Placement]) -> list[Scene]:
    made = []
    for photo in photos:
        own = [label for label in photo.labels if label.category == category]
        shown = (label for label in own if not label.crowd)
        examples = tuple(
            Example(boxes.intersection(label.box, photo.frame), placed.get(label)) for label in shown
        )
        made.append(Scene(photo, examples, np.reshape([label.box for label in own if label.crowd], (-1, 4))))
    return made
