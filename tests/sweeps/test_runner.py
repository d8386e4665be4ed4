import json
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from distributed import Client

from booklib.data import fingerprints
from booklib.experiments import registry
from booklib.paths import BOOK_ROOT, find_result
from booklib.sweeps import runner, store
from booklib.sweeps.tasks import Task
from paperlib.system import devices
from paperlib.system.files import results_dir

HERE = Path(__file__).parent


def calls(folder):
    return list(map(int, (folder / "calls").read_text().split()))


def local_weights(sweep):
    return [sweep.compute(None, seed)[0]["weight"] for seed in range(6)]


@pytest.mark.slow
def test_after_kill_9_nothing_is_lost_or_counted_twice(sweep, tmp_path, command):
    (tmp_path / "die-3").touch()
    assert subprocess.run([sys.executable, HERE / "sweeps.py"]).returncode == -signal.SIGKILL
    assert store.load("sweep").seed.tolist() == [0, 1, 2]
    assert "3 of 6 tasks to do, about 3 min" in command("run", "sweep", "--dry-run")
    assert "6 of 6 tasks done" in command("run", "sweep")
    assert calls(tmp_path) == [0, 1, 2, 3, 3, 4, 5]
    assert store.load("sweep").weight.tolist() == pytest.approx(local_weights(sweep))


def test_a_failure_is_recorded_and_tried_again(sweep, tmp_path, command, refusal):
    (tmp_path / "fail-2").touch()
    assert "seed=2: ArithmeticError: as ordered" in refusal("run", "sweep")
    assert (
        json.loads(runner.record_path(sweep, sweep.select()[2]).read_text())["status"] == "failed"
    )
    assert 2 not in store.load("sweep").seed.tolist()
    (tmp_path / "fail-2").unlink()
    command("run", "sweep")
    assert store.load("sweep").seed.tolist() == list(range(6)) and calls(tmp_path)[6:] == [2]


def test_a_partial_rerun_keeps_the_other_rows(sweep, empty_cache, command):
    command("run", "sweep")
    before = store.load("sweep")
    shutil.rmtree(empty_cache / "runs")
    command("run", "sweep", "--where", "seed=1,4")
    assert store.load("sweep").equals(before) and len(store.provenance("sweep")) == 6


def test_paper_scale_recomputes_without_storing(sweep, empty_cache, tmp_path, command):
    command("run", "sweep", "--where", "seed=0,1")
    shutil.rmtree(empty_cache / "runs")
    written = find_result("sweep.csv").stat().st_mtime_ns
    assert registry.results("sweep", "paper").weight.tolist() == pytest.approx(
        store.load("sweep").weight.tolist()
    )
    assert (
        calls(tmp_path) == [0, 1, 0, 1] and find_result("sweep.csv").stat().st_mtime_ns == written
    )


def test_the_key_follows_protocol_settings_and_data(sweep, empty_cache):
    def key(pixel=0, seed=0, protocol="five steps"):
        x, y = np.full((2, 1, 1), pixel, np.uint8), np.arange(2)
        np.savez(empty_cache / "svhn.npz", x_train=x, y_train=y, x_test=x, y_test=y)
        fingerprints._fingerprint.cache_clear()
        return replace(sweep, protocol=protocol).key(Task({"seed": seed}, 1, data=("svhn",)))

    assert len({key(), key(), key(pixel=1), key(seed=1), key(protocol="six steps")}) == 4


def test_missing_data_is_reported_and_nothing_is_stored(empty_cache, command):
    assert "needs mnist" in command("run", "table1", "--dry-run")
    assert not results_dir().exists()


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_record_starts_afresh(share, sweep, tmp_path, command):
    command("run", "sweep")
    path = runner.record_path(sweep, sweep.select()[4])
    path.write_text(path.read_text()[: int(share * path.stat().st_size)])
    assert "6 of 6 tasks done" in command("run", "sweep")
    assert calls(tmp_path)[6:] == [4]


def test_a_record_of_a_later_format_is_refused(sweep, command, refusal):
    command("run", "sweep")
    path = runner.record_path(sweep, sweep.select()[0])
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    assert "format 2" in refusal("run", "sweep")


def test_provenance_names_the_cpu_where_only_the_cpu_works(empty_cache, monkeypatch):
    monkeypatch.setattr(devices, "_fault", lambda gpu: "")
    toy = registry.EXPERIMENTS["toy_smoothness"]
    task = Task({"dimension": 1, "n": 10, "steps": 10, "seed": 0}, 1)
    assert devices.pick_device() == torch.device("cuda")
    assert "CPU" in runner.execute(toy, task, "cuda")["origin"]["hardware"]


@pytest.mark.parametrize("name", ["table1", "table_k3", "law"])
def test_the_precision_and_the_cnn_are_part_of_a_tasks_name(name):
    experiment = registry.EXPERIMENTS[name]
    for plain, mixed in zip(
        experiment.select(True), experiment.select(True, precision="bfloat16"), strict=True
    ):
        conv = plain.settings.get("variant") == "conv"
        assert ("cnn_epochs" in plain.settings) == conv
        if conv or name != "table1":
            assert plain.settings["precision"] == "float32" and plain.name != mixed.name


def documented_commands(port):
    page = (BOOK_ROOT / "notebooks" / "rerunning.py").read_text("utf-8")
    lines = re.findall(r"^# ((?:dask|paperlib) .*SCHEDULER.*)", page, re.MULTILINE)
    here = (line.replace("SCHEDULER", "127.0.0.1").replace("8786", str(port)) for line in lines)
    return [shlex.split(line, comments=True) for line in here]


def kill_tree(process):
    for member in (*psutil.Process(process.pid).children(recursive=True), process):
        member.kill()


@pytest.mark.slow
def test_the_documented_cluster_survives_a_dead_worker(sweep, tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    scheduler, worker, run = documented_commands(port)
    (tmp_path / "die-3").touch()
    with ExitStack() as stack:
        for _, *arguments in (scheduler, worker):
            dask = [sys.executable, "-m", "dask", *arguments]
            stack.callback(kill_tree, stack.enter_context(subprocess.Popen(dask, cwd=HERE)))
        with Client(run[-1], timeout=120) as client:
            client.wait_for_workers(1, timeout=120)
            limits = [w["memory_limit"] for w in client.scheduler_info()["workers"].values()]
        # COIL-100 takes up to 4 GB, and Dask pauses a worker at 80% of its limit.
        assert min(limits) >= min(4e9 / 0.8, psutil.virtual_memory().total)
        command(*("sweep" if word == "all" else word for word in run[1:]))
    assert calls(tmp_path).count(3) == 2
    assert store.load("sweep").weight.tolist() == pytest.approx(local_weights(sweep))
