"""Opening a model."""

from pathlib import Path
from typing import Any

from partlift.files import PathLike
from partlift.model import trained
from partlift.model.model import Model
from partlift.options import RuntimeOptions

_BUNDLED = Path(__file__).parents[1] / "bundled"


def model_file(model: PathLike) -> Path:
    """The file that a name stands for. A file of the user's wins over a bundled model of that name."""
    bundled = {path.stem: path for path in _BUNDLED.glob("*.partlift")}
    return Path(model) if Path(model).is_file() else bundled.get(str(model), Path(model))


def load(model: PathLike | Model, **runtime: Any) -> Model:
    """Open a `.partlift` file, or the bundled `"car"`. `runtime` is `weights`, `threads` and `device`.

    The feature network is fetched when it is first used, not here.
    """
    given = {name: value for name, value in runtime.items() if value is not None}
    if isinstance(model, Model):
        return Model(model.stored, RuntimeOptions(**vars(model.runtime) | given)) if given else model
    return Model(trained.load(model_file(model)), RuntimeOptions(**given))
