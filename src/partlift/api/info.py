"""What a model holds, and how good it is likely to be."""

from partlift.api.load import load, model_file
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite, write_bytes
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally
from partlift.shape.morphable import ShapeModel, box_of

_FEW_PHOTOS = 10
_FIGURES = {
    "ap50": "{:.0f}% average precision in finding it",
    "pck10_visible": "{:.0f}% of visible landmarks within a tenth of the object's size",
    "pck10_hidden": "{:.0f}% of hidden landmarks within the same",
    "viewpoint_within30": "{:.0f}% of viewpoints within 30 degrees of what the labels imply",
    "viewpoint_median": "{:.1f} degrees of viewpoint error at the median",
}


def info(model: PathLike | Model, *, mesh: PathLike | None = None) -> str:
    """Describe a model. `mesh` names a `.glb` file for its mean shapes, with their bases as morph targets."""
    opened = load(model)
    if mesh is not None:
        from partlift.render.mesh import shapes_glb

        if not str(mesh).lower().endswith(".glb") or not opened.shapes:
            raise InputError(f"{mesh}: --mesh needs a name that ends in .glb, and a model with landmarks.")
        refuse_overwrite(mesh, [] if isinstance(model, Model) else [model_file(model)])
        write_bytes(mesh, shapes_glb(opened.shapes, opened.categories))
    stored, features = opened.stored, opened.stored.features
    lines = [f"Features: {features.name} ({features.precision}, revision {features.revision[:12]})"]
    for category in opened.categories:
        lines += ["", category.name, *_shape_lines(category, opened.shapes.get(category.name))]
        if category.name in stored.tallies:
            lines += _tally_lines(stored.tallies[category.name])
        lines += _held_out_lines(stored.held_out.get(category.name))
    return "\n".join(lines)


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
