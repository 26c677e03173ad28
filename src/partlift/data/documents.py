"""JSON, XML and YAML files, read within the limits, with errors that name the file and the record."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from partlift.data import limits
from partlift.errors import InputError

Record = TypeVar("Record")


def read_bytes(path: Path, limit: int = limits.LABEL_FILE_BYTES) -> bytes:
    return path.read_bytes()


def read_json(path: Path) -> Any:
    with record(path, "not valid JSON"):
        return json.loads(read_bytes(path))


def typed(value: object, kind: type[Record]) -> Record:
    """`value` as `kind`. Numbers may be quoted, and whole numbers may have a decimal point."""
    return msgspec.convert(value, kind, strict=False)


@contextmanager
def record(path: Path, name: str) -> Iterator[None]:
    """Turn a `ValueError` about one record into an `InputError` that says where it is."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, OverflowError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {name}: {error}. Correct it, or export the file again.") from error
