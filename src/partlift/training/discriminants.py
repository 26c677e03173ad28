"""Where the SVM starts for linear parts: a linear discriminant for each mixture.

It is the SVM's prior too. With a few dozen examples a template, the margin alone learns far worse ones.
"""

from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.detectors.linear.mixtures import Mixtures
from partlift.detectors.linear.rendering import Rendered
from partlift.detectors.linear.search import patches
from partlift.detectors.linear.weights import Weights
from partlift.parts.levels import Level
from partlift.training.mining import Syllabus
from partlift.training.samples import Sample

_GAIN, _SCORE = 3.0, 2.0  # What a training object's parts add in all, and what it then scores.
_OCCLUDED = -0.3  # Of a part's share of that gain.
_RARE = 0.5  # Of the mean mixture's examples. One with so few starts halfway to its prior.
_OBJECT_PATCHES = 6000


def true_patches(sample: Sample, levels: list[Level], truth: Rendered) -> Array:
    """What the templates (P, D) see at a sample's labels. `levels` are its own."""
    assert sample.placement
    return patches(levels, 1, truth.scales, levels[1].cells_of(sample.placement.points_px))


def first_weights(
    mixtures: Mixtures,
    truths: dict[Sample, Rendered],
    syllabus: Syllabus,
    on_object: bool,
    rng: np.random.Generator,
) -> Weights:
    """Templates that tell each part from the background or, `on_object`, from the rest of its object."""
    taught = [sample for sample in truths if sample.photo not in syllabus.held_out] or list(truths)
    sums, counts = np.zeros((len(mixtures), len(syllabus.covariance))), np.zeros(len(mixtures))
    elsewhere = []
    for sample in taught:
        levels, own = sample.stack.levels(), truths[sample].mixtures
        sums[own] += true_patches(sample, levels, truths[sample])
        counts[own] += 1
        if on_object:
            points_px = sample.box[:2] + sample.box[2:] * rng.random((_OBJECT_PATCHES // len(taught) + 1, 2))
            elsewhere.append(levels[1].patches(levels[1].cells_of(points_px)))
    sums[mixtures.blank], counts[mixtures.blank] = 0, 0

    centre, prior = np.zeros(sums.shape[1]), np.zeros(sums.shape)
    if on_object:
        others = np.concatenate(elsewhere)
        centre, syllabus = others.mean(axis=0), replace(syllabus, covariance=np.cov(others, rowvar=False))
        sums -= counts[:, None] * centre
        alike = (mixtures.parts == mixtures.parts[:, None]) & (mixtures.hidden == mixtures.hidden[:, None])
        prior = alike @ sums / (alike @ counts + 1)[:, None]
    pull = _RARE * counts.sum() / max(np.count_nonzero(counts), 1) + 1e-9
    means = (sums + pull * prior) / (counts + pull)[:, None]
    templates = syllabus.discriminants(means)
    templates *= _GAIN * len(taught) / max((templates * sums).sum(), 1e-9)

    # Against the rest of the object, a part's odds are even halfway between the two means.
    usual, halfway = templates @ centre, 0.5 * on_object
    biases = -usual - halfway * (templates * means).sum(axis=1)
    occluded = usual + _OCCLUDED * _GAIN * len(taught) / max(counts.sum(), 1)
    return Weights.of(mixtures, templates, biases, occluded, _SCORE - _GAIN * (1 - halfway))
