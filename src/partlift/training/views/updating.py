"""`train --update`: the model to go on from, and the photos that are new to it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from partlift.errors import InputError
from partlift.model import trained
from partlift.model.trained import Trained
from partlift.options import TrainOptions
from partlift.training.views.folders import Album, digest

logger = logging.getLogger(__name__)


def opened(path: Path, options: TrainOptions) -> Trained:
    earlier = trained.load(path)
    if earlier.detector != "morphing":
        raise InputError(
            f"{path} is a {earlier.detector} model, and --update needs one trained with --method morphing. "
            "Train it again on the old and the new photos together."
        )
    if options.features not in (None, earlier.features.name):
        raise InputError(
            f"{path} has {earlier.features.name} features, which --update keeps. Leave out --features."
        )
    if options.background:
        raise InputError(
            f"--update keeps what {path} knows of backgrounds. Leave out --background, or train anew."
        )
    return earlier


def unlearned(albums: Sequence[Album], earlier: Trained) -> list[Album]:
    """Without the photos that the model has learned. A known category's walk-around is one more instance."""
    learned = {head.category.name: set(head.learned.tolist()) for head in earlier.heads}
    fresh = []
    for album in albums:
        if album.name not in learned:
            if not album.walkaround:
                raise InputError(
                    f'{album.folder}: the model has no "{album.name}". It has: {", ".join(learned)}. '
                    "Name the folder as one of those, or give the new category a walk-around."
                )
            fresh.append(album)
            continue
        groups = [album.walkaround, *album.instances]
        new = [
            tuple(photo for photo in group if digest(photo) not in learned[album.name]) for group in groups
        ]
        if len(new[0]) < len(album.walkaround):  # The same walk, which was used only in part.
            new[0] = ()
        if skipped := sum(map(len, groups)) - sum(map(len, new)):
            logger.info('"%s": passing over %d photos that the model has learned.', album.name, skipped)
        fresh += [replace(album, walkaround=(), instances=tuple(filter(None, new)))] if any(new) else []
    if not fresh:
        raise InputError(
            f"{albums[0].folder.parent}: the model has learned all these photos already. Add new ones."
        )
    return fresh
