"""Where the files that are written for each photo go."""

import re
import secrets
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from partlift.data.folders import shared_start
from partlift.errors import InputError
from partlift.files import refuse_overwrite, write_bytes

_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*\ud800-\udfff]|[. ]$|^\.')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # Windows reserves these.
_NAME_BYTES = 200  # File systems allow 255; the rest is for a number and a suffix.
_FOLDERS = 12
_OURS = ".partlift-output"


def output_paths(names: Iterable[str], suffix: str | None = None) -> list[Path]:
    """For each photo's name a relative path that cannot leave the output folder, and whose stem no other has.

    The folders that all names share are dropped and the rest kept. `suffix` replaces the photo's own.
    """
    relative = [PurePosixPath(*map(_safe, parts[-_FOLDERS:])) for parts in below_shared_folder(names)]
    stems = [str(path.parent / path.stem) for path in relative]
    wanted = Counter(map(_key, stems))
    taken: Counter[str] = Counter()
    paths = []
    for path, stem in zip(relative, stems, strict=True):
        key, own = _key(stem), stem
        if taken[key]:  # a.png after a.jpg is a_png, and a second a.jpg is a_jpg_2.
            own = stem = f"{stem}_{path.suffix[1:] or 'copy'}"
            while wanted[_key(own)] or taken[_key(own)]:
                taken[key] += 1
                own = f"{stem}_{taken[key]}"
        taken[_key(own)] += 1
        paths.append(Path(own + (path.suffix if suffix is None else suffix)))
    return paths


def below_shared_folder(names: Iterable[str]) -> list[list[str]]:
    """Each name's parts, without the folders that all begin with, and without any that lead upwards."""
    split = [[p for p in re.split(r"[/\\]", name) if p not in ("", ".", "..")] or ["photo"] for name in names]
    shared = shared_start([parts[:-1] for parts in split])
    return [parts[shared:] for parts in split]


def claim(folder: Path, inputs: Iterable[Path]) -> None:
    """Mark an output `folder` inside an input folder as ours, or refuse it if it holds the user's files.

    Such a folder is not searched, so no other guard would know that its files are originals.
    """
    inside = [each for each in inputs if each.is_dir() and folder.resolve().is_relative_to(each.resolve())]
    if not inside or (folder / _OURS).exists():
        return
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is also an input, as part of {inside[0]}. Choose a new folder.")
    write_bytes(folder / _OURS, b"")


@contextmanager
def filling(folder: Path, inputs: Iterable[Path] = (), may_mix: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    Refuses to overwrite one of `inputs`, or, unless it `may_mix`, to add to a subfolder with other files.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and this output is a folder. Choose another name.")
    scratch = (folder if folder.exists() else folder.parent) / f".partlift-{secrets.token_hex(6)}"
    try:
        scratch.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Choose another place.") from error
    try:
        yield scratch
        if folder.exists():
            _merge(scratch, folder, inputs, may_mix)
        else:
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _merge(scratch: Path, folder: Path, inputs: Iterable[Path], may_mix: bool) -> None:
    new = {path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file()}
    refuse_overwrite([folder / name for name in sorted(new)], inputs)
    for inner in {name.parts[0] for name in new if len(name.parts) > 1 and not may_mix}:
        for old in (folder / inner).rglob("[!.]*"):
            if old.is_file() and old.relative_to(folder) not in new and old.suffix != ".cache":
                raise InputError(f"{folder} already holds other data, such as {old}. Choose a new folder.")
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(folder / name)


def _safe(part: str) -> str:
    part = _UNSAFE.sub("_", part).encode()[-_NAME_BYTES:].decode(errors="ignore")
    return f"_{part}" if _DEVICE.match(part) else part


def _key(stem: str) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", stem).casefold()
