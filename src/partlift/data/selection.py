"""Keeping some of a data set's categories and landmarks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from partlift.data.dataset import Category, Dataset, Label
from partlift.errors import InputError
from partlift.options import as_names


def select(dataset: Dataset, category: str | Iterable[str] = (), drop: str | Iterable[str] = ()) -> Dataset:
    """Only the categories named (all, if none is), without the landmarks in `drop`. Every photo stays."""
    wanted, dropped = as_names(category), as_names(drop)
    _require(dataset, "category", wanted, [each.name for each in dataset.categories])
    categories = [each for each in dataset.categories if not wanted or each.name in wanted]
    _require(dataset, "landmark", dropped, [name for each in categories for name in each.landmarks])
    if not wanted and not dropped:
        return dataset
    kept = {c.name: [at for at, name in enumerate(c.landmarks) if name not in dropped] for c in categories}

    def reduced(label: Label) -> Label:
        indices = kept[label.category]
        return replace(label, points_px=label.points_px[indices], flags=label.flags[indices])

    return replace(
        dataset,
        categories=tuple(_with_landmarks(each, kept[each.name]) for each in categories),
        photos=tuple(
            replace(photo, labels=tuple(reduced(each) for each in photo.labels if each.category in kept))
            for photo in dataset.photos
        ),
    )


def _require(dataset: Dataset, kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(dict.fromkeys(known)) or "none"
            raise InputError(f'{dataset.source} has no {kind} "{name}". It has: {choices}.')


def _with_landmarks(category: Category, kept: list[int]) -> Category:
    """A landmark whose mirror twin is gone has no name in a mirror image, which ends the symmetry."""
    new = {old: at for at, old in enumerate(kept)}
    twins = [category.mirror[old] for old in kept] if category.mirror else []
    return replace(
        category,
        landmarks=tuple(category.landmarks[old] for old in kept),
        edges=tuple((new[a], new[b]) for a, b in category.edges if a in new and b in new),
        mirror=tuple(new[twin] for twin in twins) if twins and set(twins) == set(kept) else None,
    )
