"""What keeps other sites and machines out of a server that has no login."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that the studio can be reached through an SSH tunnel.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; connect-src 'self' blob:; "
        "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def refusal(headers: Headers, path: str) -> str | None:
    """Why a request is not from the studio's own page or a local program; None if it is."""
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):  # A foreign name that resolves to this machine is DNS rebinding.
        return "The studio answers only at localhost."
    foreign_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    # Embedded pictures carry no Origin. A link from elsewhere may still open the page itself.
    foreign_page = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and path != "/"
    return "The studio answers only its own page." if foreign_origin or foreign_page else None


class LocalOnly:
    """Middleware that refuses foreign requests, and keeps the page from loading anything from elsewhere."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        reason = None if scope["type"] == "lifespan" else refusal(Headers(scope=scope), scope["path"])
        answer = JSONResponse({"error": reason}, 403) if reason else self.app
        await answer(scope, receive, send_with_headers)
