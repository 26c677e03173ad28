"""Build the wheel, check its size and its files, and use it from outside the checkout."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 10_000_000

with tempfile.TemporaryDirectory() as folder:
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, ROOT], check=True)
    [wheel] = Path(folder).glob("*.whl")
    if wheel.stat().st_size > MOST_BYTES:
        sys.exit(f"{wheel.name} has {wheel.stat().st_size:,} bytes, and may have {MOST_BYTES:,}.")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src", text=True).splitlines()
    if missing := sorted(set(tracked) - set(zipfile.ZipFile(wheel).namelist())):
        sys.exit(f"{wheel.name} lacks {', '.join(missing)}.")

    site = Path(folder, "site")
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    outside = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    used = subprocess.check_output(
        [sys.executable, "-c", "import partlift; print(partlift.__file__)"], **outside
    )
    if not Path(used.strip()).is_relative_to(site):
        sys.exit(f"{used.strip()} was imported, and not the wheel's copy.")
    detect = [sys.executable, "-m", "partlift", "detect", "car", ROOT / "docs/images/demo.jpg"]
    if not json.loads(subprocess.check_output([*detect, "--min-score", "0.05"], **outside)):
        sys.exit("The wheel's bundled model found none of the vehicles in the demo's picture.")
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB, and it works.")
