import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from partlift import features
from partlift.errors import InputError
from partlift.features import dinov2, networks
from partlift.features.graph import Graph
from partlift.features.sessions import session
from partlift.features.weights import UnreachableWeightsError
from partlift.options import RuntimeOptions
from partlift.render import scenes

RELEASE = networks._BACKBONES["dinov2"].release


def plain_dinov2(weights, pixels):
    """The last layer's normalised tokens, as the paper has them, for a picture of the trained size."""

    def linear(x, name):
        return (
            x @ weights[f"{name}.weight"].reshape(len(weights[f"{name}.bias"]), -1).T
            + weights[f"{name}.bias"]
        )

    def norm(x, name=None):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"] if name else x

    image = ((pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).astype(np.float32)
    patches = image.reshape(37, 14, 37, 14, 3).transpose(0, 2, 4, 1, 3).reshape(37 * 37, -1)
    x = np.vstack(
        [weights["embeddings.cls_token"][0], linear(patches, "embeddings.patch_embeddings.projection")]
    )
    x += weights["embeddings.position_embeddings"][0]
    for at in (f"encoder.layer.{layer}" for layer in range(12)):
        q, k, v = (
            linear(norm(x, f"{at}.norm1"), f"{at}.attention.attention.{name}")
            .reshape(-1, 6, 64)
            .swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        mixed = (softmax(q @ k.swapaxes(1, 2) / 8, axis=-1) @ v).swapaxes(0, 1).reshape(len(x), -1)
        x += weights[f"{at}.layer_scale1.lambda1"] * linear(mixed, f"{at}.attention.output.dense")
        h = linear(norm(x, f"{at}.norm2"), f"{at}.mlp.fc1")
        x += weights[f"{at}.layer_scale2.lambda1"] * linear(h * (1 + erf(h / 2**0.5)) / 2, f"{at}.mlp.fc2")
    return norm(x)[1:]


def test_int8_dinov2_agrees_with_the_plain_network():
    pixels = next(scenes.stills(1, size=(518, 518))).pixels
    ours = features.load("dinov2")(pixels).reshape(37 * 37, -1)[:, -384:] @ dinov2._spreading_rotation(384).T
    plain = plain_dinov2(load_file(RELEASE.locate(None)), pixels)
    assert np.median((ours * plain).mean(axis=1)) > 0.98


@pytest.mark.parametrize("name", ["dinov2", "resnet18"])
def test_features_have_a_cell_for_each_patch_whatever_the_threads(name):
    one, two = (features.load(name, RuntimeOptions(threads=threads)) for threads in (1, 2))
    pixels = next(scenes.stills(1, size=(7 * one.cell_px, 5 * one.cell_px))).pixels
    assert one(pixels).shape[:2] == (5, 7)
    np.testing.assert_allclose(one(pixels), two(pixels), atol=1e-4)


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """No hub, and no cached graph."""
    folder = RELEASE.locate(None).parent

    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    monkeypatch.setattr(networks.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return folder


def test_without_a_network_the_error_names_the_remedy(offline):
    with pytest.raises(UnreachableWeightsError, match="--weights"):
        features.load("dinov2")


def test_a_folder_of_weights_needs_no_network_nor_a_writable_cache(offline, tmp_path):
    (tmp_path / "cache").write_text("a file, so that nothing can be made under it")
    assert features.load("dinov2", RuntimeOptions(weights=offline))(np.zeros((28, 28, 3), np.uint8)).size


def test_other_weights_are_refused(offline, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    with pytest.raises(InputError, match="does not hold the weights of facebook/dinov2-small"):
        features.load("dinov2", RuntimeOptions(weights=tmp_path))


def test_a_cache_that_cannot_be_written_is_named(monkeypatch):
    def read_only(*_, **__):
        raise PermissionError(13, "Permission denied", "the-cache")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", read_only)
    with pytest.raises(UnreachableWeightsError, match=r"the-cache.*HF_HOME"):
        RELEASE.locate(None)


def test_a_shape_in_32_bit_integers_makes_a_valid_graph():
    graph = Graph(int8=False)
    flat = graph.op("Reshape", graph.input("x", [2, 2]), np.array([-1], np.int32))
    opened = session(graph.serialized(flat), RuntimeOptions(threads=1))
    assert opened.run(None, {"x": np.eye(2, dtype=np.float32)})[0].tolist() == [1, 0, 0, 1]
