"""The studio's public function."""

from pathlib import Path

from partlift.errors import InputError
from partlift.extras import require
from partlift.files import PathLike


def open_studio(
    folder: PathLike = ".", *, port: int | None = None, browser: bool = True, weights: Path | None = None
) -> None:
    """Serve the studio on this machine alone, until Ctrl-C.

    Args:
        folder: The folder of photos, which also gets the labels and the model. It is made if need be.
        port: By default 7830, or any free port if that is taken.
        browser: Open the page in the default browser.
        weights: A folder with the feature network's `model.safetensors`, for a machine with no network.
    """
    for module in ("fastapi", "uvicorn"):
        require(module, extra="studio")
    from partlift.studio.server import serve

    root = Path(folder)
    if root.exists() and not root.is_dir():
        raise InputError(
            f"{folder} is a file. Give its folder; an export in it can be imported from the page."
        )
    root.mkdir(parents=True, exist_ok=True)
    serve(root, port, browser, weights and Path(weights))
