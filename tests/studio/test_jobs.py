import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from partlift.studio.jobs import Job


def test_a_task_s_refusal_reaches_the_page_as_a_message(project):
    job = Job("train", project.folder.root)
    while job.running:
        time.sleep(0.05)
    assert job.state == "failed"
    assert "has no annotation" in job.error


@pytest.mark.skipif(not hasattr(os, "getpriority"), reason="needs POSIX priorities")
def test_training_yields_the_processor_and_ends_when_the_server_does(tmp_path, truck_labels):
    root = shutil.copytree(truck_labels.source.parent, tmp_path / "trucks")
    shutil.copy(root / "labels.json", root / "studio-labels.json")
    command = [sys.executable, "-m", "partlift.studio.worker", "train", root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        print(json.dumps({"features": "hog"}), file=worker.stdin, flush=True)
        assert "error" not in json.loads(worker.stdout.readline())
        own = os.getpriority(os.PRIO_PROCESS, 0)
        assert os.getpriority(os.PRIO_PROCESS, worker.pid) == min(own + 10, 19)
        worker.stdin.close()
        assert worker.wait(timeout=30) == 1
    assert not (root / "studio-model.partlift").exists()
