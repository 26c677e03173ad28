"""`--method morphing` on ETH-80, EPFL's cars and VOC's, and what each piece of the model contributes."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from benchmarks.detector import trained, walked_round, whole_photos
from benchmarks.harness import DATA, Figures, score
from partlift.data import photos
from partlift.detectors.morphing import search
from partlift.detectors.morphing.recipe import Recipe
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.options import DetectOptions, RuntimeOptions, TrainOptions
from partlift.progress import silent
from partlift.training import morphing
from partlift.training.views import folders, trainer

_SETS = ("eth80", "epfl_cars")
_RECIPES = {
    "the whole model": Recipe(),
    "one part": Recipe(parts=1),
    "key views alone, without morphing": Recipe(morphing=False),
    "without the within-triangle constraint": Recipe(within=0),
    "without the across-triangle constraint": Recipe(across=0, lending=1),
}


def run(work: Path) -> dict[str, Figures]:
    rows = {name: walked_round(work, "morphing", name) for name in _SETS} | {"voc cars": in_clutter(work)}
    return rows | {
        f"{name}, {row}": figures for name in _SETS for row, figures in ablations(work, name).items()
    }


def in_clutter(work: Path) -> Figures:
    """The backgrounds are the photos of `car_train` that list no object."""
    labels, empty = json.loads((DATA / "voc/car_train.json").read_text()), work / "voc_empty"
    showing = {each["image_id"] for each in labels["annotations"]}
    empty.mkdir(exist_ok=True)
    for name in (image["file_name"] for image in labels["images"] if image["id"] not in showing):
        shutil.copyfile(DATA / "voc" / name, empty / Path(name).name)
    options = "--method", "morphing", "--background", empty
    model, cost = trained(work, "morphing-voc", DATA / "views/epfl_cars/train", *options)
    return whole_photos(model, DATA / "voc/car_test.json") | cost


def ablations(work: Path, name: str) -> dict[str, Figures]:
    """On the test photos that have an azimuth, with the same features, angles and windows."""
    data, runtime = DATA / "views" / name, RuntimeOptions()
    footage = trainer.gathered(folders.read(data / "train"), TrainOptions(method="morphing"), runtime, silent)
    truth, result = work / f"morphing-{name}-some.csv", work / f"morphing-{name}-some.json"
    header, *lines = (data / "test.csv").read_text().splitlines()
    lines = [line for line in lines if line.split(",")[2]]
    truth.write_text("\n".join([header, *lines]))
    posed = {line.split(",")[1] for line in lines}
    footage = replace(footage, kinds={c: kind for c, kind in footage.kinds.items() if c.name in posed})
    singly = {
        c: replace(k, instances=tuple((s,) for group in k.instances for s in group))
        for c, k in footage.kinds.items()
    }
    alone = {category: replace(kind, instances=()) for category, kind in footage.kinds.items()}
    variants = {row: (footage, recipe) for row, recipe in _RECIPES.items()} | {
        "the walk-around alone": (replace(footage, kinds=alone), Recipe()),
        "each added photo its own instance": (replace(footage, kinds=singly), Recipe()),
    }
    looks, figures = {}, {}
    for row, variant in variants.items():
        model = trainer.model_of(footage, morphing.train(*variant))

        def best(file: str, model: Model = model) -> dict:
            if file not in looks:
                with model.looking(photos.load(data / "test" / file), DetectOptions()) as look:
                    looks[file] = look, footage.finder.proposals(look)[0]
            head, seen = max(
                search.verdicts(*looks[file], model.stored.heads).items(), key=lambda each: each[1].score
            )
            return {
                "file_name": file,
                "score": 1,
                "category": head.category.name,
                "viewpoint": vars(seen.viewpoint),
            }

        with workers(runtime.cores) as pool:
            result.write_text(json.dumps(list(pool.map(best, (line.split(",")[0] for line in lines)))))
        figures[row] = score("views", truth, result)
    return figures
