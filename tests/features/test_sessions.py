import numpy as np
import onnxruntime.datasets
import pytest

from partlift import features
from partlift.cli import main
from partlift.errors import InputError
from partlift.features import sessions
from partlift.options import RuntimeOptions
from partlift.render import scenes

pytestmark = pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="needs a machine without CUDA"
)
CUDA = RuntimeOptions(device="cuda")


def test_without_the_gpu_build_the_error_names_the_package(tmp_path, capsys):
    photo = scenes.write(scenes.stills(1), tmp_path).photos[0].path
    assert main(["detect", "car", str(photo), "--device", "cuda"]) == 2
    assert "onnxruntime-gpu" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_does_not_start_is_an_error_and_not_a_slow_run(monkeypatch):
    monkeypatch.setattr(sessions, "require_device", lambda _: None)
    with pytest.raises(InputError, match="did not start"):
        sessions.session(onnxruntime.datasets.get_example("sigmoid.onnx"), CUDA)


def test_the_float_graph_serves_a_model_that_was_trained_on_int8(monkeypatch):
    monkeypatch.setitem(sessions.PROVIDERS, "cuda", sessions.PROVIDERS["cpu"])
    whole, rounded = features.load("dinov2", CUDA), features.load("dinov2")
    pixels = next(scenes.stills(1, size=(112, 112))).pixels
    assert whole.identity == rounded.identity
    assert 0.98 < np.median((whole(pixels) * rounded(pixels)).mean(axis=-1)) < 0.9999
