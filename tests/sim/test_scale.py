"""Clusters, kills and full disks."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster
from helpers import behind, files_of, outage, scenario, separate
from traces import write

import logwitness

DOWN = outage(mtbf="60s", mttr="20s")
SWEEP = scenario(
    topologies={"direct": separate(DOWN), "queued": behind({"preset": "otel-python-spans"}, DOWN)},
    episodes=1500,
    seeds=list(range(8)),
)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    logwitness.run(SWEEP, out=folder)
    return files_of(folder / "cells")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def some_cell_in(folder):
    return any((folder / "cells").glob("*"))


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(tmp_path, undisturbed):
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_port": 0,
    }
    with LocalCluster(**options, local_directory=tmp_path / "workers") as cluster, Client(cluster) as client:
        victim, pid = next(iter(client.run(os.getpid).items()))
        busy = []

        def kill_a_worker():
            wait_until(lambda: some_cell_in(tmp_path / "run"))
            busy.extend(client.processing()[victim])
            os.kill(pid, signal.SIGKILL)

        killer = threading.Thread(target=kill_a_worker)
        killer.start()
        logwitness.run(SWEEP, out=tmp_path / "run", scheduler=cluster.scheduler_address)
        killer.join()
    assert busy, "the worker was killed in the middle of a job"
    assert files_of(tmp_path / "run/cells") == undisturbed


def command(tmp_path):
    return [
        sys.executable,
        "-m",
        "logwitness",
        "run",
        write(tmp_path / "s.yaml", SWEEP),
        "--out",
        tmp_path / "run",
        "--workers",
        "2",
    ]


@pytest.mark.parametrize(("kill", "how", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)])
def test_after_an_interrupt_or_a_kill_finished_cells_are_whole_and_the_run_resumes(
    tmp_path, undisturbed, kill, how, status
):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command(tmp_path), stderr=subprocess.PIPE, start_new_session=True, preexec_fn=as_in_a_terminal
    ) as run:
        wait_until(lambda: some_cell_in(tmp_path / "run"))
        kill(run.pid, how)
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == status
    assert not (tmp_path / "run/results.json").exists()
    finished = {cell: cell.stat().st_mtime_ns for cell in (tmp_path / "run/cells").iterdir()}
    assert files_of(tmp_path / "run/cells").items() < undisturbed.items()

    subprocess.run(command(tmp_path), check=True, capture_output=True)
    assert files_of(tmp_path / "run/cells") == undisturbed
    assert {cell: cell.stat().st_mtime_ns for cell in finished} == finished


def test_a_write_that_fails_is_told_plainly_and_leaves_no_half_cell(tmp_path, undisturbed):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    failed = subprocess.run(command(tmp_path), capture_output=True, text=True, preexec_fn=small_disk)
    assert (failed.returncode, "free space" in failed.stderr, "Traceback" in failed.stderr) == (2, True, False)
    assert files_of(tmp_path / "run/cells").items() < undisturbed.items()


def test_a_run_that_would_fill_the_disk_says_so_first_and_can_keep_results_only(tmp_path, monkeypatch, undisturbed):
    needed = sum(map(len, undisturbed.values()))
    before = logwitness.run(scenario(), out=tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, needed))
    with pytest.raises(logwitness.InputError, match=r"needs about (.|\n)*--no-stores"):
        logwitness.run(SWEEP, out=tmp_path)
    assert (tmp_path / "results.json").read_text() == before.to_json()
    logwitness.run(SWEEP, out=tmp_path, keep_stores=False)
    assert sum(map(len, files_of(tmp_path / "cells").values())) < needed / 50


def test_a_scheduler_s_address_that_makes_no_sense(cli):
    ran = cli("run", "starter", "--scheduler", "nonsense://127.0.0.1:1")
    assert (ran.status, "Give the address" in ran.err) == (2, True)
