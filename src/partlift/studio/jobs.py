"""Long work in a process of its own, which yields the processor to the page and can be cancelled."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec

logger = logging.getLogger(__name__)

Message = dict[str, Any]


class Job:
    """Runs one of `worker`'s tasks. `receive` is called with each result, on another thread."""

    def __init__(
        self, task: str, root: Path, receive: Callable[[Any], None] = lambda _: None, **arguments: object
    ) -> None:
        self.state: Literal["running", "finished", "failed", "cancelled"] = "running"
        self.stage, self.share, self.error = "starting", 0.0, ""
        self.remarks: list[str] = []
        self._task, self._receive = task, receive
        self._started, self._ended = time.monotonic(), 0.0
        self._cancelled = False
        self._process = subprocess.Popen(
            # -P keeps the user's current folder, which may hold any Python file, off the import path.
            [sys.executable, "-P", "-m", "partlift.studio.worker", task, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._listener = threading.Thread(target=self._listen, args=(arguments,), daemon=True)
        self._listener.start()

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._started

    def cancel(self) -> None:
        self._cancelled = True
        self._process.kill()
        self._listener.join()

    def _listen(self, arguments: Message) -> None:
        process = self._process
        assert process.stdin and process.stdout
        try:
            with process:
                process.stdin.write(msgspec.json.encode(arguments) + b"\n")
                process.stdin.flush()
                for line in process.stdout:
                    if line.endswith(b"\n"):  # A kill can cut the last line short.
                        self._note(msgspec.json.decode(line))
                process.wait()  # Before its input closes, which the worker takes for the server's end.
        except BrokenPipeError:
            pass
        finally:
            self._ended = time.monotonic()
            if process.returncode and not self.error:
                self.error = "It stopped unexpectedly, perhaps for lack of memory. The terminal may say more."
            if self.error and not self._cancelled:
                logger.warning("%s failed: %s", self._task, self.error)
            self.state = "cancelled" if self._cancelled else "failed" if self.error else "finished"

    def _note(self, message: Message) -> None:
        if "result" in message:
            self._receive(message["result"])
        if "remark" in message:
            self.remarks.append(message["remark"])
        self.stage, self.share = message.get("progress", (self.stage, self.share))
        self.error = message.get("error", self.error)
