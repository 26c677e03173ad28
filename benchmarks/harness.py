"""Running partlift as a user does, and scoring it with the reference scorer."""

import json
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
# A new process starts with its parent's peak memory, so a small one stands between the benchmark and it.
_METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float


def partlift(*arguments: object) -> Cost:
    """Run one command in a new process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "partlift", *map(str, arguments)]
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", _METER, *command]))
    peak_bytes = peak * (1 if sys.platform == "darwin" else 1024)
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
