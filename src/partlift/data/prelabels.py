"""Results on their way to becoming labels."""

from dataclasses import replace

from partlift.data.dataset import Dataset, Label, Photo
from partlift.data.photos import exists
from partlift.errors import InputError


def above_score(results: Dataset, min_score: float) -> Dataset:
    """Without the objects whose score is below `min_score`. A label has no score, and stays."""
    if not 0 <= min_score <= 1:
        raise InputError(f"--min-score is {min_score}, and must be from 0 to 1.")

    def stays(label: Label) -> bool:
        score = label.extra.get("score")
        return not isinstance(score, int | float) or score >= min_score

    photos = (replace(photo, labels=tuple(filter(stays, photo.labels))) for photo in results.photos)
    return replace(results, photos=tuple(photos)) if min_score else results


def laid_over(results: Dataset, labels: Dataset) -> Dataset:
    """`results` with the edges and mirror pairs of `labels`, and its entry for each photo that it lists."""
    known = {(each.name, each.landmarks): each for each in labels.categories}
    if not any((each.name, each.landmarks) in known for each in results.categories):
        raise InputError(
            f"{labels.source} and {results.source} have no category with the same name and landmarks. "
            "Give the labels that the model was trained on."
        )
    categories = [replace(known.get((c.name, c.landmarks), c), id=c.id) for c in results.categories]
    listed = {_place(photo): photo for photo in labels.photos}
    photos = [
        replace(listed.get(_place(photo), photo), id=photo.id, labels=photo.labels)
        for photo in results.photos
    ]
    files = (*results.label_files, *labels.files())
    return replace(results, categories=tuple(categories), photos=tuple(photos), label_files=files)


def _place(photo: Photo) -> str:
    return str(photo.path.resolve()) if exists(photo) else photo.path.name
