"""A JSON Lines file that grows as a run goes, so that a run which was killed can go on from it."""

import codecs
import hashlib
import os
from array import array
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import filelock
import numpy as np

from partlift.data.results import lines
from partlift.data.results.lines import Outcome
from partlift.data.video import is_video_name
from partlift.errors import InputError
from partlift.files import PathLike, require_writable

_AFRESH = "or delete the file to start afresh"


def _key(file_name: str) -> int:
    """Eight bytes, so that 100 million fit in memory. Their chance of any collision is 1 in 4,000."""
    absolute = os.fsencode(os.path.abspath(file_name))  # noqa: PTH100 (links are distinct photos)
    return int.from_bytes(hashlib.blake2b(absolute, digest_size=8).digest())


class Journal:
    """The inputs that the file holds already, and the end of it to which the others are added.

    Attributes:
        failed: The message of each input that failed before, by its name.
        photo_id: The highest `image_id` of a photo so far.
        frame_id: The same among the frames of videos, or -1.
    """

    def __init__(self, path: PathLike, file: BinaryIO, run: str) -> None:
        self.path, self._file, self._run = path, file, run
        self.failed: dict[str, str] = {}
        self.photo_id, self.frame_id = 0, -1
        self._whole_bytes = 0  # Up to the end of the last photo or video that is complete.
        self._keys = np.frombuffer(array("Q", self._read()), np.uint64)
        self._keys.sort()

    def __len__(self) -> int:
        return len(self._keys)

    def ticking(self) -> Callable[[str], bool]:
        """Tells of each input in turn whether it is there. One that is listed twice must be there twice."""
        taken = np.zeros(len(self._keys), bool)

        def is_there(file_name: str) -> bool:
            key = np.uint64(_key(file_name))
            at = int(self._keys.searchsorted(key))
            while at < len(taken) and self._keys[at] == key:
                if not taken[at]:
                    taken[at] = True
                    return True
                at += 1
            return False

        return is_there

    def trim(self) -> None:
        """Drop a torn last line, and the frames of a video that was cut off."""
        self._file.truncate(self._whole_bytes)

    def add(self, outcome: Outcome) -> None:
        self._file.write(lines.line(outcome, self._run).encode())
        self._file.flush()

    def _read(self) -> Iterator[int]:
        waiting, failed, photo_id, frame_id, torn = list[int](), {}, 0, -1, None
        self._file.seek(0)
        for number, text in enumerate(self._file, 1):
            if not (text := text.removeprefix(codecs.BOM_UTF8)).strip():  # As an editor may leave it.
                continue
            fields = lines.heading(text)
            if torn or (fields is None and not lines.START.startswith(text.strip(b"\0")[: len(lines.START)])):
                raise InputError(
                    f"{self.path}: line {torn or number} is damaged, or was not written by partlift detect. "
                    "Delete the line, or choose another output."
                )
            if fields is None:
                torn = number
                continue
            self._check(str(fields.get("run")))
            name, image_id = fields["file_name"], fields.get("image_id")
            of_video = "frame" in fields and is_video_name(name)
            if (key := _key(name)) not in waiting[-1:]:  # A video's frames have one name.
                waiting.append(key)
            if isinstance(image_id, int):
                photo_id, frame_id = (
                    (photo_id, max(frame_id, image_id)) if of_video else (max(photo_id, image_id), frame_id)
                )
            if "error" in fields:
                failed[name] = fields["error"]
            if fields.get("last_frame", True):
                yield from waiting
                self.failed |= failed
                self.photo_id, self.frame_id, self._whole_bytes = photo_id, frame_id, self._file.tell()
                waiting, failed = [], {}

    def _check(self, run: str) -> None:
        if run != self._run:
            same_model = run.partition("-")[0] == self._run.partition("-")[0]
            what = "other options" if same_model else "another model"
            raise InputError(f"{self.path} was begun with {what}. Resume it with the same, {_AFRESH}.")


def _remove(lock: Path) -> None:
    with suppress(OSError):  # Windows does not allow it yet, and there the lock removes its own file.
        lock.unlink()


@contextmanager
def opened(path: PathLike, run: str, resume: bool) -> Iterator[Journal]:
    """`run` is the model's fingerprint, a hyphen, and that of the options. One process at a time."""
    require_writable(path)
    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name}.lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(lock, timeout=0))
        except filelock.Timeout as error:
            raise InputError(f"{path} is being written by another run. Wait for it, or stop it.") from error
        stack.callback(_remove, lock)
        if not resume and target.exists() and target.stat().st_size:
            raise InputError(f"{path} holds results already. Go on from them with --resume, {_AFRESH}.")
        file = stack.enter_context(target.open("ab+"))
        yield Journal(path, file, run)
        os.fsync(file.fileno())
