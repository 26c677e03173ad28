"""Running an ONNX graph on the device that the user chose."""

import os

from partlift.errors import InputError
from partlift.options import RuntimeOptions

# Its official builds report their use to Microsoft, from the moment that they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

onnxruntime.disable_telemetry_events()  # For a program that imported it first, and for older Windows builds.

PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    # Pictures come in many sizes, and the default search times every algorithm anew for each.
    "cuda": ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"}),
}


def require_device(runtime: RuntimeOptions) -> None:
    """Raise unless this build of ONNX Runtime has the device's provider."""
    if PROVIDERS[runtime.device][0] not in onnxruntime.get_available_providers():
        raise InputError(
            "--device cuda needs the GPU build of ONNX Runtime. Leave the option out, or run: "
            'pip uninstall onnxruntime, then pip install "onnxruntime-gpu[cuda,cudnn]"'
        )


def session(graph: bytes, runtime: RuntimeOptions) -> onnxruntime.InferenceSession:
    """Left alone, ONNX Runtime moves to the CPU when a GPU does not start. Here that is an error."""
    require_device(runtime)
    settings, provider = onnxruntime.SessionOptions(), PROVIDERS[runtime.device]
    settings.intra_op_num_threads = runtime.cores
    # Spinning workers would take the cores from the work between two runs. They do spin within a run, so
    # two pictures at once take longer than one after the other.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    if provider == PROVIDERS["cpu"]:
        return onnxruntime.InferenceSession(graph, settings, providers=[provider])
    onnxruntime.preload_dlls()  # Finds the CUDA libraries that pip installed.
    remedy = (
        "Check that nvidia-smi lists a GPU and that CUDA and cuDNN are installed, or leave the option out."
    )
    try:
        opened = onnxruntime.InferenceSession(graph, settings, providers=[provider], enable_fallback=False)
    except Exception as error:  # Its error types share no narrower base.
        raise InputError(f"--device cuda did not start ({error}). {remedy}") from error
    if provider[0] not in opened.get_providers():
        raise InputError(f"--device cuda did not start. {remedy}")
    return opened
