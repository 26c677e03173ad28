"""Reading requests and writing answers."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, TypeAlias
from urllib.parse import quote

import msgspec
import numpy as np
from fastapi import Depends, Request, Response

from partlift.errors import InputError
from partlift.studio.session import Session

JSON_BYTES = 16 * 10**6
PHOTO_BYTES = 100 * 10**6
VIDEO_BYTES = 2000 * 10**6


class TooLargeError(InputError):
    """A request's body is over its limit."""


async def _session(request: Request) -> Session:
    return request.app.state.session


Open: TypeAlias = Annotated[Session, Depends(_session)]


async def chunks(request: Request, limit: int, what: str) -> AsyncIterator[bytes]:
    """The body, refused at once if it says that it is too long, and else as soon as it proves to be."""
    too_large = TooLargeError(f"{what} is over the limit of {limit // 10**6} MB. Make it smaller.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    total = 0
    async for chunk in request.stream():
        total += len(chunk)
        if total > limit:
            raise too_large
        yield chunk


async def content(request: Request, limit: int, what: str) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit, what)])


def body(kind: Any) -> Any:
    """A dependency that is the request's JSON, checked against the type `kind`."""

    async def decoded(request: Request) -> Any:
        try:
            return msgspec.json.decode(await content(request, JSON_BYTES, "The request"), type=kind)
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            raise InputError(f"The request is not what the studio expects: {error}") from error

    return Depends(decoded)


def answer(value: object) -> Response:
    return Response(msgspec.json.encode(value, enc_hook=_plain), media_type="application/json")


def download(data: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(data, headers={"Content-Disposition": disposition}, media_type=media_type)


def _plain(value: np.ndarray | np.generic) -> object:
    return value.tolist()
