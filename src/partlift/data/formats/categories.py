"""Categories from what files declare and what their objects use."""

import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from partlift.data import documents, limits
from partlift.data.dataset import Category
from partlift.data.formats.drafts import Draft, Export, check_landmark_count
from partlift.data.naming import mirror_from_names
from partlift.errors import InputError

logger = logging.getLogger(__name__)

NO_ID = -1
_UNNAMED = "object"


def declare(
    name: str,
    landmarks: Sequence[str] = (),
    edges: Iterable[Sequence[int]] = (),
    flip: Sequence[int] | None = None,
    id: int = NO_ID,
) -> Category:
    """A category as a file describes it. Exporters fill `flip` with the identity, which says nothing."""
    check_landmark_count(len(landmarks))
    names, indices = _distinct(name, landmarks), range(len(landmarks))
    if flip and (sorted(flip) != list(indices) or any(flip[flip[at]] != at for at in indices)):
        logger.warning('the flip indices of "%s" do not pair its landmarks, so they are not used.', name)
        flip = None
    mirror = tuple(flip) if flip and list(flip) != list(indices) else mirror_from_names(names)
    pairs = tuple((a, b) for a, b in edges if a != b and a in indices and b in indices)
    return Category(id, name, names, pairs, mirror)


def collect(source: Path, exports: Sequence[Export], drafts: Sequence[Draft]) -> dict[str, Category]:
    """Every category by name, with all the landmarks that its objects use. Gives each draft its category."""
    categories: dict[str, Category] = {}
    for category in (each for export in exports for each in export.categories):
        if category.name not in categories or not categories[category.name].landmarks:
            categories[category.name] = category
    _unify_spellings(drafts, categories)
    used = _name_the_nameless(drafts)
    if len(used.keys() | categories.keys()) > limits.CATEGORIES:
        raise InputError(f"{source} has more than {limits.CATEGORIES:,} categories, which is the limit.")
    for name in sorted(used):
        known = categories.setdefault(name, Category(NO_ID, name))
        if new := sorted(used[name].difference(known.landmarks), key=exports[0].landmark_order):
            with documents.record(source, f'category "{name}"'):
                categories[name] = declare(name, [*known.landmarks, *new], known.edges, id=known.id)
    ids = unique_ids([None if each.id == NO_ID else each.id for each in categories.values()])
    return {each.name: replace(each, id=id) for each, id in zip(categories.values(), ids, strict=True)}


def unique_ids(own: Sequence[object]) -> list[int]:
    """Each whole number at its first use, and numbers above them all for the rest."""
    fresh = itertools.count(max((each for each in own if type(each) is int), default=0) + 1)
    seen: set[int] = set()
    ids = []
    for each in own:
        ids.append(each if type(each) is int and each not in seen else next(fresh))
        seen.add(ids[-1])
    return ids


def _unify_spellings(drafts: Sequence[Draft], declared: dict[str, Category]) -> None:
    """Typed names that differ by outer spaces or by an accent's encoding take the commonest spelling."""
    fixed = {name for each in declared.values() for name in (each.name, *each.landmarks)}
    uses: Counter[str] = Counter()
    for (category, names), count in Counter((draft.category, draft.names) for draft in drafts).items():
        uses.update({name: count for name in (category, *names) if name and name not in fixed})
    commonest: dict[str, str] = {}
    spelling = {
        name: commonest.setdefault(normalize("NFC", name.strip()), name) for name, _ in uses.most_common()
    }
    for draft in drafts if len(commonest) < len(spelling) else ():
        draft.category = draft.category and spelling.get(draft.category, draft.category)
        names = tuple(spelling.get(name, name) for name in draft.names)
        draft.names = names if len(set(names)) == len(names) else draft.names


def _name_the_nameless(drafts: Sequence[Draft]) -> dict[str, set[str]]:
    """Points drawn without a box join the one category that has their names. Returns each one's names."""
    used: dict[str, set[str]] = defaultdict(set)
    for category, names in {(draft.category, draft.names) for draft in drafts}:
        if category is not None:
            used[category].update(names)
    named = {name: set(landmarks) for name, landmarks in used.items() if landmarks}
    chosen: dict[tuple[str, ...], str] = {}
    for draft in (each for each in drafts if each.category is None):
        if draft.names not in chosen:
            owners = [name for name, landmarks in named.items() if landmarks.intersection(draft.names)]
            chosen[draft.names] = owners[0] if len(owners) == 1 else _UNNAMED
            used[chosen[draft.names]].update(draft.names)
        draft.category = chosen[draft.names]
    return used


def _distinct(category: str, names: Sequence[str]) -> tuple[str, ...]:
    distinct: dict[str, None] = {}
    for at, name in enumerate(names):
        own = name
        while own in distinct or (own != name and own in names):
            own = f"{own}_{at}"
        if own != name:
            logger.warning(
                '"%s" has the landmark "%s" twice, so the second is called "%s".', category, name, own
            )
        distinct[own] = None
    return tuple(distinct)
