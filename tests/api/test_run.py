import json
import shutil
from dataclasses import replace

import pytest

import partlift
from partlift.cli import main
from partlift.data import video
from partlift.data.results import journal, to_record
from partlift.render import scenes


@pytest.fixture
def folder(trucks, tmp_path):
    """Three photos, of which the second is damaged."""
    (tmp_path / "in").mkdir()
    for name, photo in zip("ac", trucks[1].photos, strict=False):
        shutil.copy(photo.path, tmp_path / "in" / f"{name}.jpg")
    (tmp_path / "in" / "b.jpg").write_text("not a photo")
    return tmp_path / "in"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "found.jsonl"


@pytest.fixture
def detect(truck_file, output):
    return lambda *arguments: main(["detect", str(truck_file), "-o", str(output), *map(str, arguments)])


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_each_photo_has_a_line_with_its_status_and_results(detect, folder, output, truck_model):
    assert detect(folder) == 1
    first, second, _ = read(output)
    assert (first["status"], second["status"], second["results"]) == ("done", "failed", [])
    assert "b.jpg is damaged" in second["error"]
    assert first["results"] == [to_record(each) for each in partlift.detect(truck_model, folder / "a.jpg")]
    assert first["results"]


def test_a_run_that_was_cut_anywhere_resumes_to_the_same_file(detect, folder, output):
    detect(folder)
    whole = output.read_bytes()
    second = whole.index(b"\n") + 1
    for left in (b"", whole[:5], whole[: second - 1], whole[:second] + b"\0" * 9, whole[:-40], whole):
        output.write_bytes(left)
        assert detect(folder, "--resume") == 1
        assert output.read_bytes() == whole


def test_a_failure_that_was_deleted_in_an_editor_is_tried_again(detect, folder, output):
    detect(folder)
    first, _, third = output.read_text().splitlines()
    output.write_text(f"{first}\n\n{third}\n", encoding="utf-8-sig", newline="\r\n")
    shutil.copy(folder / "a.jpg", folder / "b.jpg")
    assert detect(folder, "--resume") == 0
    *kept, added = output.read_text("utf-8-sig").splitlines()
    assert kept == [first, "", third]
    assert json.loads(added)["file_name"].endswith("b.jpg")


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_video_that_was_cut_off_is_done_again_whole(detect, folder, output, tmp_path, as_folder):
    clip = list(scenes.clip(3, fps=10))
    scenes.write(clip, tmp_path)
    with video.writing(tmp_path / "clip.mp4") as writer:
        for index, scene in enumerate(clip):
            writer.write(scene.pixels, index / 10)
    inputs = folder / "a.jpg", *((tmp_path / "images", "--track") if as_folder else (tmp_path / "clip.mp4",))
    assert detect(*inputs) == 0
    whole = output.read_text()
    assert [(each["frame"], each["last_frame"]) for each in read(output)[1:]] == [
        (i, i == 2) for i in range(3)
    ]
    for kept in (3, 4):
        output.write_text("".join(whole.splitlines(keepends=True)[:kept]))
        assert detect(*inputs, "--resume") == 0
        assert output.read_text() == whole


def test_photos_that_came_since_are_added_with_ids_of_their_own(detect, folder, output, monkeypatch):
    detect(folder)
    shutil.copy(folder / "c.jpg", folder / "0.jpg")
    monkeypatch.chdir(folder.parent)
    detect(folder.name, "--resume")
    assert [(each["file_name"][-5:], each["image_id"]) for each in read(output)] == [
        (f"{name}.jpg", number) for number, name in enumerate("abc0", 1)
    ]


def test_a_file_is_never_spoiled_by_the_wrong_run(detect, folder, output, trucks, truck_model, capsys):
    detect(folder)
    before = output.read_bytes()[:-10]
    output.write_bytes(before)
    for arguments, remedy in [
        ((folder,), "--resume"),
        ((folder, "--resume", "--size", "height=2"), "other options"),
        ((trucks[1].photos[0].path, "--resume"), "none of these inputs"),
    ]:
        assert detect(*arguments) == 2
        assert remedy in capsys.readouterr().err
    other = partlift.Model(replace(truck_model.stored, held_out={}, tallies={}))
    with pytest.raises(partlift.InputError, match="another model"):
        partlift.detect(other, folder).save(output, resume=True)
    with journal.opened(output, read_run(before), resume=True):
        assert detect(folder, "--resume") == 2
    assert "another run" in capsys.readouterr().err
    assert output.read_bytes() == before


def read_run(text):
    return json.loads(text.splitlines()[0])["run"]


@pytest.mark.parametrize("text", ["my notes", '{"file_name":"a.jpg"\n{"file_name":'])
def test_a_file_of_other_lines_is_left_alone(detect, folder, output, text, capsys):
    output.write_text(text)
    assert detect(folder, "--resume") == 2
    assert "line 1 is damaged" in capsys.readouterr().err
    assert output.read_text() == text


def test_only_lines_can_be_resumed(truck_model, folder, tmp_path):
    with pytest.raises(partlift.InputError, match=r"FILE\.jsonl"):
        partlift.detect(truck_model, folder).save(tmp_path / "found.json", resume=True)


def test_photos_side_by_side_give_what_one_core_gives(truck_model, trucks):
    one, two = ([*map(to_record, partlift.detect(truck_model, trucks[1], threads=n))] for n in (1, 2))
    assert one == two != []
