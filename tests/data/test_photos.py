import io
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from partlift.data import photos
from partlift.data.dataset import Label, Photo
from partlift.data.orientation import Orientation
from partlift.errors import InputError
from partlift.geometry.camera import Camera
from tests.data.samples import photo

BLOCKS = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((16, 16, 1))).astype(np.uint8)


def with_exif(path, tags=(), orientation=1, size=(300, 200)):
    exif = Image.Exif()
    exif[274] = orientation
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in dict(tags).items()})
    Image.fromarray(BLOCKS).resize(size).save(path, exif=exif, lossless=True)
    return path


@pytest.mark.parametrize("suffix", ["JPG", "png", "webp", "tif", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_is_upright_as_a_path_and_as_an_image(tmp_path, suffix, orientation):
    path = with_exif(tmp_path / f"фото 1.{suffix}", orientation=orientation, size=(48, 32))
    with Image.open(path) as one, Image.open(path) as other:
        expected = np.array(ImageOps.exif_transpose(one))
        assert np.array_equal(photos.load(other).pixels, expected)
        assert np.array_equal(photos.load(other).pixels, expected)
    assert np.array_equal(photos.load(path).pixels, expected)
    assert photos.header(Photo(0, "", path, 0, 0)).size == expected.shape[1::-1]
    assert expected.shape[0] == (48 if orientation > 4 else 32)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_labels_and_cameras_turn_with_the_pixels(orientation):
    turn, stored = Orientation.from_exif(orientation), np.zeros((20, 30, 3), np.uint8)
    stored[4, 7] = 255
    camera = Camera(40, 50, 14, 11, (0.1, 0, 0.02, -0.03, 0))
    label = Label(1, "a", np.array([7.0, 4, 1, 1]), np.array([[7.5, 4.5]]), np.array([2]))
    upright = turn.photo(Photo(1, "a", Path("a"), 30, 20, (label,), camera))
    y, x = np.argwhere(turn.pixels(stored)[..., 0])[0]
    assert upright.labels[0].points_px.tolist() == [[x + 0.5, y + 0.5]]
    assert upright.labels[0].box.tolist() == [x, y, 1, 1]
    off_axis = [
        np.linalg.norm(p.camera.rays(p.labels[0].points_px))
        for p in (upright, replace(upright, camera=camera, labels=(label,)))
    ]
    assert off_axis[0] == pytest.approx(off_axis[1])


def test_a_turned_heic_is_upright():
    pixels = photos.load(
        Path(__file__).with_name("turned.heic")
    ).pixels  # Stored red on the left, blue right.
    assert pixels.shape == (64, 32, 3)
    assert (pixels[5, 16].argmax(), pixels[-5, 16].argmax()) == (0, 2)


@pytest.mark.parametrize(
    ("image", "suffix", "colour"),
    [
        (Image.new("L", (8, 8), 90), "png", (90, 90, 90)),
        (Image.new("1", (8, 8), 1), "png", (255, 255, 255)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "jpg", (255, 0, 0)),
        (Image.new("RGBA", (8, 8), (10, 20, 30, 255)), "png", (10, 20, 30)),
        (Image.new("RGBA", (8, 8), (10, 20, 30, 0)), "png", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "png", (127, 127, 127)),
        (Image.new("RGB", (8, 8), (0, 255, 0)).convert("P"), "gif", (0, 255, 0)),
        (Image.new("I;16", (8, 8), 100 * 257), "png", (100, 100, 100)),
        (Image.new("I;16B", (8, 8), 100 * 257), "tif", (100, 100, 100)),
        (Image.new("I;16", (8, 8), 2048), "tif", (128, 128, 128)),
        (Image.new("F", (8, 8), 0.2), "tif", (51, 51, 51)),
    ],
)
def test_every_kind_of_pixel_becomes_rgb(tmp_path, image, suffix, colour):
    image.save(tmp_path / f"a.{suffix}")
    pixels = photos.load(tmp_path / f"a.{suffix}").pixels
    assert (pixels.dtype, pixels.shape) == (np.uint8, (8, 8, 3))
    assert np.allclose(pixels, colour, atol=1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_colour_keeps_its_brightness(tmp_path, suffix, bits):
    levels = np.rint(BLOCKS[..., ::-1] / 255 * (2**bits - 1)).astype(np.uint16)
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(cv2.imencode(path.suffix, levels)[1].tobytes())
    assert np.array_equal(photos.load(path).pixels, BLOCKS)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError):
        photos.load(path)


def test_arrays():
    for array in (BLOCKS, BLOCKS / 255, BLOCKS.astype(int), BLOCKS.astype(np.uint16) * 257):
        assert np.array_equal(photos.load(array).pixels, BLOCKS)
    assert photos.load(BLOCKS[..., ::-1]).pixels.flags.c_contiguous
    for wrong in (BLOCKS.transpose(2, 0, 1), BLOCKS[None], BLOCKS[:0], None):
        with pytest.raises(InputError):
            photos.load(wrong)


def test_the_camera_comes_from_exif_unless_the_photo_has_its_own(tmp_path):
    path = with_exif(tmp_path / "a.jpg", {"FocalLengthIn35mmFilm": 36}, orientation=6)
    camera = photos.load(path).camera
    assert (camera.fx, camera.cx, camera.cy) == pytest.approx((300, 100, 150))
    own = Camera(1, 2, 3, 4)
    assert photos.load(Photo(1, "a", path, 200, 300, camera=own)).camera == own


def test_a_focal_length_in_millimetres_follows_a_resize_but_not_a_crop(tmp_path):
    tags = {"FocalLength": 50.0, "FocalPlaneXResolution": 2000.0, "FocalPlaneResolutionUnit": 3}
    tags |= {"ExifImageWidth": 6000, "ExifImageHeight": 4000}
    assert photos.load(with_exif(tmp_path / "a.jpg", tags)).camera.fx == pytest.approx(500)
    assert photos.load(with_exif(tmp_path / "b.jpg", tags, size=(200, 200))).camera is None


def test_a_missing_or_resized_photo_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.jpg does not exist"):
        photos.load(tmp_path / "a.jpg")
    with pytest.raises(InputError, match=r"a\.jpg is 100 x 50 .* 200 x 100"):
        photos.load(Photo(1, "a", photo(tmp_path / "a.jpg"), 200, 100))


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_photo_is_refused_from_its_header(tmp_path, side):
    content = bytearray(photo(tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match="limit of 120 megapixels"):
        photos.load(tmp_path / "a.png")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@given(share=st.floats(0, 0.9))
def test_a_photo_cut_short_is_our_error(kind, share):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)).save(file, kind)
    content = file.getvalue()[: 1 + int(share * file.tell())]
    with pytest.raises(InputError, match="cut"):
        photos.load(Photo(1, "cut", Path("cut"), 0, 0, embedded=content))


def test_a_turned_tiff_of_deep_colour_is_turned_once(tmp_path):
    tags = {256: 48, 257: 32, 258: 16, 259: 1, 262: 2, 273: 0, 274: 6, 277: 3, 278: 32, 279: BLOCKS.size * 2}
    tags[273] = 14 + 12 * len(tags)  # The pixels follow the one directory.
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)
    (tmp_path / "a.tif").write_bytes(head + np.rint(BLOCKS / 255 * 4095).astype("<u2").tobytes())
    assert np.array_equal(photos.load(tmp_path / "a.tif").pixels, np.rot90(BLOCKS, -1))
