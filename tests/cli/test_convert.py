from partlift.cli import main
from partlift.data import formats
from tests.data.samples import coco, objects, photo, save


def test_convert_can_be_run_again(tmp_path, capsys):
    photo(tmp_path / "elsewhere" / "a.jpg")
    labels = save(tmp_path / "in" / "labels.json", coco())
    call = [
        "convert",
        str(labels),
        "-o",
        str(tmp_path / "out"),
        "--to",
        "yolo",
        "--photos",
        str(tmp_path / "elsewhere"),
    ]
    assert main(call) == main(call) == 0
    assert (tmp_path / "out/images/train/a.jpg").is_file()
    assert objects(formats.read(tmp_path / "out")) == objects(formats.read(labels))
    assert capsys.readouterr().out == ""


def test_unusable_input_is_one_message_and_no_output(tmp_path, capsys):
    assert (
        main(["convert", str(save(tmp_path / "a.json", "{")), "-o", str(tmp_path / "out"), "--to", "cvat"])
        == 2
    )
    assert capsys.readouterr().err.startswith(f"error: {tmp_path / 'a.json'}: cannot be read as JSON")
    assert not (tmp_path / "out").exists()
