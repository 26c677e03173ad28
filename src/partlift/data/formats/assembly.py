"""From readers' drafts to a `Dataset`: the rules that all formats share."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from partlift.arrays import Array, Box
from partlift.data import limits, photos
from partlift.data.dataset import HIDDEN, UNLABELLED, VISIBLE, Category, Dataset, Label, Photo
from partlift.data.formats.categories import collect, unique_ids
from partlift.data.formats.drafts import Draft, Export, Page
from partlift.data.formats.locating import locate
from partlift.data.orientation import Orientation
from partlift.errors import InputError
from partlift.geometry import boxes

logger = logging.getLogger(__name__)

_BOX_MARGIN = 0.05  # Of the landmarks' longer side, on each side: an outline lies a little beyond them.
_LEAST_MARGIN_PX = 2.0


def assemble(source: Path, exports: Sequence[Export], photo_folder: Path | None, need_sizes: bool) -> Dataset:
    """With `need_sizes`, a labelled photo whose size neither its file nor its labels give is an error."""
    pages = [page for export in exports for page in export.pages]
    _locate(source, exports, photo_folder)
    _tell_apart(source, pages)
    turns = [_measure(page, need_sizes) for page in pages]
    drafts = [draft for page in pages for draft in page.drafts]
    categories = collect(source, exports, drafts)
    labels = _labels(source, pages, categories)
    own_ids = [page.id for page in pages]
    ids: Sequence[int | str] = unique_ids(own_ids)
    if len(set(own_ids) - {None}) == len(pages):
        ids = [each for each in own_ids if each is not None]
    finished = []
    for page, id, turn in zip(pages, ids, turns, strict=True):
        photo = replace(_bare(page), id=id, labels=tuple(labels[d] for d in page.drafts if d in labels))
        finished.append(photo if turn == Orientation() else turn.photo(photo))
    files = tuple(file for export in exports for file in (export.path, *export.other_files))
    return Dataset(source, tuple(categories.values()), tuple(finished), files, exports[0].extra)


def _bare(page: Page) -> Photo:
    assert page.path is not None
    return Photo(
        0, page.file_name, page.path, page.width, page.height, (), page.camera, page.embedded, page.extra
    )


def _locate(source: Path, exports: Sequence[Export], photo_folder: Path | None) -> None:
    together: dict[Path, list[Export]] = defaultdict(list)  # A folder with a file a photo is searched once.
    for export in exports:
        together[export.path.parent if len(export.pages) == 1 else export.path].append(export)
        for page in export.pages:
            page.file_name = page.file_name.replace("\\", "/")
    for group in together.values():
        locate([page for export in group for page in export.pages], group[0].path, photo_folder)
    owners: dict[Path | None, Export] = {}
    for export in exports if len(exports) > 1 else ():
        for page in export.pages:
            if page.embedded is None and owners.setdefault(page.path, export) is not export:
                raise InputError(
                    f"{source} holds several sets of labels: {owners[page.path].path} and {export.path} "
                    f"both list {page.path}. Name the file to use."
                )


def _tell_apart(source: Path, pages: Sequence[Page]) -> None:
    """Splits and subfolders repeat names. Such photos are named by their way from the export's folder."""
    paths = defaultdict(set)
    for page in pages:
        paths[page.file_name].add(page.path)
    folder = source if source.is_dir() else source.parent
    for page in pages:
        if page.path and len(paths[page.file_name]) > 1:
            page.file_name = (
                page.path.relative_to(folder) if page.path.is_relative_to(folder) else page.path
            ).as_posix()


def _measure(page: Page, need_size: bool) -> Orientation:
    """Settle the size that the page's coordinates refer to. Returns the turn that makes them upright."""
    given = (page.width, page.height)
    try:
        header = photos.header(photo) if photos.exists(photo := _bare(page)) or not page.width else None
    except InputError as error:
        if not page.width and page.drafts and (need_size or page.in_fractions):
            raise InputError(f"{error} Its labels do not give its size, so it is needed.") from error
        header = None  # It fails alone, if a command loads it.
    if header is None:
        return Orientation()
    if page.in_fractions:
        page.camera = page.camera if given == header.size else None
        page.width, page.height = header.size
    elif not page.width:
        page.width, page.height = header.stored_size if page.ignores_exif else header.size
    stored = (page.width, page.height) == header.stored_size
    return (
        header.orientation
        if stored and (page.ignores_exif or header.size != header.stored_size)
        else Orientation()
    )


def _labels(source: Path, pages: Sequence[Page], categories: dict[str, Category]) -> dict[Draft, Label]:
    """A label for each draft that has a box or a landmark. Drafts of one layout are converted together."""
    alike: dict[tuple[str | None, tuple[str, ...]], list[tuple[Page, Draft]]] = defaultdict(list)
    for page in pages:
        for draft in page.drafts:
            alike[draft.category, draft.names].append((page, draft))
    drafts = [draft for page in pages for draft in page.drafts]
    ids = dict(zip(drafts, unique_ids([draft.id for draft in drafts]), strict=True))
    labels = {}
    for (name, names), members in alike.items():
        category = categories[str(name)]
        box, points_px, flags = _arrays(source, members)
        if names != category.landmarks:
            points_px, flags = (_reordered(each, names, category.landmarks) for each in (points_px, flags))
        for at in np.flatnonzero(boxes.area(box) > 0).tolist():
            draft = members[at][1]
            extra = draft.extra | {"source_id": draft.id} if isinstance(draft.id, str) else draft.extra
            labels[draft] = Label(
                ids[draft], category.name, box[at], points_px[at], flags[at], draft.crowd, extra
            )
    if empty := [draft.where for draft in drafts if draft not in labels]:
        logger.warning(
            "%s: left out %d with no box and no landmark, such as %s.", source, len(empty), empty[0]
        )
    return labels


def _arrays(source: Path, members: list[tuple[Page, Draft]]) -> tuple[Box, Array, Array]:
    """Boxes (N, 4), points (N, K, 2) and flags (N, K), checked and in pixels."""

    def require(good: Array | np.bool_, fault: str) -> None:
        if not good.all():
            at, *landmark = np.argwhere(~good)[0].tolist()
            draft = members[at][1]
            what = "its box"
            if landmark:
                x, y, flag = draft.rows[landmark[0]]
                what = f'landmark "{draft.names[landmark[0]]}" ({x:g}, {y:g}, {flag:g})'
            raise InputError(
                f"{source}: {draft.where}: {what} {fault}. Correct it, or export the file again."
            )

    sizes = np.array([(page.width, page.height) for page, _ in members], float)
    scale = np.where([[page.in_fractions] for page, _ in members], sizes, 1)
    rows = np.array([draft.rows for _, draft in members], float)
    rows[[draft.crowd for _, draft in members]] = 0
    rows[np.isnan(rows).all(axis=-1)] = 0  # null, null, null
    require(np.isin(rows[..., 2], (UNLABELLED, HIDDEN, VISIBLE)), "has a flag that is not 0, 1 or 2")
    flags = rows[..., 2].astype(np.int8)
    with np.errstate(over="ignore", invalid="ignore"):
        points_px = np.where(flags[..., None] > 0, rows[..., :2] * scale[:, None], 0)
        box = np.array([draft.box or (0, 0, 0, 0) for _, draft in members], float) * np.tile(scale, 2)
    require((np.abs(points_px) < limits.COORDINATE).all(axis=-1), "is not at a usable position")
    require((np.abs(box) < limits.COORDINATE).all(axis=-1), "is not at a usable position")
    box[:, :2] += np.minimum(box[:, 2:], 0)  # Dragged up or to the left.
    box[:, 2:] = np.abs(box[:, 2:])
    if (lacking := (boxes.area(box) == 0) & flags.any(axis=1)).any():
        box[lacking] = _box_from_landmarks(points_px[lacking], flags[lacking], sizes[lacking])
    return box, points_px, flags


def _box_from_landmarks(points_px: Array, flags: Array, sizes: Array) -> Box:
    labelled = flags[..., None] > 0
    low, high = (
        points_px.min(1, where=labelled, initial=np.inf),
        points_px.max(1, where=labelled, initial=-np.inf),
    )
    margin = np.maximum(_BOX_MARGIN * (high - low).max(axis=1, keepdims=True), _LEAST_MARGIN_PX)
    whole = boxes.from_corners(low - margin, high + margin)
    in_view = boxes.intersection(whole, np.c_[np.zeros_like(sizes), sizes])
    return np.where(boxes.area(in_view)[:, None] > 0, in_view, whole)


def _reordered(values: Array, names: Sequence[str], landmarks: Sequence[str]) -> Array:
    column = {name: at for at, name in enumerate(landmarks)}
    spread = np.zeros((len(values), len(landmarks), *values.shape[2:]), values.dtype)
    spread[:, [column[name] for name in names]] = values
    return spread
