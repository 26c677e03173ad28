"""A project while it is open, and the work that goes on behind the page."""

import logging
import secrets
import threading
from pathlib import Path
from typing import Any, Self

import filelock

from partlift.errors import InputError
from partlift.studio import knowledge
from partlift.studio.chores import Chore, Cutting, Ranking, Review
from partlift.studio.folder import Folder
from partlift.studio.jobs import Job
from partlift.studio.project import ConflictError, Project
from partlift.studio.trials import Trials

logger = logging.getLogger(__name__)

_TICK_S = 0.5
_HEAD_START_S = 0.8  # For the page to open, before loading the model takes the processor.


class Session:
    """Holds the folder's lock from `__enter__` on. State is replaced whole, so readers take no lock."""

    def __init__(self, root: Path, weights: Path | None = None) -> None:
        self._weights = str(weights.absolute()) if weights else None
        self.folder = Folder(root)
        self.project = Project(self.folder)
        self.knowledge = knowledge.Knowledge()
        self.trials = Trials()
        self.adding = threading.Lock()
        self.training: Job | None = None
        self.cutting, self.review = Cutting(self.folder), Review(self.folder)
        self.ranking = Ranking(self.folder, self._weights)
        self._started: dict[Chore, Job] = {}
        self._stamped: tuple[tuple[object, ...], str] = (), ""
        self._jobs, self._closing = threading.RLock(), threading.Event()
        self._lock = filelock.FileLock(self.folder.scratch("lock"), timeout=0)

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except filelock.Timeout as error:
            raise InputError(
                f"{self.folder.root} is open in another studio. Use its page, or stop it."
            ) from error
        self.folder.clear_temporaries()
        self.folder.rescan()
        threading.Thread(target=self._tend, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._jobs:
            self._closing.set()
            self._interrupt()
            self.cancel_training()
        self._lock.release()

    @property
    def stamp(self) -> str:
        """Changes whenever anything that the page shows of the project does."""
        chores = self.cutting.templates, self.review.problems, self.ranking.doubts
        now = self.project.labels, self.folder.names, self.knowledge, *chores
        then, stamp = self._stamped
        if list(map(id, now)) != list(map(id, then)):
            stamp = secrets.token_hex(8)
            self._stamped = now, stamp
        return stamp

    @property
    def activity(self) -> str | None:
        return next((chore.activity for chore, job in self._started.items() if job.running), None)

    def train(self, options: dict[str, Any]) -> None:
        """`options` are keywords of `partlift.train`."""
        with self._jobs:
            if self.training and self.training.running:
                raise ConflictError("A model is already training.")
            if not self.project.labels.trainable:
                raise InputError("There is nothing to train on yet. Label and accept some photos first.")
            self._interrupt()
            self.training = Job("train", self.folder.root, weights=self._weights, **options)

    def cancel_training(self) -> None:
        if self.training and self.training.running:
            self.training.cancel()

    def _tend(self) -> None:
        last_failure = None
        self._closing.wait(_HEAD_START_S)
        while not self._closing.wait(_TICK_S):
            try:
                self.knowledge = knowledge.gather(
                    self.folder, self.project.labels.categories, self.knowledge, self._weights
                )
                with self._jobs:
                    self._schedule()
            except (InputError, OSError) as error:
                if str(error) != last_failure:
                    logger.warning("%s", error)
                last_failure = str(error)

    def _schedule(self) -> None:
        """Chores wait while a model trains."""
        if self._closing.is_set() or (self.training and self.training.running):
            return
        labels = self.project.labels
        for chore in (self.cutting, self.review, self.ranking):
            busy = chore in self._started and self._started[chore].running
            if not busy and chore.is_due(labels, self.knowledge):
                self._started = self._started | {chore: chore.start(labels, self.knowledge)}

    def _interrupt(self) -> None:
        for chore, job in self._started.items():
            if job.running:
                job.cancel()
                chore.interrupted()
