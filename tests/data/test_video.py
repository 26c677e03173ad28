from fractions import Fraction

import numpy as np
import pytest

from partlift.data import video
from partlift.errors import InputError
from tests.data.samples import save

av = pytest.importorskip("av")


def picture(width=64, height=48, level=200):
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[: height // 2, : width // 2] = (level, 40, 90)
    return pixels


def encode(path, pictures, prepare=lambda stream: None, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 10)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        prepare(stream)
        for frame in [*(av.VideoFrame.from_ndarray(each, format="rgb24") for each in pictures), None]:
            container.mux(stream.encode(frame))
    return path


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "gif"])
def test_uneven_times_and_odd_sizes_survive(tmp_path, suffix):
    times, path = [0, 0.04, 0.3, 0.32, 1.0], tmp_path / f"a: b.{suffix}"
    with video.writing(path) as writer:
        for at, time in enumerate(times):
            writer.write(picture(65, 49, 50 * at), time)
    frames = list(video.frames(path))
    assert [(frame.index, round(frame.time, 3)) for frame in frames] == list(enumerate(times))
    assert np.allclose(
        [frame.pixels[8, 8] for frame in frames], [(50 * at, 40, 90) for at in range(5)], atol=10
    )
    assert video.is_animation(path) == (suffix == "gif")


@pytest.mark.parametrize("turns", range(4))
def test_rotation_metadata(tmp_path, turns):
    path = encode(tmp_path / "a.mp4", [picture()] * 3, lambda stream: stream.set_display_rotation(90 * turns))
    for frame in video.frames(path):
        assert np.abs(frame.pixels.astype(int) - np.rot90(picture(), turns)).mean() < 4


def test_frames_that_the_decoder_holds_back_keep_their_times(tmp_path):
    ticks = [0, 1, 2, 3, 7, 20]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx264", 10)
        stream.codec_context.width, stream.codec_context.height = 64, 48
        for tick in ticks:
            frame = av.VideoFrame.from_ndarray(picture(), format="rgb24")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    assert [10 * frame.time for frame in video.frames(tmp_path / "a.mkv")] == pytest.approx(ticks)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = encode(
        tmp_path / "a.mp4", [picture()] * 3, lambda stream: stream.metadata.update(handler_name="Kamera")
    )
    assert b"Kamera" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Kamera", "Caméra".encode("latin-1")))
    assert len(list(video.frames(path))) == 3


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert next(video.frames(encode(tmp_path / "a.mp4", [picture()], widen))).pixels.shape == (48, 96, 3)


def test_joined_clips_change_size_and_keep_time_rising(tmp_path):
    clips = [encode(tmp_path / f"{width}.ts", [picture(width)] * 5).read_bytes() for width in (64, 128)]
    (tmp_path / "both.ts").write_bytes(b"".join(clips))
    frames = list(video.frames(tmp_path / "both.ts"))
    assert [frame.pixels.shape[1] for frame in frames] == [64] * 5 + [128] * 5
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 10)
    with video.writing(tmp_path / "out.mp4") as writer:
        for frame in frames:
            writer.write(frame.pixels, frame.time)
    assert [frame.pixels.shape[1] for frame in video.frames(tmp_path / "out.mp4")] == [64] * 10


def test_a_damaged_tail_gives_the_frames_before_it(tmp_path, caplog):
    noise = list(np.random.default_rng(0).integers(0, 256, (30, 48, 64, 3), np.uint8))
    path = encode(tmp_path / "a.mp4", noise, movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert video.frame_count(path) == 30
    assert 5 < len(list(video.frames(path))) < 20
    assert "damaged" in caplog.text


@pytest.mark.parametrize("content", ["", "text", "ffconcat version 1.0\nfile real.mp4\n"])
def test_what_is_no_video_is_our_error(tmp_path, content):
    encode(tmp_path / "real.mp4", [picture()])
    with pytest.raises(InputError, match=r"a\.mp4"):
        list(video.frames(save(tmp_path / "a.mp4", content)))


def test_an_interrupted_video_leaves_the_old_one(tmp_path):
    old = save(tmp_path / "a.mp4", "old")
    with pytest.raises(KeyboardInterrupt), video.writing(old) as writer:
        writer.write(picture())
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
