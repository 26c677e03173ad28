"""Run benchmarks and print their figures: `python -m benchmarks [NAME ...]`."""

import argparse
import importlib
from pathlib import Path

NAMES = (
    "voc",
    "speed",
    "video",
    "scale",
    "width",
    "shapes",
    "few",
    "labels",
    "cuboids",
    "thesis",
    "presets",
    "formats",
    "rendering",
    "categorization",
    "morphing",
    "studio",
    "planes",
    "linkage",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all of: {', '.join(NAMES)}")
parser.add_argument(
    "--work", type=Path, default=Path("build/benchmarks"), help="the folder for models and results"
)
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(unknown)}")
arguments.work.mkdir(parents=True, exist_ok=True)
for name in arguments.names or NAMES:
    print(f"# {name}", flush=True)
    for row, figures in importlib.import_module(f"benchmarks.{name}").run(arguments.work.resolve()).items():
        print(f"{row}: {', '.join(f'{key} {value:g}' for key, value in figures.items())}", flush=True)
