"""Trying the model on one photo."""

import json
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from partlift.data.encoding import jpeg
from partlift.data.results import to_record
from partlift.studio import intake, overview
from partlift.studio.routes import wire
from partlift.studio.routes.wire import Open, answer, download

router = APIRouter(prefix="/trials")


@router.post("")
async def detect(session: Open, request: Request, name: str, own: bool = False) -> Response:
    """The photo is the request's body, or with `own` the project's photo of that name."""
    known = session.knowledge
    model = known.model
    if own:
        photo = session.folder.photo(name)
    else:
        name = intake.plain_name(name)
        photo = intake.uploaded(name, await wire.content(request, wire.PHOTO_BYTES, name))
    trial = await run_in_threadpool(session.trials.run, model, photo)
    # Edges that were added since training are drawn too.
    categories = [*model.categories, *filter(known.detects, session.project.labels.categories)]
    wires = {each.name: overview.wires(each, model.shapes.get(each.name)) for each in categories}
    objects = [
        {
            "category": readings[0].found.category,
            "wires": wires[readings[0].found.category],
            "readings": [
                {"probability": each.probability, "result": to_record(each.found)} for each in readings
            ],
        }
        for readings in trial.objects
    ]
    return answer({"id": trial.id, "name": name, "objects": objects})


@router.get("/{trial_id}/photo")
def photo(session: Open, trial_id: str) -> Response:
    return Response(jpeg(session.trials[trial_id].pixels), media_type="image/jpeg")


@router.get("/{trial_id}/result.json")
def result(session: Open, trial_id: str, reading: Annotated[tuple[int, ...], Query()] = ()) -> Response:
    """As `detect` writes it, with the `reading` chosen for each object."""
    trial = session.trials[trial_id]
    chosen = dict(enumerate(reading))
    records = [to_record(trial.found(index, chosen.get(index, 0))) for index in range(len(trial.objects))]
    return download(json.dumps(records).encode(), f"{Path(trial.name).stem}.json", "application/json")


@router.get("/{trial_id}/mesh.glb")
def mesh(session: Open, trial_id: str, index: int = 0, reading: int = 0) -> Response:
    trial = session.trials[trial_id]
    return download(
        trial.glb(index, reading), f"{Path(trial.name).stem}-{index + 1}.glb", "model/gltf-binary"
    )
