"""Training the view-morphing model: seeded by each category's walk-around, and grown by its other photos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.data import photos
from partlift.data.dataset import Category
from partlift.detectors.morphing import incremental, instance, portraits, seeding
from partlift.detectors.morphing.em import Learner
from partlift.detectors.morphing.fitting import Cells
from partlift.detectors.morphing.head import Head
from partlift.detectors.morphing.incremental import Instance, Knowledge
from partlift.detectors.morphing.recipe import Recipe
from partlift.detectors.morphing.sphere import Sphere, key_frames
from partlift.detectors.morphing.statistics import Statistics
from partlift.detectors.morphing.vocabulary import Vocabulary
from partlift.learning.calibration import Calibration
from partlift.model.cores import workers
from partlift.parts import resemblance
from partlift.parts.finder import whole_window
from partlift.parts.foreground import close_window, cut_out, own_cells
from partlift.training.views.folders import digest
from partlift.training.views.study import Specimen
from partlift.training.views.trainer import Footage

_SAMPLE_PHOTOS, _SAMPLE_CELLS = 300, 10_000
_UNKNOWN_CLUTTER = 0.3  # The share of clutter that is taken to be unlike any in the training photos.
# A new instance's evidence is about this share of what a walk-around's frame has under its own model.
_NEW_INSTANCE = 0.25
# The shares of a new instance's usual evidence at which the odds are even, and by which they rise e-fold.
_EVEN_ODDS, _E_FOLD = 0.3, 0.1
# Where clutter is known, the odds are even this far from its evidence to a new instance's, so that objects in
# other surroundings than the training photos' count too.
_ABOVE_CLUTTER = 0.1
_DECOY_PHOTOS, _DECOYS_EACH = 24, 3


def train(footage: Footage, recipe: Recipe | None = None) -> tuple[Head, ...]:
    """With `footage.earlier`, its categories go on learning, and new ones share its vocabulary."""
    earlier: dict[Category, Head] = {h.category: h for h in footage.earlier.heads} if footage.earlier else {}
    if earlier:
        first = next(iter(earlier.values()))
        vocabulary, learner = first.vocabulary, first.learner
    else:
        vocabulary, learner = _language(footage, recipe or Recipe())
    decoys = _decoys(footage, vocabulary)
    done = dict.fromkeys(footage.kinds, 0.0)

    def trained(category: Category) -> Head:
        def report(share: float) -> None:
            done[category] = share
            footage.progress("Learning the parts", sum(done.values()) / len(done))

        kind = footage.kinds[category]
        head = earlier.get(category) or _seeded(footage, category, vocabulary, learner, decoys)
        instances = [_instance(each, vocabulary) for each in kind.instances]
        knowledge, fits = incremental.added(learner, head.knowledge, instances, report)
        calibration = head.calibration
        if len(fits) > len(head.learned) / 4:
            calibration = _calibration(
                float(np.median([fit.evidence for fit in fits])), head.clutter_evidence
            )
        report(1.0)
        return replace(
            head,
            knowledge=replace(knowledge, seen=knowledge.seen.compact()),
            calibration=calibration,
            learned=np.append(head.learned, _digests([each for group in kind.instances for each in group])),
        )

    with workers(footage.runtime.cores) as pool:
        heads = earlier | dict(zip(footage.kinds, pool.map(trained, footage.kinds), strict=True))
    return tuple(replace(head, finder=footage.finder) for head in heads.values())


def _language(footage: Footage, recipe: Recipe) -> tuple[Vocabulary, Learner]:
    """The codewords, spent mostly on the objects, and how often clutter says each."""
    rng = np.random.default_rng(footage.options.seed)
    every = [each for kind in footage.kinds.values() for each in kind.specimens]
    sample = [every[index] for index in rng.permutation(len(every))[:_SAMPLE_PHOTOS]]
    cells = np.vstack([_flat(each.features) for each in sample])
    masks = np.concatenate([each.mask.ravel() for each in sample])
    chosen = cells[rng.choice(len(cells), _SAMPLE_CELLS, p=(masks + 0.2) / (masks + 0.2).sum())]
    surroundings = [cells[masks < 0.3]]
    if footage.backgrounds:
        surroundings.append(np.vstack([_flat(grid) for grid in footage.backgrounds.values()]))
        chosen = np.vstack([chosen, rng.choice(surroundings[-1], _SAMPLE_CELLS // 3)])
    vocabulary = Vocabulary.fit(chosen, rng)
    said = [vocabulary(rng.choice(each, _SAMPLE_CELLS)).mean(axis=0) for each in surroundings if len(each)]
    flat = np.full(vocabulary.size, vocabulary.books / vocabulary.size)
    clutter = (1 - _UNKNOWN_CLUTTER) * np.mean(said or [flat], axis=0) + _UNKNOWN_CLUTTER * flat
    return vocabulary, Learner(clutter.astype(np.float32), vocabulary.books, recipe)


def _seeded(
    footage: Footage, category: Category, vocabulary: Vocabulary, learner: Learner, decoys: Sequence[Cells]
) -> Head:
    """A head that knows the walk-around alone."""
    frames, walk = footage.kinds[category].walkaround, footage.walks[category]
    keys = key_frames(walk.angles_deg)
    sphere, own = Sphere.through(walk.angles_deg[keys]), _instance(frames, vocabulary)
    places = sphere.places(walk.angles_deg)
    observed = [cells.observed(walk.model_from_px[i], places, i) for i, cells in enumerate(own.photos)]
    layout, seen = seeding.seeded(
        sphere,
        observed,
        walk.points,
        [_flat(frame.features) for frame in frames],
        [frame.mask.ravel() for frame in frames],
        learner.recipe.parts,
        np.random.default_rng(footage.options.seed),
    )
    nothing = Statistics.none(sphere, learner.recipe.parts, vocabulary.size)
    layout, seen = incremental.settled(learner, layout, seen, [observed], nothing)
    diagonals_px = np.array([np.hypot(frame.photo.width, frame.photo.height) for frame in frames])
    head = Head(
        category,
        footage.finder,
        vocabulary,
        learner,
        Knowledge(layout, seen, instance.key_resemblances(sphere, walk.angles_deg, own.alike)),
        Calibration(),
        float(np.median(1 / (walk.model_from_px[:, 0, 0] * diagonals_px))),
        _portraits([frames[key] for key in keys], walk.model_from_px[keys]),
        _digests(frames),
    )
    evidence = np.median([head.fitter(cells).evidence for cells in own.photos[:: len(frames) // 8]])
    mistaken = [head.fitter(cells).evidence for cells in decoys]
    clutter = float(np.percentile(mistaken, 85)) if mistaken else None
    calibration = _calibration(_NEW_INSTANCE * float(evidence), clutter)
    return replace(head, calibration=calibration, clutter_evidence=clutter)


def _decoys(footage: Footage, vocabulary: Vocabulary) -> list[Cells]:
    """What a search of the background photos would look at most closely."""
    finder, found = footage.finder, []
    for photo, grid in list(footage.backgrounds.items())[:_DECOY_PHOTOS]:
        pixels = photos.load(photo).pixels
        for box, _ in finder.outlines(whole_window(photo.frame), grid)[:_DECOYS_EACH]:
            window = close_window(box, photo.frame)
            features = finder.embedding(footage.grids.under(window, pixels))
            found.append(Cells.of(window, vocabulary(features), finder.separator(features)))
    return found


def _instance(specimens: Sequence[Specimen], vocabulary: Vocabulary) -> Instance:
    cells = [Cells.of(each.window, vocabulary(each.features), each.mask) for each in specimens]
    masks = [own_cells(each.mask) for each in specimens]
    grids = resemblance.distinctive([each.features for each in specimens], masks)
    return Instance(cells, resemblance.resemblances(grids, masks, [each.points for each in cells]))


def _calibration(usual: float, clutter: float | None) -> Calibration:
    """From the evidence that a new instance usually has, and that clutter has."""
    if clutter is not None:  # A background that shows the object after all must not rule it out.
        clutter = min(clutter, 0.4 * usual)
    span = max(usual - (clutter or 0), 1.0)
    even = _EVEN_ODDS * span if clutter is None else clutter + _ABOVE_CLUTTER * span
    return Calibration(1 / (_E_FOLD * span), -even / (_E_FOLD * span))


def _portraits(frames: Sequence[Specimen], model_from_px: Array) -> portraits.Portraits:
    windows = [portraits.window(each) for each in model_from_px]
    cut = [
        cut_out(photos.load(frame.photo).pixels, window, frame.mask, frame.window)
        for frame, window in zip(frames, windows, strict=True)
    ]
    return portraits.Portraits.of(*zip(*cut, strict=True))


def _digests(specimens: Sequence[Specimen]) -> Array:
    return np.array([digest(each.photo) for each in specimens], np.int64)


def _flat(grid: Array) -> Array:
    return grid.reshape(-1, grid.shape[-1])
