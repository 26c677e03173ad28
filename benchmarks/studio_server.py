"""Running the studio as a user does, for its benchmark and its tests."""

import http.client
import json
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page, sync_playwright


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.content)


class Server:
    """`partlift studio` in a process of its own, on a free port unless one is given."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        command = [sys.executable, "-m", "partlift", "studio", folder, "--port", str(port), "--no-browser"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.said = ""
        for line in self.process.stderr:
            self.said += line
            if found := re.search(r"http://127\.0\.0\.1:(\d+)/", line):
                self.address, self.port = found[0], int(found[1])
                threading.Thread(
                    target=sys.stderr.writelines, args=[self.process.stderr], daemon=True
                ).start()
                return
        raise RuntimeError(f"exit {self.process.wait()}: {self.said}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def call(
        self, method: str, path: str, body: Any = None, headers: dict | None = None, **query: Any
    ) -> Reply:
        """A dict or a list is sent as JSON."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            content = json.dumps(body) if isinstance(body, dict | list) else body
            connection.request(method, f"{path}?{urlencode(query)}", content, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def wait_for(self, condition: Callable[[dict], object], seconds: float = 120) -> dict:
        """The project's content and status, once they meet `condition`."""
        deadline = time.monotonic() + seconds
        while True:
            answer = self.call("GET", "/api/project").json
            if condition(state := answer["content"] | answer["status"]):
                return state
            if time.monotonic() > deadline:
                raise TimeoutError(answer["status"])
            time.sleep(0.25)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        with closing(playwright.chromium.launch(executable_path=path, args=["--disable-quic"])) as browser:
            yield browser


def on_screen(page: Page, x: float, y: float) -> tuple[float, float]:
    """Where a pixel of the photo that is being labelled is in the window, once the photo has loaded."""
    photo = page.locator("#label-page .viewport:not(.loading) img[src]")
    left, top, scale = photo.evaluate(
        "image => (({ x, y, width }) => [x, y, width / image.naturalWidth])(image.getBoundingClientRect())"
    )
    return left + scale * float(x), top + scale * float(y)


def click_photo(page: Page, x: float, y: float, **options: Any) -> None:
    page.mouse.click(*on_screen(page, x, y), **options)
