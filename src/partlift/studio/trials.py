"""The photos that were last tried, with every reading of each object found in them."""

import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING

from partlift.arrays import Pixels
from partlift.data import photos
from partlift.data.dataset import Photo
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.studio.folder import MissingError

if TYPE_CHECKING:
    from partlift.model.model import Model

_KEPT = 6  # Each holds a decoded photo.


@dataclass(frozen=True)
class Option:
    """One reading of an object, and the probability that it is the right one."""

    probability: float
    found: Detection


@dataclass(frozen=True, eq=False)
class Trial:
    id: str
    name: str
    pixels: Pixels
    model: "Model"
    objects: list[list[Option]]

    def found(self, index: int, reading: int) -> Detection:
        if not (0 <= index < len(self.objects) and 0 <= reading < len(self.objects[index])):
            raise MissingError(f"{self.name} has no object {index} with a reading {reading}.")
        return self.objects[index][reading].found

    def glb(self, index: int, reading: int) -> bytes:
        from partlift.render import mesh

        found = self.found(index, reading)
        if found.category not in self.model.shapes:
            raise InputError(f'"{found.category}" has no landmarks, and so no 3D shape.')
        return mesh.glb(self.pixels, [found], self.model.shapes)


class Trials:
    def __init__(self) -> None:
        self._recent: list[Trial] = []

    def run(self, model: "Model", photo: Photo) -> Trial:
        from partlift.studio.readings import chances, results

        picture = photos.load(photo)
        objects = [
            list(map(Option, chances(found), results(found, model, picture)))
            for found in model.detect(picture)
        ]
        trial = Trial(secrets.token_hex(8), photo.file_name, picture.pixels, model, objects)
        self._recent = [*self._recent, trial][-_KEPT:]
        return trial

    def __getitem__(self, trial_id: str) -> Trial:
        for trial in self._recent:
            if trial.id == trial_id:
                return trial
        raise MissingError("That result is no longer kept. Drop the photo again.")
