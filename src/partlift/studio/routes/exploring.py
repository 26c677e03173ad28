"""Interactive synthesis."""

from typing import Annotated, Any

from fastapi import APIRouter, Response

from partlift.studio import overview, synthesis
from partlift.studio.folder import MissingError
from partlift.studio.routes.wire import Open, answer, body

router = APIRouter(prefix="/shapes/{category_id}")
_UNCUT = None, None


@router.get("")
def about(session: Open, category_id: int) -> Response:
    """Asking has the part templates cut if they are out of date. `atlas` is their version, or null."""
    category = session.project.labels.category(category_id)
    shape = session.knowledge.shape(category)
    session.cutting.wanted = category
    version, _ = session.cutting.templates.get(category, _UNCUT)
    return answer({"modes": len(shape.basis), "wires": overview.wires(category, shape), "atlas": version})


@router.get("/atlas")
def atlas(session: Open, category_id: int) -> Response:
    _, cut = session.cutting.templates.get(session.project.labels.category(category_id), _UNCUT)
    if not cut:
        raise MissingError("The part templates have not been cut yet.")
    return Response(cut.atlas(), media_type="image/png")


@router.post("/view")
def view(session: Open, category_id: int, settings: Annotated[Any, body(synthesis.Settings)]) -> Response:
    category = session.project.labels.category(category_id)
    _, cut = session.cutting.templates.get(category, _UNCUT)
    return answer(synthesis.synthesize(session.knowledge.shape(category), cut, settings))
