"""Training, and the model that it makes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from msgspec import Struct

from partlift.studio import scores
from partlift.studio.routes.wire import Open, answer, body, download

router = APIRouter()
_OPTIONS: dict[str, dict[str, Any]] = {
    "standard": {},
    "best": {"preset": "best"},
    "quick": {"features": "hog", "effort": 0.3},
}


class TrainingRequest(Struct):
    kind: Literal["standard", "best", "quick"] = "standard"


@router.post("/training")
def start(session: Open, asked: Annotated[Any, body(TrainingRequest)]) -> None:
    session.train(_OPTIONS[asked.kind])


@router.delete("/training")
def cancel(session: Open) -> None:
    session.cancel_training()


@router.get("/model/scores")
def held_out(session: Open) -> Response:
    return answer(scores.shown(session.knowledge.model, session.folder.names))


@router.get("/model/file")
def model_file(session: Open) -> Response:
    name = f"{session.folder.root.name}.partlift"
    return download(session.folder.model_path.read_bytes(), name, "application/octet-stream")
