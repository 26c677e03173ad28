import io

from partlift.cli import main


def test_any_name_is_printed_where_the_system_has_another_encoding(monkeypatch):
    monkeypatch.setattr("partlift.info", lambda *_, **__: "車")
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["info", "car"]) == 0
    stdout.flush()
    assert stdout.buffer.getvalue().decode().strip() == "車"
