"""The process behind a `Job`. It reads its arguments from stdin and writes JSON messages to stdout."""

import json
import logging
import os
import signal
import sys
import threading
from pathlib import Path

from partlift.errors import InputError

_NICENESS = 10


def main(task: str, root: str) -> None:
    # Before any library starts a thread, as a thread keeps the priority it began with.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends its jobs.
    arguments = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_at_end_of, args=[os.dup(0)], daemon=True).start()
    # On Windows, a library hangs on loading while stdin is read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    channel, sending = os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(2, 1)  # What libraries print must not pass for a message.

    def send(**message: object) -> None:
        with sending:
            print(json.dumps(message), file=channel, flush=True)

    def plain(message: str) -> str:
        """The page has only one label file, so it need not be named."""
        return message.removeprefix(f"{folder.labels_path}: ")

    class Remarks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(remark=plain(record.getMessage()))

    logging.getLogger("partlift").addHandler(Remarks())
    logging.getLogger("partlift").setLevel(logging.INFO)

    from partlift.studio import tasks
    from partlift.studio.folder import Folder

    folder = Folder(Path(root))
    try:
        results = getattr(tasks, task)(folder, lambda *step: send(progress=step), **arguments)
        for result in results:
            send(result=result)
    except (InputError, OSError) as error:
        send(error=plain(str(error)))


def _exit_at_end_of(pipe: int) -> None:
    """The pipe closes however the server ends, a kill included."""
    os.read(pipe, 1)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
