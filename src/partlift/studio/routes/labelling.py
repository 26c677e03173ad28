"""Photos, their sheets, and the assistance."""

from collections.abc import Callable
from typing import Annotated, Any

import anyio
import numpy as np
from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from partlift.data.dataset import Photo
from partlift.errors import InputError
from partlift.studio import pictures, schema
from partlift.studio.routes.wire import Open, answer, body
from partlift.studio.sheet import Outline, Sheet

router = APIRouter()
Side = Annotated[int, Meta(ge=1, le=10**6)]


class SheetEdit(Struct):
    sheet: Sheet
    revision: str


class FitRequest(Struct):
    outline: Outline
    width: Side
    height: Side


@router.get("/photo")
def photo(session: Open, request: Request, name: str) -> Response:
    return _picture(request, session.folder.photo(name), pictures.whole)


@router.get("/thumbnail")
async def thumbnail(session: Open, request: Request, name: str) -> Response:
    """Made one at a time, so that a list of large photos leaves a core for the photo that is open."""
    arguments = request, session.folder.photo(name), pictures.thumbnail
    return await anyio.to_thread.run_sync(_picture, *arguments, limiter=request.app.state.thumbnails)


@router.get("/sheet")
def sheet(session: Open, name: str) -> Response:
    session.folder.photo(name)
    labels = session.project.labels
    problems = session.review.problems_in(name, labels)
    return answer({"sheet": labels.sheet(name), "revision": labels.revision(name), "problems": problems})


@router.put("/sheet")
def save_sheet(session: Open, name: str, edit: Annotated[Any, body(SheetEdit)]) -> Response:
    return answer({"revision": session.project.save_sheet(name, edit.sheet, edit.revision)})


@router.post("/fit")
def fit(session: Open, asked: Annotated[Any, body(FitRequest)]) -> Response:
    """`points` is null where there is nothing new to suggest."""
    from partlift.studio import assistance

    category = session.project.labels.category(asked.outline.category_id)
    schema.check_outline(asked.outline, category)
    fitted = assistance.complete(asked.outline, session.knowledge.shape(category), asked.width, asked.height)
    return answer({"points": None if fitted == asked.outline else fitted.points})


@router.post("/prelabels")
def prelabels(session: Open, name: str) -> Response:
    from partlift.studio import assistance

    known = session.knowledge
    categories = [each for each in session.project.labels.categories if known.detects(each)]
    return answer({"objects": assistance.prelabels(known.model, session.folder.photo(name), categories)})


@router.post("/align")
def align(session: Open, name: str, outline: Annotated[Any, body(Outline)]) -> Response:
    """The model's landmarks inside a box that the user drew."""
    from partlift.studio import assistance

    known, category = session.knowledge, session.project.labels.category(outline.category_id)
    if not known.detects(category):
        raise InputError(f'The model does not know "{category.name}" as it is now. Train again.')
    (found,) = known.model.detect(
        session.folder.photo(name), boxes=np.array([outline.box]), category=[category.name]
    )
    return answer(assistance.suggestion(found, category))


def _picture(request: Request, source: Photo, encode: Callable[[Photo], bytes]) -> Response:
    status = source.path.stat()
    headers = {"ETag": f'"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(encode(source), headers=headers, media_type="image/jpeg")
