"""Writing files so that nothing is lost: never over an input, and never by halves."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from partlift.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with `path`'s suffix, which takes its place only if the block succeeds."""
    target = Path(os.path.realpath(path))  # A link keeps pointing at the new content.
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
    scratch = target.with_name(f".partlift-{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write a whole file, or leave the old one as it was."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if `output` is one of `inputs`, under any name or link."""
    if not Path(output).exists():
        return
    for source in map(Path, inputs):
        if source.exists() and source.samefile(output):
            raise InputError(f"{output} is also an input, and would be overwritten. Choose another output.")
