"""The outcome of a check, as data and as text."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from partlift.data.dataset import HIDDEN, VISIBLE, Category, Dataset
from partlift.tasks.checking.coverage import Coverage
from partlift.tasks.checking.problems import Problem

_BAR = 30  # Characters.
_RARE = 0.1  # The share of objects below which a landmark is worth a mention.


@dataclass(frozen=True, eq=False)
class Summary:
    """What one category holds. `coverage` is None without a shape, and `note` may say why there is none."""

    objects: int
    with_landmarks: int
    visible: dict[str, int]
    hidden: dict[str, int]
    symmetric: bool
    coverage: Coverage | None
    note: str

    @classmethod
    def of(cls, dataset: Dataset, category: Category, coverage: Coverage | None, note: str) -> "Summary":
        rows = [label.flags for _, label in dataset.objects(category.name)]
        flags = np.array(rows).reshape(len(rows), len(category.landmarks))
        visible, hidden = (
            dict(zip(category.landmarks, (flags == flag).sum(0).tolist(), strict=True))
            for flag in (VISIBLE, HIDDEN)
        )
        return cls(
            len(flags), int(flags.any(1).sum()), visible, hidden, category.mirror is not None, coverage, note
        )

    def to_record(self) -> dict[str, Any]:
        record = {name: value for name, value in vars(self).items() if name != "coverage"}
        if self.coverage:
            record |= {"views": self.coverage.counts, "lacking_views": self.coverage.lacking}
            record["elevation_range"] = list(self.coverage.elevation_range_deg)
        return record

    def lines(self, name: str) -> Iterator[str]:
        if not self.visible:
            yield f"{name}: {self.objects} object(s), boxes only"
            return
        symmetry = "mirror-symmetric" if self.symmetric else "no mirror pairs"
        yield f"{name}: {self.objects} object(s), {self.with_landmarks} with landmarks"
        yield f"  {len(self.visible)} landmarks, {symmetry}"
        counts = {landmark: count + self.hidden[landmark] for landmark, count in self.visible.items()}
        yield f"  Labels: {sum(self.visible.values())} visible, {sum(self.hidden.values())} hidden"
        if rare := [
            f"{landmark} ({count})"
            for landmark, count in counts.items()
            if count < _RARE * self.with_landmarks
        ]:
            yield f"  Rarely labelled: {', '.join(rare)}"
        if self.note:
            yield f"  Not checked against a 3D shape: {self.note}"
        if self.coverage:
            low, high = self.coverage.elevation_range_deg
            yield f"  Seen from (elevation mostly {low} to {high} degrees):"
            views = self.coverage.counts
            for sector, count in views.items():
                bar = "#" * math.ceil(_BAR * count / max(*views.values(), 1))
                yield f"    {sector:<12}{count:>6} {bar}".rstrip()
            if self.coverage.lacking:
                yield f"  Add photos from: {', '.join(self.coverage.lacking)}"


@dataclass(frozen=True, eq=False)
class CheckReport:
    """What `check` found. `problems` has the most suspect first, and `categories` is by name."""

    problems: tuple[Problem, ...]
    categories: Mapping[str, Summary]
    photos: int
    unlabelled_photos: int
    missing_photos: tuple[str, ...]

    def to_record(self) -> dict[str, Any]:
        return vars(self) | {
            "problems": [problem.to_record() for problem in self.problems],
            "categories": {name: summary.to_record() for name, summary in self.categories.items()},
            "missing_photos": list(self.missing_photos),
        }

    def text(self, most: int = 30) -> str:
        """For a terminal, with the first `most` problems."""
        lines = [f"{self.photos} photo(s), {self.unlabelled_photos} with no label"]
        for name, summary in self.categories.items():
            lines += ["", *summary.lines(name)]
        lines += [
            "",
            f"{len(self.problems)} problem(s), the most suspect first:"
            if self.problems
            else "No problem found.",
        ]
        for problem in self.problems[:most]:
            kind = problem.kind + "?" * (not problem.fixable)
            lines.append(f"  {kind:<11}{problem.file_name}, label {problem.annotation_id}: {problem.message}")
        if len(self.problems) > most:
            lines.append(f"  ... and {len(self.problems) - most} more, which --json lists.")
        return "\n".join(lines)
