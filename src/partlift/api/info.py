"""What a model holds, and how good it is likely to be."""

import re
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from partlift.api.load import load, model_file
from partlift.arrays import Pixels
from partlift.data import encoding, outputs
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite, write_bytes
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally
from partlift.options import WITHOUT_LABELS
from partlift.parts.head import Head
from partlift.shape.morphable import ShapeModel, box_of

_FEW_PHOTOS = 10
_FIGURES = {
    "ap50": "{:.0f}% average precision in finding it",
    "pck10_visible": "{:.0f}% of visible landmarks within a tenth of the object's size",
    "pck10_hidden": "{:.0f}% of hidden landmarks within the same",
    "viewpoint_within30": "{:.0f}% of viewpoints within 30 degrees of what the labels imply",
    "viewpoint_median": "{:.1f} degrees of viewpoint error at the median",
}


def info(model: PathLike | Model, *, mesh: PathLike | None = None, draw: PathLike | None = None) -> str:
    """Describe a model.

    Args:
        model: A model, its file, or the name of a bundled one.
        mesh: A `.glb` file for its mean shapes, with their bases as morph targets.
        draw: A folder for pictures of what it has learned, each named `CATEGORY-WHAT.png`.
    """
    opened = load(model)
    own_file = [] if isinstance(model, Model) else [model_file(model)]
    if draw is not None:
        _draw(opened, Path(draw), own_file)
    if mesh is not None:
        from partlift.render.mesh import shapes_glb

        if not str(mesh).lower().endswith(".glb") or not opened.shapes:
            raise InputError(f"{mesh}: --mesh needs a name that ends in .glb, and a model with landmarks.")
        refuse_overwrite(mesh, own_file)
        write_bytes(mesh, shapes_glb(opened.shapes, opened.categories))
    stored, features = opened.stored, opened.stored.features
    lines = [f"Features: {features.name} ({features.precision}, revision {features.revision[:12]})"]
    for head in stored.heads:
        category = head.category
        own = _ask(opened, "summary", head) or []
        if stored.detector in WITHOUT_LABELS:
            lines += ["", category.name, *own, *_unlabelled_lines(stored.tallies[category.name])]
            continue
        lines += ["", category.name, *_shape_lines(category, head.shape), *own]
        if category.name in stored.tallies:
            lines += _tally_lines(stored.tallies[category.name])
        lines += _held_out_lines(stored.held_out.get(category.name))
    return "\n".join(lines)


def _ask(model: Model, question: str, head: Head) -> Any:
    """The answer of a function of `detectors.NAME.pictures`, or None if the detector has no such function."""
    name = f"partlift.detectors.{model.stored.detector}.pictures"
    answer = getattr(import_module(name), question, None) if find_spec(name) else None
    return answer(head) if answer else None


def _pictures(model: Model, head: Head) -> dict[str, Pixels]:
    from partlift.render.bases import basis_shapes

    shape = {"basis": basis_shapes(head.category, head.shape)} if head.shape else {}
    return shape | (_ask(model, "pictures", head) or {})


def _draw(model: Model, folder: Path, inputs: Sequence[PathLike]) -> None:
    pictures = [
        (re.sub(r"[/\\]", "_", f"{head.category.name}-{name}.png"), pixels)
        for head in model.stored.heads
        for name, pixels in _pictures(model, head).items()
    ]
    if not pictures:
        raise InputError("--draw: this model has no templates, parts or 3D shape to draw. Leave it out.")
    with outputs.filling(folder, map(Path, inputs)) as scratch:
        for path, (_, pixels) in zip(outputs.output_paths(n for n, _ in pictures), pictures, strict=True):
            encoding.save(pixels, scratch / path)


def _shape_lines(category: Category, shape: ShapeModel | None) -> list[str]:
    if shape is None:
        return ["  Boxes only: no landmarks and no 3D shape."]
    symmetry = "not mirrored" if shape.mirror is None else "mirror-symmetric"
    proportions = " x ".join(f"{side:.2f}" for side in box_of(shape.mean)[1])
    return [
        f"  {len(category.landmarks)} landmarks: {', '.join(category.landmarks)}",
        f"  Shape: {shape.kind}, {symmetry}, {len(shape.basis)} basis shapes",
        f"  Length, width and height: {proportions}",
    ]


def _tally_lines(tally: Tally) -> list[str]:
    by_model = f" ({tally.model_labelled} of them model-labelled)" if tally.model_labelled else ""
    return [
        f"  Trained on {tally.objects} objects in {tally.photos} photos{by_model}, "
        f"and {tally.backgrounds} background photos.",
        f"  Set aside {tally.set_aside} photos that have no label but seem to show one."
        + (f" Another {tally.not_searched} were neither searched nor used." if tally.not_searched else ""),
        f"  Discounted {tally.suspect_labels} suspect labels"
        + (": `partlift check` lists them." if tally.suspect_labels else "."),
    ]


def _unlabelled_lines(tally: Tally) -> list[str]:
    aside = f" Set aside {tally.set_aside} in which no object was found." if tally.set_aside else ""
    return [
        f"  Trained on {tally.photos} unlabelled photos and {tally.backgrounds} background photos.{aside}"
    ]


def _held_out_lines(held_out: HeldOut | None) -> list[str]:
    if held_out is None:
        return ["  There were too few photos to hold any out, so its accuracy is not known."]
    rough = ", which are too few for more than a rough idea" if held_out.photos < _FEW_PHOTOS else ""
    figures = [
        f"    {text.format(held_out.figures[name])}"
        for name, text in _FIGURES.items()
        if name in held_out.figures
    ]
    return [f"  On {held_out.photos} held-out photos{rough}:", *figures]
