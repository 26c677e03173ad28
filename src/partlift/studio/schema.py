"""Categories as the user edits them, and carrying labels across an edit."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, structs

from partlift.data import limits
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.studio.sheet import Outline, Sheet

Name = Annotated[str, Meta(max_length=200)]


class Landmark(Struct, frozen=True):
    """`mirror` is its partner's index in the draft; `was` is its own index before the edit, unless new."""

    name: Name
    mirror: int | None = None
    was: int | None = None


class Draft(Struct, frozen=True):
    """An edited category. A new one has no `id`."""

    name: Name
    landmarks: Annotated[tuple[Landmark, ...], Meta(max_length=limits.LANDMARKS)]
    edges: tuple[tuple[int, int], ...] = ()
    id: int | None = None


def categories_of(drafts: Sequence[Draft], before: Sequence[Category]) -> tuple[Category, ...]:
    """Check `drafts`, and number the new ones."""
    if not drafts:
        raise InputError("A project needs one kind of object at least.")
    _check_names([draft.name for draft in drafts], "kind of object")
    unused = {category.id: len(category.landmarks) for category in before}
    categories, last_id = [], max(unused, default=0)
    for draft in drafts:
        count_before = 0 if draft.id is None else unused.pop(draft.id, -1)
        origins = [landmark.was for landmark in draft.landmarks if landmark.was is not None]
        if count_before < 0 or not all(0 <= origin < count_before for origin in origins):
            raise InputError(f'"{draft.name}" does not match the saved landmarks. Reload the page.')
        last_id += draft.id is None
        categories.append(_category(draft, last_id if draft.id is None else draft.id))
    return tuple(categories)


def carried_over(sheet: Sheet, drafts: Sequence[Draft]) -> Sheet:
    """`sheet` with each point at its landmark's new place, and without objects of a removed category."""
    origins = {draft.id: [landmark.was for landmark in draft.landmarks] for draft in drafts}
    objects = []
    for outline in sheet.objects:
        if outline.category_id in origins:
            points = tuple(None if at is None else outline.points[at] for at in origins[outline.category_id])
            objects.append(structs.replace(outline, points=points, readings=()))
    return structs.replace(sheet, objects=tuple(objects))


def check_outline(outline: Outline, category: Category) -> None:
    counts = {
        len(outline.points),
        *(len(x) for each in outline.readings for x in (each.keypoints, each.sigma)),
    }
    if counts != {len(category.landmarks)}:
        raise InputError(f'An object of "{category.name}" has {len(category.landmarks)} landmarks.')
    if min(outline.box[2:]) < 0:
        raise InputError("A box cannot have a negative width or height.")


def _category(draft: Draft, category_id: int) -> Category:
    names = tuple(landmark.name.strip() for landmark in draft.landmarks)
    _check_names(names, f'landmark of "{draft.name}"')
    mirror = tuple(at if each.mirror is None else each.mirror for at, each in enumerate(draft.landmarks))
    if not all(0 <= at < len(names) for at in (*mirror, *(end for edge in draft.edges for end in edge))):
        raise InputError(
            f'An edge or a mirror pair of "{draft.name}" names a landmark that it does not have.'
        )
    for at, partner in enumerate(mirror):
        if mirror[partner] != at:
            raise InputError(f'"{names[at]}" mirrors "{names[partner]}", which must mirror it in turn.')
    edges = tuple(dict.fromkeys((min(edge), max(edge)) for edge in draft.edges if edge[0] != edge[1]))
    paired = mirror != tuple(range(len(names)))
    return Category(category_id, draft.name.strip(), names, edges, mirror if paired else None)


def _check_names(names: Sequence[str], what: str) -> None:
    for name, count in Counter(name.strip() for name in names).items():
        if not name:
            raise InputError(f"A {what} has no name. Name it, or remove it.")
        if count > 1:
            raise InputError(f'More than one {what} is named "{name}". Give each its own name.')
