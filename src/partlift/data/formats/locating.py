"""Finding the photos that a label file names. Nothing is ever fetched."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from partlift.data import photos
from partlift.data.folders import shared_start, walk
from partlift.data.formats.drafts import Page
from partlift.errors import InputError

_PHOTO_FOLDERS = {"images", "image", "img", "imgs", "photos", "jpegimages", "data", "upload", "media"}
_DEPTH = 8  # Levels of subfolders, within a folder that is known to be for photos.
_is_file = os.path.isfile  # Unlike Path's, it is fast, and False for any name that cannot be a path.


def locate(pages: Sequence[Page], label_file: Path, folder: Path | None = None) -> None:
    """Set each page's `path`: its photo in `folder` or near `label_file`, or else where it was expected."""
    own = folder or label_file.parent
    above = own.parent if own.name not in ("", "..") else own / ".."
    roots = [own] if folder else [own, own / "images", above, above / "images"]
    roots = [root for root in roots if root.is_dir()]
    lost = [page for page in pages if page.path is None or not _is_file(page.path)]
    for page in lost:
        page.path = None
    matches = {root: [page for page in lost if _is_file(f"{root}/{page.file_name}")] for root in roots}
    for page in lost:
        if not folder and Path(page.file_name).is_absolute() and _is_file(page.file_name):
            page.path = Path(page.file_name)
    for root in sorted(roots, key=lambda root: -len(matches[root])):
        for page in matches[root]:
            page.path = page.path or root / page.file_name.lstrip("/")
    if missing := [page for page in lost if page.path is None]:
        taken = {page.path for page in pages if page.path}
        if taken:  # The photos are where the file says, so a namesake in another place is another photo.
            near = sorted({path.parent for path in taken})
            files = {
                each for at in near for each in _photos(at, _DEPTH * (at.name.lower() in _PHOTO_FOLDERS))
            }
            _match(missing, sorted(files - taken), label_file, strict=True)
        elif not _match(
            missing, _in_photo_folders([own] if folder else [own, above], label_file), label_file
        ):
            _match(missing, _photos(own, _DEPTH if folder else 2), label_file)
    expected = max(roots, key=lambda root: len(matches[root]), default=own)
    for page in missing:
        page.path = page.path or expected / page.file_name


def _photos(folder: Path, depth: int) -> list[Path]:
    try:
        return list(walk(folder, photos.SUFFIXES, depth=depth))
    except OSError:  # A folder that may not be listed holds nothing for us.
        return []


def _in_photo_folders(places: list[Path], label_file: Path) -> list[Path]:
    files = _photos(places[0], 0)
    for place in places:
        for inner in place.glob("*"):
            if inner.name.lower() in _PHOTO_FOLDERS or _is_named(inner, label_file.stem):
                files += _photos(inner, _DEPTH)
    return list(dict.fromkeys(files))


def _is_named(folder: Path, text: str) -> bool:
    """Whether `text` has the folder's name as a word, as `person_keypoints_val2017` has `val2017`."""
    return bool(
        folder.name and re.search(rf"(?<![^\W_]){re.escape(folder.name)}(?![^\W_])", text, re.IGNORECASE)
    )


def _match(pages: list[Page], files: Iterable[Path], label_file: Path, strict: bool = False) -> bool:
    """Give pages the files whose paths end most like their names. `strict` wants the folder to agree too."""
    by_name: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        for name in (file.name, file.stem):  # CVAT leaves the suffix off a video's frames.
            by_name[_key(name)][_key(file.parent.name)].append(file)
    options = {page: _options(page, by_name, strict) for page in pages}
    votes = Counter(root for each in options.values() for root in each)
    rank = {root: (_is_named(root, label_file.stem), count) for root, count in votes.items()}
    claims = defaultdict(list)
    for page, choices in options.items():
        if not choices:
            continue
        best, *others = sorted(choices, key=rank.__getitem__, reverse=True)
        if others and rank[best] == rank[others[0]]:
            raise InputError(
                f'{label_file}: "{page.file_name}" may be {choices[best]} or {choices[others[0]]}. '
                "Put its folder in its name, or move the label file beside its photos."
            )
        claims[choices[best]].append((page, best))
    # Where folders repeat names, a photo that the winning folder lacks is missing, whatever the others hold.
    losers = {root for each in options.values() for root in sorted(each, key=rank.__getitem__)[:-1]}
    winners = {max(each, key=rank.__getitem__) for each in options.values() if len(each) > 1}
    for file, claimants in claims.items():
        for page, root in claimants if len({page.file_name for page, _ in claimants}) == 1 else ():
            page.path = None if root in losers and root not in winners else file
    return bool(claims)


def _options(page: Page, by_name: dict[str, dict[str, list[Path]]], strict: bool) -> dict[Path, Path]:
    """The files that match the most trailing parts of the page's name, by the folder that the rest leaves."""
    for name in filter(None, (page.file_name, page.other_name)):
        wanted = [_key(part) for part in reversed(PurePosixPath(name).parts)] or [""]
        folders = by_name.get(wanted[0], {})
        own = folders.get(wanted[1] if len(wanted) > 1 else _key(str(page.extra.get("subset", "/"))))
        files = own or ([] if strict and len(wanted) > 1 else [f for each in folders.values() for f in each])
        lengths = [
            1 + shared_start([wanted[1:], [_key(part) for part in reversed(file.parent.parts)]])
            for file in files
        ]
        if files:
            longest = max(lengths)
            return {
                Path(*file.parts[:-longest]): file
                for file, length in zip(files, lengths, strict=True)
                if length == longest
            }
    return {}


def _key(name: str) -> str:
    """Names change their case and their accents' encoding on the way between systems."""
    return unicodedata.normalize("NFC", name).casefold()
