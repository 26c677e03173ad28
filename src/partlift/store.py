"""The model file: one safetensors file, with everything but the arrays as JSON in its header."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from partlift.arrays import Array
from partlift.errors import InputError
from partlift.files import PathLike, write_bytes

FORMAT_VERSION = 1
Stored = TypeVar("Stored")


class _Header(msgspec.Struct):
    format_version: int
    kind: str = ""
    checksum: str = ""
    content: msgspec.Raw = msgspec.Raw(b"null")


def _checksum(content: bytes, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(content)
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _encoded(value: object) -> tuple[bytes, dict[str, Array]]:
    arrays: dict[str, Array] = {}
    names: dict[int, str] = {}  # By identity: an array that several heads share is written once.

    def name_of(leaf: Any) -> Any:
        if isinstance(leaf, np.generic):
            return leaf.item()
        if not isinstance(leaf, np.ndarray):
            raise NotImplementedError(f"cannot store a {type(leaf).__name__}")
        name = names.setdefault(id(leaf), str(len(arrays)))
        arrays[name] = np.array(leaf, order="C")
        return name

    return msgspec.json.encode(value, enc_hook=name_of), arrays


def checksum(value: object) -> str:
    """Equal for values that `save` would write alike."""
    return _checksum(*_encoded(value))


def save(path: PathLike, kind: str, value: object) -> None:
    """Write `value`, any tree of dataclasses, containers, JSON scalars and arrays, atomically."""
    content, arrays = _encoded(value)
    header = _Header(FORMAT_VERSION, kind, _checksum(content, arrays), msgspec.Raw(content))
    write_bytes(path, safetensors.numpy.save(arrays, {"partlift": msgspec.json.encode(header).decode()}))


def _damaged(path: PathLike) -> InputError:
    return InputError(f"{path} is damaged or is not a partlift model. Copy it again, or train it again.")


@dataclass(frozen=True)
class Contents:
    """What a file holds, before it is given a type."""

    path: PathLike
    content: msgspec.Raw
    arrays: dict[str, Array]

    def decoded(self, stored_type: type[Stored]) -> Stored:
        try:
            return msgspec.json.decode(
                self.content, type=stored_type, dec_hook=lambda _, name: self.arrays[name]
            )
        except (msgspec.MsgspecError, KeyError, TypeError) as error:
            raise _damaged(self.path) from error


def read(path: PathLike, kind: str) -> Contents:
    """Read what `save` wrote. Nothing in the file is executed."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file. Make one with `partlift train`.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = msgspec.json.decode((file.metadata() or {}).get("partlift", ""), type=_Header)
            if header.format_version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {header.format_version}, and this partlift reads up to "
                    f"{FORMAT_VERSION}. Upgrade partlift."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, msgspec.MsgspecError, TypeError) as error:
        raise _damaged(path) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    if header.checksum != _checksum(bytes(header.content), arrays):
        raise _damaged(path)
    if header.kind != kind:
        raise InputError(f"{path} holds a {header.kind}, and a {kind} is needed here.")
    return Contents(path, header.content, arrays)


def load(path: PathLike, kind: str, stored_type: type[Stored]) -> Stored:
    """The inverse of `save`."""
    return read(path, kind).decoded(stored_type)
