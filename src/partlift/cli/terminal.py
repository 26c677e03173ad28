"""Results on stdout; progress bars and remarks on stderr."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from partlift.progress import Progress


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time because a live progress bar swaps it to print above itself.
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def print_any_name() -> None:
    """Redirected on Windows, stdout would fail on a name outside the code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def show_remarks() -> None:
    """Print what the library logs for users."""
    logger = logging.getLogger("partlift")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Remarks()]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, one line as each stage begins."""
    from rich import console, progress

    screen = console.Console(stderr=True)
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=screen,
        transient=True,
        redirect_stdout=False,
        disable=not screen.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1)

        def report(stage: str, share: float) -> None:
            if not screen.is_terminal and stage != bar.tasks[0].description:
                print(stage, file=sys.stderr)
            bar.update(task, description=stage, completed=min(share, 0.999))

        yield report
