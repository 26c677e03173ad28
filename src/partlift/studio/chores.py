"""What is worked out in the background whenever the labels or the model have changed."""

import random
import time
from collections import defaultdict
from typing import Any, Protocol

from partlift import store
from partlift.data.dataset import Category
from partlift.studio.folder import Folder
from partlift.studio.jobs import Job
from partlift.studio.knowledge import Knowledge
from partlift.studio.project import Labels
from partlift.studio.sheet import Outline, fingerprint

SHAPE_TO_CUT, CUT_TEMPLATES = "cut-shape.partlift", "cut-templates.partlift"
_QUIET_S = 2.0  # How long the labels must stay as they are before they are checked again.
_RANKED = 200  # Unlabelled photos that are kept ranked. Among this many, the least sure are unsure enough.


class Chore(Protocol):
    activity: str

    def is_due(self, labels: Labels, known: Knowledge) -> bool: ...

    def start(self, labels: Labels, known: Knowledge) -> Job: ...

    def interrupted(self) -> None:
        """Make what the cancelled job left undone due again."""


class Review:
    """Learns a shape from the labels so far, and asks `check` which of them are suspect."""

    activity = "checking labels"

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.problems: dict[str, list[tuple[Outline, dict[str, Any]]]] = {}
        self._checked = self._seen = ""
        self._seen_at = 0.0

    def problems_in(self, name: str, labels: Labels) -> list[dict[str, Any]]:
        """Of the objects that are still as they were when checked."""
        objects = labels.sheet(name).objects
        found = self.problems.get(name, ())
        return [
            problem | {"object": objects.index(outline)} for outline, problem in found if outline in objects
        ]

    def is_due(self, labels: Labels, known: Knowledge) -> bool:
        if labels.training_revision != self._seen:
            self._seen, self._seen_at = labels.training_revision, time.monotonic()
        return (
            labels.trainable > 0
            and self._seen != self._checked
            and time.monotonic() > self._seen_at + _QUIET_S
        )

    def start(self, labels: Labels, known: Knowledge) -> Job:
        self._checked = labels.training_revision
        objects = {
            entry.annotation_id(index): (name, outline)
            for name, entry in labels.entries.items()
            for index, outline in enumerate(entry.sheet.objects)
        }

        def receive(found: list[dict[str, Any]]) -> None:
            problems = defaultdict(list)
            for each in found:
                if each["annotation_id"] in objects:
                    name, outline = objects[each["annotation_id"]]
                    names = labels.category(outline.category_id).landmarks
                    landmarks = [at for at, landmark in enumerate(names) if landmark in each["landmarks"]]
                    problems[name].append((outline, {"landmarks": landmarks, "message": each["message"]}))
            self.problems = dict(problems)

        return Job("review", self._folder.root, receive)

    def interrupted(self) -> None:
        self._checked = ""


class Ranking:
    """Has the model look at a sample of the photos that are not labelled yet."""

    activity = "ranking photos"

    def __init__(self, folder: Folder, weights: str | None) -> None:
        self._folder, self._weights = folder, weights
        self.doubts: dict[str, float] = {}
        self._model_version: str | None = None
        self._asked: set[str] = set()

    def least_sure(self, labels: Labels) -> list[str]:
        doubts = self.doubts
        return sorted(
            (name for name in doubts if not labels.sheet(name).done), key=lambda name: -doubts[name]
        )

    def is_due(self, labels: Labels, known: Knowledge) -> bool:
        if known.model_version != self._model_version:
            return known.model_version is not None
        return (
            self._model_version is not None
            and len(self.least_sure(labels)) < _RANKED / 2
            and bool(self._waiting(labels))
        )

    def start(self, labels: Labels, known: Knowledge) -> Job:
        if known.model_version != self._model_version:
            self._model_version, self.doubts, self._asked = known.model_version, {}, set()
        waiting = self._waiting(labels)
        # Neighbours in a folder are often near copies, so a sample is better than the first few.
        names = random.Random(0).sample(waiting, min(len(waiting), _RANKED - len(self.least_sure(labels))))
        self._asked |= set(names)
        return Job("rank", self._folder.root, self._receive, names=names, weights=self._weights)

    def interrupted(self) -> None:
        self._asked = set(self.doubts)

    def _receive(self, doubts: dict[str, float]) -> None:
        self.doubts = self.doubts | doubts

    def _waiting(self, labels: Labels) -> list[str]:
        return [name for name in self._folder.names if name not in self._asked and name not in labels.entries]


class Cutting:
    """Cuts the part templates of the category that was last looked at in Explore."""

    activity = "cutting part templates"

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.templates: dict[Category, tuple[str, Any]] = {}  # A version, and `synthesis.Templates`.
        self.wanted: Category | None = None
        self._started: tuple[Category, str] | None = None

    def is_due(self, labels: Labels, known: Knowledge) -> bool:
        if self.wanted and self.wanted in known.shapes and labels.trainable:
            version = _version(self.wanted, labels, known)
            if (
                version != self.templates.get(self.wanted, [""])[0]
                and (self.wanted, version) != self._started
            ):
                return True
        self.wanted = None
        return False

    def start(self, labels: Labels, known: Knowledge) -> Job:
        from partlift.studio.synthesis import Templates

        category, self.wanted = self.wanted, None
        assert category
        version = _version(category, labels, known)
        self._started = category, version
        store.save(self._folder.scratch(SHAPE_TO_CUT), "shape", known.shape(category))

        def receive(_: None) -> None:
            cut = store.load(self._folder.scratch(CUT_TEMPLATES), "part templates", Templates)
            self.templates = self.templates | {category: (version, cut)}

        return Job("cut", self._folder.root, receive, category=category.name)

    def interrupted(self) -> None:
        self._started = None


def _version(category: Category, labels: Labels, known: Knowledge) -> str:
    return fingerprint(labels.training_revision, known.shape(category).mean.tolist())
