"""Finding a network's published weights: on the hub, or in a folder that the user names."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from partlift.errors import InputError

_FILE = "model.safetensors"


class UnreachableWeightsError(InputError):
    """The weights are not in the hub's cache, and could not be fetched into it."""


@dataclass(frozen=True)
class Release:
    """One file on huggingface.co, pinned, since a model's heads fit no other."""

    repository: str
    revision: str
    sha256: str

    def locate(self, folder: Path | None) -> Path:
        """The weights' file: from `folder` if there is one, or else from the hub's cache or the hub."""
        files = [self._download()] if folder is None else sorted(Path(folder).rglob("*.safetensors"))
        for path in files:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == self.sha256:
                    return path
        if folder is None:
            raise InputError(f"{files[0].resolve()} is damaged. Delete it, and it will be fetched again.")
        raise InputError(f"{folder} does not hold the weights of {self.repository}. {self._remedy}")

    @property
    def _remedy(self) -> str:
        address = f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{_FILE}"
        return f"Save {address} into a folder, and name the folder with --weights."

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.repository, _FILE, revision=self.revision))
        except Exception as error:  # The client's releases raise the errors of different HTTP libraries.
            reason, remedy = type(error).__name__, self._remedy
            if isinstance(error, OSError) and error.filename:  # As with a read-only home folder.
                reason, remedy = str(error), "Set HF_HOME to a folder that can be written."
            message = f"{self.repository} could not be fetched ({reason}). {remedy}"
            raise UnreachableWeightsError(message) from error
