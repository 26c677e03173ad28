"""Dependencies that only some users need."""

import importlib
from types import ModuleType

from partlift.errors import InputError


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which command installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{module} is needed and not installed. In partlift\'s folder, run: pip install ".[{extra}]"'
        ) from error
