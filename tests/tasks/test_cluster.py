import ipaddress
import itertools
import os
import shutil
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

import partlift
from partlift.cli import main
from partlift.tasks.connection import connected


def test_a_local_cluster_that_loses_a_worker_writes_what_one_process_does(
    trucks, truck_file, tmp_path, capfd
):
    for copy in range(4):
        shutil.copytree(trucks[1].photos[0].path.parent, tmp_path / "in" / str(copy))
    (tmp_path / "in" / "broken.jpg").write_text("not a photo")
    alone, shared = tmp_path / "alone.jsonl", tmp_path / "shared.jsonl"
    partlift.detect(truck_file, tmp_path / "in").save(alone)
    command = [sys.executable, "-m", "partlift", "detect", truck_file, tmp_path / "in", "-o", shared]
    command += ["--cluster", "local", "--threads", "2", "--draw", tmp_path / "drawn"]
    # Ray keeps an access token in the home folder.
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}) as run:
        while run.poll() is None and len(list(tmp_path.glob("drawn/*/*"))) < 8:
            time.sleep(0.02)
        processes = psutil.Process(run.pid).children(recursive=True)
        busy = (each for each in itertools.cycle(processes) if "ray::_work" in " ".join(each.cmdline()))
        (victim := next(busy)).suspend()
        names = [" ".join(each.cmdline()) for each in processes]
        sockets = [one for each in processes for one in each.net_connections()]
        victim.kill()
    assert run.returncode == 1
    assert not capfd.readouterr().out
    assert shared.read_text() == alone.read_text()

    ends = [end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end]
    assert ends
    assert all(ipaddress.ip_address(end).is_loopback for end in ends)
    assert not any("dashboard.py" in name for name in names)


def test_without_ray_the_error_names_the_extra(trucks, truck_file, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["detect", str(truck_file), str(trucks[1].source), "--cluster", "local"]) == 2
    assert 'pip install "ray' in capsys.readouterr().err


def test_an_address_that_does_not_answer_is_an_error_at_once(trucks, truck_file, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert main(["detect", str(truck_file), str(trucks[1].source), "--cluster", address]) == 2
    assert "ray start --head" in capsys.readouterr().err


def test_a_ray_that_may_not_stay_on_loopback_is_not_started(monkeypatch):
    other = SimpleNamespace(__version__="2.610.0", is_initialized=lambda: False)
    monkeypatch.setitem(sys.modules, "ray", other)
    with pytest.raises(partlift.InputError, match=r'2\.610\.0.*pip install "ray=='), connected("local", 1):
        pass
