"""Writing files so that nothing is lost: never over an input, and never by halves."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from partlift.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def _scratch_for(path: PathLike) -> tuple[Path, Path]:
    target = Path(os.path.realpath(path))  # A link keeps pointing at the new content.
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
    scratch = target.with_name(f".partlift-{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
    return scratch, target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with `path`'s suffix, which takes its place only if the block succeeds."""
    scratch, target = _scratch_for(path)
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # A private file stays private.
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write a whole file, or leave the old one as it was."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def require_writable(path: PathLike) -> None:
    """Raise now, and not after a long job, if `path` cannot be written."""
    _scratch_for(path)[0].unlink()


def refuse_overwrite(outputs: PathLike | Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Raise if an output is one of `inputs`, under any name or link."""
    paths = [outputs] if isinstance(outputs, str | os.PathLike) else outputs
    existing = {identity: path for path in paths if (identity := _identity(path))}
    for source in inputs if existing else ():
        if (identity := _identity(source)) and identity in existing:
            output = existing[identity]
            raise InputError(f"{output} is also an input, and would be overwritten. Choose another output.")


def _identity(path: PathLike) -> tuple[int, int] | str | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (Path would take "" for the current folder)
    except (OSError, ValueError):
        return None
    # A file system that does not number its files, as some network drives on Windows, gives 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))
