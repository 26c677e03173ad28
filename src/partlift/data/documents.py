"""Text, JSON, XML and YAML files, read within the limits, with errors that name the file and the record."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

import defusedxml.ElementTree
import msgspec
import numpy as np
import yaml

from partlift.data import limits
from partlift.errors import InputError

Record = TypeVar("Record")

_TOO_DEEP = f"it nests more than {limits.NESTING} levels deep, which is the limit"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ODD_SPACE = re.compile(r"(?<=\S)[\t\xa0]+")  # As pasted from a page. In an indent it stays an error.
_FAULTS = (ValueError, OverflowError, msgspec.ValidationError, ElementTree.ParseError, yaml.YAMLError)


@contextmanager
def record(path: Path, name: str) -> Iterator[None]:
    """Turn a complaint about one record into an `InputError` that says where it is."""
    try:
        yield
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except _FAULTS as error:
        reason = str(error).replace("`$.", "`").replace('in "<unicode string>",', "at")
        reason = " ".join(reason.split())[:400].rstrip(".")
        remedy = "" if ". " in reason else " Correct it, or export the file again."
        raise InputError(f"{path}: {name}: {reason}.{remedy}") from error


def typed(value: object, kind: type[Record]) -> Record:
    """`value` as `kind`. Numbers may be quoted, and whole numbers may have a decimal point."""
    return msgspec.convert(value, kind, strict=False)


def read_text(path: Path, limit: int = limits.LABEL_FILE_BYTES) -> str:
    with record(path, "text"):
        return _checked(path, limit).read_text(encoding="utf-8-sig")


def read_json(path: Path, limit: int = limits.LABEL_FILE_BYTES) -> Any:
    content = _checked(path, limit).read_bytes()
    with record(path, "cannot be read as JSON"):
        text = content.decode(json.detect_encoding(content))
        del content
        return parse_json(text)


def parse_json(text: str) -> Any:
    """NaN and Infinity, which Python's writers let through, read as null."""
    containers = text.count("[") + text.count("{")
    if containers > limits.JSON_CONTAINERS:
        raise ValueError(
            f"it has over {limits.JSON_CONTAINERS:,} lists and objects, which is the limit. Split it"
        )
    if containers > limits.NESTING and _json_depth(text) > limits.NESTING:
        raise ValueError(_TOO_DEEP)
    return json.loads(text, parse_constant=lambda _: None)


def read_yaml(path: Path) -> Any:
    """The file's first document. Every scalar is a string, and no tag is acted on."""
    text = re.sub(r"\A\s*%YAML.*", "", read_text(path, limits.SETTINGS_FILE_BYTES))  # OpenCV misspells it.
    with record(path, "not valid YAML"):
        return next(yaml.load_all(_ODD_SPACE.sub(" ", text), _ShallowLoader), None)


def xml_root(path: Path, limit: int = limits.LABEL_FILE_BYTES) -> str:
    """The root's tag. Entities can only be declared ahead of it, so this is also what refuses them."""
    with _checked(path, limit).open("rb") as file, record(path, "not valid XML"):
        try:
            return next(defusedxml.ElementTree.iterparse(file, ("start",)))[1].tag
        except defusedxml.DefusedXmlException as error:
            raise ValueError("it declares entities, which are not expanded. Write their text out") from error
        except LookupError as error:
            raise ValueError(str(error)) from error


def xml_elements(
    path: Path, depth: int, limit: int = limits.LABEL_FILE_BYTES
) -> Iterator[ElementTree.Element]:
    """Each whole element `depth` levels below the root. Only one is in memory at a time."""
    xml_root(path, limit)
    level = 0
    with path.open("rb") as file, record(path, "not valid XML"):
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            level += 1 if event == "start" else -1
            if level > limits.NESTING:
                raise ValueError(_TOO_DEEP)
            if level == depth and event == "end":
                yield element
                element.clear()


def attribute(element: ElementTree.Element, name: str) -> str:
    value = element.get(name)
    if value is None:
        raise ValueError(f"<{element.tag}> has no {name}")
    return value


def number(element: ElementTree.Element, name: str, default: float | None = None) -> float:
    if default is not None and not element.get(name):
        return default
    text = attribute(element, name)
    with suppress(ValueError):
        if abs(value := float(text)) < limits.COORDINATE:
            return value
    raise ValueError(f'{name}="{text[:40]}" in <{element.tag}> is not a usable number')


def _checked(path: Path, limit: int) -> Path:
    if not path.is_file():
        raise InputError(f"{path} does not exist, or is not a file. Check the path.")
    size = path.stat().st_size
    if size > limit:
        raise InputError(
            f"{path} takes {size / 1e6:,.2f} MB, and the limit for its kind is {limit / 1e6:g} MB. "
            "Check that it is the right file, or split it."
        )
    return path


def _json_depth(text: str) -> int:
    unescaped = text.encode("ascii", "ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    del unescaped
    quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quote) | quote)]
    # Bit 1 is set in [ and {, and clear in ] and }. The sum passes the limit before a byte can overflow.
    return int(np.cumsum((brackets & 2).view(np.int8) - np.int8(1), dtype=np.int8).max(initial=0))


class _ShallowLoader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise ValueError(_TOO_DEEP)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node
