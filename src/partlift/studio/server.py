"""The studio's web server."""

import contextlib
import logging
import mimetypes
import socket
import threading
import webbrowser
from pathlib import Path

import anyio
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from partlift.errors import InputError
from partlift.studio.folder import MissingError
from partlift.studio.guards import LocalOnly
from partlift.studio.project import ConflictError
from partlift.studio.routes import exploring, labelling, setup, training, trying
from partlift.studio.routes.wire import TooLargeError
from partlift.studio.session import Session

logger = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
_USUAL_PORT = 7830
_STATUS = {MissingError: 404, FileNotFoundError: 404, ConflictError: 409, TooLargeError: 413}


def create_app(session: Session) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say text, which browsers refuse.
    app = FastAPI(openapi_url=None)  # Its pages would load scripts from the network.
    app.state.session, app.state.thumbnails = session, anyio.CapacityLimiter(1)
    for part in (setup, labelling, training, trying, exploring):
        app.include_router(part.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/")(lambda: FileResponse(_STATIC / "index.html"))
    for kind in (InputError, OSError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(LocalOnly)
    return app


def serve(root: Path, port: int | None, browser: bool, weights: Path | None) -> None:
    with _listening(port) as listener, Session(root, weights) as session:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        logger.info(
            "The studio is at %s with %d photos. Ctrl-C stops it.", address, len(session.folder.names)
        )
        if browser:  # On a thread, because some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(
            create_app(session), log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2
        )
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listening(0)
        raise InputError(
            f"port {port} cannot be used ({error}). Choose another, or leave out --port."
        ) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _explain(request: Request, error: Exception) -> Response:
    message = str(error)
    if isinstance(error, RequestValidationError):
        message = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
    return JSONResponse(
        {"error": message}, _STATUS.get(type(error), 500 if isinstance(error, OSError) else 400)
    )
