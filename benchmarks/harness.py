"""Running partlift as a user does, and scoring it with the reference scorer."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
Figures = dict[str, float]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float


def partlift(*arguments: object) -> Cost:
    """Run one command in a new process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "partlift", *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"partlift {arguments} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(round(time.perf_counter() - start, 2), round(peak_bytes / 1e9, 2))


def tool(name: str, *arguments: object) -> Figures:
    """The JSON object that a script of the shared tools prints."""
    command = [sys.executable, str(SHARED / "tools" / name), *map(str, arguments)]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def score(kind: str, truth: Path, result: Path) -> Figures:
    return tool("score.py", kind, truth, result)


def averaged(runs: Iterable[Figures]) -> Figures:
    runs = list(runs)
    return {name: round(mean(run[name] for run in runs), 3) for name in runs[0]}
