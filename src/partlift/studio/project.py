"""A studio project: its categories and sheets, on disk before any change is acknowledged."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from partlift.data import photos
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.files import write_bytes
from partlift.studio import labels_file, schema
from partlift.studio.folder import Folder
from partlift.studio.labels_file import Entry
from partlift.studio.sheet import Sheet, fingerprint


class ConflictError(InputError):
    """The edit was made on labels that have changed since."""


@dataclass(frozen=True, eq=False)
class Labels:
    """The project at one moment. A revision is a hash of content, so it outlives a restart."""

    categories: tuple[Category, ...] = ()
    entries: Mapping[str, Entry] = field(default_factory=dict)

    @cached_property
    def categories_revision(self) -> str:
        return fingerprint(self.categories)

    @cached_property
    def trainable(self) -> int:
        return sum(entry.tally.trainable for entry in self.entries.values())

    @cached_property
    def training_revision(self) -> str:
        """Changes only with what a model would learn from."""
        revisions = "".join(entry.tally.training_revision for entry in self.entries.values())
        return fingerprint(self.categories, revisions)

    def sheet(self, name: str) -> Sheet:
        return self.entries[name].sheet if name in self.entries else Sheet()

    def revision(self, name: str) -> str:
        return f"{self.categories_revision}-{fingerprint(self.sheet(name))}"

    def category(self, category_id: int) -> Category:
        for category in self.categories:
            if category.id == category_id:
                return category
        raise InputError(f"There is no category {category_id}. Reload the page.")


class Project:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        self._labels, self._file_state = Labels(), self._state_of_file()
        if self._file_state:
            self._read()

    @property
    def labels(self) -> Labels:
        """The labels now, with any change that another program has made to the file."""
        with self._lock:
            if self._state_of_file() not in (None, self._file_state):
                self._read()
            return self._labels

    def save_sheet(self, name: str, sheet: Sheet, revision: str) -> str:
        """Store a photo's sheet, if it still is at `revision`. Returns the new revision."""
        known = self.labels.entries.get(name)
        size = (known.width, known.height) if known else photos.header(self.folder.photo(name)).size
        with self._lock:
            labels = self.labels
            # A page that never heard the answer sends the same sheet again, and that is no conflict.
            repeated = revision.startswith(labels.categories_revision) and sheet == labels.sheet(name)
            if revision != labels.revision(name) and not repeated:
                raise ConflictError("This photo's labels were changed in another tab.")
            for outline in sheet.objects:
                schema.check_outline(outline, labels.category(outline.category_id))
            entries = dict(labels.entries)
            entry = entries.get(name) or Entry(_next_id(labels), name, *size, sheet)
            entries[name] = replace(entry, sheet=sheet)
            self._write(Labels(labels.categories, entries))
            return self._labels.revision(name)

    def save_categories(self, drafts: Sequence[schema.Draft], revision: str) -> None:
        """Change the categories. Labels follow their landmarks; if any is dropped, the old file is kept."""
        with self._lock:
            labels = self.labels
            if revision != labels.categories_revision:
                raise ConflictError("The landmarks were changed in another tab. Reload the page.")
            categories = schema.categories_of(drafts, labels.categories)
            entries = {
                name: replace(entry, sheet=schema.carried_over(entry.sheet, drafts))
                for name, entry in labels.entries.items()
            }
            if _amount(entries) < _amount(labels.entries):
                write_bytes(
                    self.folder.unused("studio-labels-backup.json"), self.folder.labels_path.read_bytes()
                )
            self._write(Labels(categories, entries))

    def start_from(self, categories: Sequence[Category], entries: Sequence[Entry]) -> None:
        """Fill a project that has no labels yet."""
        with self._lock:
            labels = self.labels
            if any(entry.sheet.objects for entry in labels.entries.values()):
                raise ConflictError("This project already has labels. Import the export in a new folder.")
            numbered = {entry.name: replace(entry, id=at + 1) for at, entry in enumerate(entries)}
            self._write(Labels(tuple(categories), numbered))

    def _read(self) -> None:
        state = self._state_of_file()
        categories, entries = labels_file.read(self.folder.labels_path)
        self._labels, self._file_state = Labels(categories, {each.name: each for each in entries}), state

    def _write(self, labels: Labels) -> None:
        labels_file.write(self.folder.labels_path, labels.categories, labels.entries.values())
        self._labels, self._file_state = labels, self._state_of_file()

    def _state_of_file(self) -> tuple[int, int] | None:
        try:
            status = self.folder.labels_path.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size


def _next_id(labels: Labels) -> int:
    return 1 + max((entry.id for entry in labels.entries.values()), default=0)


def _amount(entries: Mapping[str, Entry]) -> int:
    return sum(1 + outline.placed for entry in entries.values() for outline in entry.sheet.objects)
