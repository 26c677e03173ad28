"""The project as a whole: its state, its landmarks, and what is brought into it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec import Struct

from partlift.data import photos, video
from partlift.data.naming import mirror_from_names
from partlift.errors import InputError
from partlift.studio import intake, overview, schema
from partlift.studio.routes import wire
from partlift.studio.routes.wire import Open, answer, body

router = APIRouter()


class CategoriesEdit(Struct):
    drafts: tuple[schema.Draft, ...]
    revision: str


@router.get("/project")
def project(session: Open, known: str = "") -> Response:
    """The content is left out while it still has the stamp `known`, which keeps polling cheap."""
    stamp = session.stamp
    content = None if stamp == known else overview.content(session) | {"stamp": stamp}
    return answer({"content": content, "status": overview.status(session)})


@router.post("/rescan")
def rescan(session: Open) -> None:
    session.folder.rescan()


@router.get("/templates/{name}")
def template(name: Literal["car", "box"]) -> Response:
    from partlift.studio import shapes

    return answer(overview.category_fields(shapes.TEMPLATES[name]()[0]) | {"id": None})


@router.post("/mirror")
def mirror(names: Annotated[list[schema.Name], body(list[schema.Name])]) -> Response:
    return answer({"mirror": mirror_from_names(names)})


@router.put("/categories")
def categories(session: Open, edit: Annotated[Any, body(CategoriesEdit)]) -> None:
    session.project.save_categories(edit.drafts, edit.revision)


@router.get("/exports")
def exports(session: Open) -> Response:
    return answer({"names": intake.exports(session.folder)})


@router.post("/import")
def import_export(session: Open, name: str) -> Response:
    with session.adding:
        return answer(intake.import_export(session.project, name))


@router.post("/uploads")
async def upload(session: Open, request: Request, name: str) -> Response:
    name = intake.plain_name(name)
    suffix = Path(name).suffix.lower()

    def add(adder: Any, source: object) -> Response:
        with session.adding:
            return answer({"added": adder(session.folder, source, name)})

    if suffix in photos.SUFFIXES:
        return await run_in_threadpool(
            add, intake.add_photo, await wire.content(request, wire.PHOTO_BYTES, name)
        )
    if suffix not in video.SUFFIXES:
        raise InputError(f"{name} is neither a photo nor a video. Copy an export into the project's folder.")
    with session.folder.temporary(suffix) as path:
        with path.open("wb") as file:
            async for chunk in wire.chunks(request, wire.VIDEO_BYTES, name):
                file.write(chunk)
        return await run_in_threadpool(add, intake.add_video, path)
