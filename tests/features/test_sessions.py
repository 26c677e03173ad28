import os
import subprocess
import sys

import numpy as np
import pytest

from partlift import features
from partlift.cli import main
from partlift.errors import InputError
from partlift.features import sessions
from partlift.options import RuntimeOptions
from partlift.render import scenes

pytestmark = pytest.mark.skipif(
    "CUDAExecutionProvider" in sessions.onnxruntime.get_available_providers(),
    reason="needs a machine without CUDA",
)
CUDA = RuntimeOptions(device="cuda")


def test_without_the_gpu_build_the_error_names_the_package(tmp_path, capsys):
    photo = scenes.write(scenes.stills(1), tmp_path).photos[0].path
    assert main(["detect", "car", str(photo), "--device", "cuda"]) == 2
    assert "onnxruntime-gpu" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_does_not_start_is_an_error_and_not_a_slow_run(monkeypatch):
    from onnxruntime.datasets import get_example

    monkeypatch.setattr(sessions, "require_device", lambda _: None)
    with pytest.raises(InputError, match="did not start"):
        sessions.session(get_example("sigmoid.onnx"), CUDA)


def test_the_float_graph_serves_a_model_that_was_trained_on_int8(monkeypatch):
    monkeypatch.setitem(sessions.PROVIDERS, "cuda", sessions.PROVIDERS["cpu"])
    whole, rounded = features.load("dinov2", CUDA), features.load("dinov2")
    pixels = next(scenes.stills(1, size=(112, 112))).pixels
    assert whole.identity == rounded.identity
    assert 0.98 < np.median((whole(pixels) * rounded(pixels)).mean(axis=-1)) < 0.9999


def test_telemetry_is_off_before_onnx_runtime_is_imported(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os\nprint(os.getenv('ORT_DISABLE_TELEMETRY'))\nexit()")
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", "import partlift.features.sessions"]
    assert subprocess.check_output(command, cwd=tmp_path, env=clean).strip() == b"1"
