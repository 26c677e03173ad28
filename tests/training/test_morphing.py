"""`--method morphing` from folders to results, on rendered boxes."""

import shutil

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.errors import InputError
from partlift.geometry import boxes
from tests import turntable

AZIMUTHS = (20, 65, 140, 205, 250, 320)


def clutter(seed):
    specks = np.random.default_rng(seed).integers(0, 255, (20, 20, 3), np.uint8)
    return np.array(Image.fromarray(specks).resize((300, 300), Image.Resampling.BICUBIC))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes")
    turntable.write(folder / "crate/walkaround", range(0, 360, 15))
    turntable.write(folder / "crate/second", np.random.default_rng(0).uniform(0, 360, 12), instance=1)
    return folder


@pytest.fixture(scope="module")
def file(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "crate.partlift"
    for seed in range(4):
        Image.fromarray(clutter(seed)).save(path.parent / f"{seed}.png")
    partlift.train(data, path, method="morphing", features="hog", background=path.parent)
    return path


@pytest.fixture(scope="module")
def model(file):
    return partlift.load(file)


def test_a_new_instance_gets_its_azimuth_and_parts(model):
    for azimuth in AZIMUTHS:
        [found] = model.detect(turntable.photo(azimuth, instance=7))
        assert turntable.apart(found.viewpoint.azimuth, azimuth) < 15
        assert len({part.id for part in found.parts}) == len(found.parts) > 5
        assert all(boxes.contains(found.bbox, part.polygon.mean(axis=0)) for part in found.parts)


def test_objects_are_found_at_any_place_and_size_with_their_relative_distance(model):
    scene = np.tile(turntable.photo(0)[:1, :1], (448, 448, 1))
    scene[:224, :224], scene[224:, 224:] = turntable.photo(50), turntable.photo(200, zoom=0.7)
    near, far = sorted(model.detect(scene), key=lambda found: found.bbox[0])
    assert np.abs(boxes.centre(np.array([near.bbox, far.bbox])) - [[112], [336]]).max() < 15
    assert turntable.apart([near.viewpoint.azimuth, far.viewpoint.azimuth], [50, 200]).max() < 15
    assert [near.distance, far.distance] == pytest.approx([2, 2 / 0.7], rel=0.2)


def test_a_given_box_gets_one_result_and_an_empty_photo_none(model):
    [found] = model.detect(turntable.photo(120), boxes=[[35, 60, 155, 105]])
    assert turntable.apart(found.viewpoint.azimuth, 120) < 15
    assert model.detect(np.full((200, 300, 3), 100, np.uint8)) == []
    assert model.detect(np.zeros((3, 2, 3), np.uint8)) == []


def test_backgrounds_make_most_of_what_stands_out_in_clutter_unlikely(model):
    scores = [found.score for seed in (8, 9) for found in model.detect(clutter(seed), min_score=0.0)]
    assert len(scores) >= 6
    assert np.median(scores) < 0.1


def test_an_update_learns_only_new_photos_and_new_categories(data, file, model, tmp_path):
    with pytest.raises(InputError, match="learned all these photos"):
        partlift.train(data, update=file)
    more = shutil.copytree(data, tmp_path / "more")
    turntable.write(more / "crate/third", AZIMUTHS, instance=2)
    Image.fromarray(turntable.photo(33, instance=3)).save(more / "crate/lone.png")
    turntable.write(more / "parcel/walkaround", range(0, 360, 15), pattern=3)
    updated = partlift.train(more, update=file)
    before, after = (each.stored.heads[0].knowledge.seen for each in (model, updated))
    assert (before.photos.sum(), after.photos.sum()) == pytest.approx((36, 42))
    assert before.pooled.sum() == 0 < after.pooled.sum()
    for name, pattern in (("crate", 0), ("parcel", 3)):
        [found] = updated.detect(turntable.photo(100, pattern=pattern, instance=7))
        assert (found.category, turntable.apart(found.viewpoint.azimuth, 100) < 22.5) == (name, True)


def test_an_update_refuses_other_methods_and_unknown_categories(data, file, tmp_path):
    with pytest.raises(InputError, match="needs one trained with --method morphing"):
        partlift.train(data, update=partlift.api.load.model_file("car"))
    turntable.write(tmp_path / "crates/one", [0])
    with pytest.raises(InputError, match=r'no "crates"\. It has: crate'):
        partlift.train(tmp_path, update=file)


@pytest.mark.parametrize("azimuth", [55, 230])
def test_a_new_view_is_nearer_to_the_real_one_than_the_photo_is(model, azimuth):
    photo, real = turntable.photo(35), turntable.photo(azimuth).astype(int)
    made = partlift.synthesize(model, photo, azimuth=azimuth)
    unlike = 1 - np.corrcoef([real.ravel(), made.ravel(), photo.ravel()])[0]
    assert unlike[1] < 0.8 * unlike[2]


def test_evaluate_reads_a_table_of_azimuths_or_a_folder(model, tmp_path):
    turntable.write(tmp_path / "test/crate", AZIMUTHS[:4], instance=7)
    rows = "".join(
        f"crate/{number}.png;crate;{77 - azimuth}\n" for number, azimuth in enumerate(AZIMUTHS[:4])
    )
    (tmp_path / "test.csv").write_text("File;Category;Azimuth\n" + rows, encoding="utf-8-sig")
    figures = partlift.evaluate(model, tmp_path / "test.csv").figures
    assert (figures["category"], figures["eight_views"], figures["azimuth_mean"] < 8) == (100, 100, True)
    assert partlift.evaluate(model, tmp_path / "test").overall == {"photos": 4, "category": 100}


def test_evaluate_says_what_it_leaves_out_and_refuses_what_it_would_misread(model, tmp_path, caplog):
    turntable.write(tmp_path / "crate", [20])
    assert partlift.evaluate(model, tmp_path / "crate").overall["photos"] == 1
    table, start = tmp_path / "test.csv", "My photos\n\nfile,category,azimuth\ncrate/0.png,crate,\n"
    table.write_text(start + "crate/0.png,Crate,5\n")
    assert partlift.evaluate(model, table).overall["photos"] == 1
    assert '"Crate"' in caplog.text
    with pytest.raises(InputError, match="--min-side needs labels with boxes"):
        partlift.evaluate(model, table, min_side=10)
    for azimuth, message in (("10,5", "line 5 has 4 values"), ("inf", 'line 5: "inf" is not a number')):
        table.write_text(f"{start}crate/0.png,crate,{azimuth}\n")
        with pytest.raises(InputError, match=message):
            partlift.evaluate(model, table)


def test_info_draws_the_sphere_and_the_parts_and_mesh_is_refused(model, tmp_path):
    assert "24 key views on one ring" in partlift.info(model, draw=tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "crate-parts.png",
        "crate-sphere.png",
    ]
    with pytest.raises(InputError, match="--mesh needs a model with landmarks"):
        partlift.detect(model, tmp_path / "out", mesh=tmp_path / "meshes")
