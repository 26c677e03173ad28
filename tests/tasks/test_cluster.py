import ipaddress
import os
import shutil
import subprocess
import sys
import time

import psutil

import partlift
from partlift.cli import main


def test_a_local_cluster_that_loses_a_worker_writes_what_one_process_does(trucks, truck_file, tmp_path):
    for copy in range(5):
        shutil.copytree(trucks[1].photos[0].path.parent, tmp_path / "in" / str(copy))
    (tmp_path / "in" / "broken.jpg").write_text("not a photo")
    alone, shared = tmp_path / "alone.jsonl", tmp_path / "shared.jsonl"
    partlift.detect(truck_file, tmp_path / "in").save(alone)
    command = [sys.executable, "-m", "partlift", "detect", truck_file, tmp_path / "in", "-o", shared]
    # Ray keeps an access token in the home folder.
    with subprocess.Popen([*command, "--cluster", "local"], env=os.environ | {"HOME": str(tmp_path)}) as run:
        while run.poll() is None and not (shared.exists() and shared.stat().st_size):
            time.sleep(0.01)
        processes = psutil.Process(run.pid).children(recursive=True)
        names = {each: " ".join(each.cmdline()) for each in processes}
        sockets = [socket for each in processes for socket in each.net_connections()]
        next(each for each in processes if names[each].startswith("ray::_work")).kill()
        assert shared.stat().st_size < alone.stat().st_size
    assert run.returncode == 1
    assert shared.read_text() == alone.read_text()

    ends = [end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end]
    assert ends
    assert all(ipaddress.ip_address(end).is_loopback for end in ends)
    assert not any("dashboard.py" in name for name in names.values())


def test_without_ray_the_error_names_the_extra(trucks, truck_file, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["detect", str(truck_file), str(trucks[1].source), "--cluster", "local"]) == 2
    assert ".[cluster]" in capsys.readouterr().err
