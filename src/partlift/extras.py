"""Dependencies that only some users need."""

import importlib
from types import ModuleType

from partlift.errors import InputError


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which command installs it, however partlift itself was installed."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        from importlib.metadata import requires

        listed = (line.partition(";") for line in requires("partlift") or ())
        wanted = " ".join(
            f'"{name}"' for name, _, marker in listed if marker.strip() == f"extra == '{extra}'"
        )
        raise InputError(
            f"{module} is missing. It belongs to partlift[{extra}]. To add that, run: pip install {wanted}"
        ) from error
