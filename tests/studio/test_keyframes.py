import cv2
import numpy as np

from partlift.data.video import Frame
from partlift.studio import keyframes


def view(seed):
    small = np.random.default_rng(seed).integers(0, 255, (12, 16, 3), np.uint8)
    return cv2.resize(small, (64, 48), interpolation=cv2.INTER_NEAREST)


def frames(pictures):
    return (Frame(index, index / 25, pixels) for index, pixels in enumerate(pictures))


def test_a_long_pause_gives_one_frame_and_each_brief_view_another():
    seeds = [0] * 1500 + [seed for seed in range(1, 9) for _ in range(30)]
    chosen = keyframes.varied(frames(map(view, seeds)))
    assert [seeds[each.index] for each in chosen] == list(range(9))


def test_sharp_frames_are_preferred_and_the_count_is_limited():
    pictures = [view(at // 3) if at % 3 == 1 else cv2.blur(view(at // 3), (5, 5)) for at in range(300)]
    chosen = keyframes.varied(frames(pictures))
    assert len(chosen) == keyframes.MOST_FRAMES
    assert {each.index % 3 for each in chosen} == {1}
