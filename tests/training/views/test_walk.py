import numpy as np
import pytest

import partlift
from partlift import features
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.options import TrainOptions
from partlift.parts.grids import Grids
from partlift.progress import silent
from partlift.training.sources import loose_photos
from partlift.training.views import folders, walk
from partlift.training.views.study import Study
from tests import turntable

UNEVEN = np.cumsum([0] + [7] * 12 + [18] * 9 + [10] * 10)


def looked_at(folder, name):
    [album] = folders.read(folder)
    return Study([album], [], Grids(features.load(name)), TrainOptions(), silent).walkaround(album)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return looked_at(turntable.write(tmp_path_factory.mktemp("box") / "walkaround", UNEVEN).parent, "hog")


def test_the_object_is_found_without_a_label(frames):
    shown = np.argwhere(np.ptp(turntable.photo(0).astype(int) - turntable.photo(0)[0, 0], axis=2) > 0)[
        :, ::-1
    ]
    assert boxes.iou(frames[0].box, boxes.around(shown)) > 0.6


def test_a_background_that_is_cut_short_is_left_out(tmp_path, caplog):
    [album] = folders.read(turntable.write(tmp_path / "box", [0, 90]))
    cut = turntable.write(tmp_path / "rooms", [0, 90], pattern=1) / "0.png"
    cut.write_bytes(cut.read_bytes()[:2000])
    study = Study([album], loose_photos(cut.parent), Grids(features.load("hog")), TrainOptions(), silent)
    assert [photo.path.name for photo in study.backgrounds()] == ["1.png"]
    assert "0.png" in caplog.text


def test_an_uneven_clockwise_walk_is_measured(frames):
    angles = walk.estimate(frames[::-1], "box").angles_deg
    assert turntable.apart(np.linspace(0, 360, len(UNEVEN), endpoint=False), UNEVEN).mean() > 15
    assert turntable.apart(angles[:, 0], UNEVEN[::-1] - UNEVEN[-1]).mean() < 7


def test_a_walk_that_does_not_close_says_how_to_film(frames):
    with pytest.raises(InputError, match=r"does not close.*one whole turn"):
        walk.estimate(frames[:19], "box")


def test_a_walk_of_too_few_frames_or_none_says_how_to_film(tmp_path):
    turntable.write(tmp_path / "box/other", [0])
    with pytest.raises(InputError, match=r"no walk-around.*one whole turn"):
        partlift.train(tmp_path, method="morphing")
    turntable.write(tmp_path / "box/walkaround", range(0, 360, 60))
    with pytest.raises(InputError, match=r"too few frames.*one whole turn"):
        partlift.train(tmp_path, method="morphing")


def test_a_camera_that_never_moves_is_refused(frames):
    with pytest.raises(InputError, match="the same view"):
        walk.estimate(frames[:1] * 12, "box")


def test_real_rings_above_the_first_are_placed_and_a_shuffled_walk_is_refused(shared, tmp_path):
    (tmp_path / "walkaround").mkdir()
    for photo in sorted((shared / "data/views/eth80/train/horse/walkaround").iterdir())[:20]:
        (tmp_path / "walkaround" / photo.name).write_bytes(photo.read_bytes())
    frames = looked_at(tmp_path, "dinov2")
    azimuths, elevations = walk.estimate(frames, "horse").angles_deg.T
    assert turntable.apart(azimuths, [*22.5 * np.arange(16), 0, 90, 180, 270]).max() < 10
    assert 12 < elevations[16:].mean() - elevations[:16].mean() < 30
    with pytest.raises(InputError, match="out of order"):
        walk.estimate([frames[index] for index in np.random.default_rng(0).permutation(16)], "horse")
