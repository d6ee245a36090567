"""Clusters, kills and full disks."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from distributed import Client, LocalCluster
from helpers import behind, files_of, outage, scenario, separate
from processes import HANG_S, started, wait_until
from traces import write

import logwitness
from logwitness.sim.execution import cluster as on_dask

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


def some_cell_in(folder):
    return any((folder / "cells").glob("*"))


def local_cluster(folder, workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    return LocalCluster(n_workers=workers, local_directory=folder / "workers", **options)


@pytest.mark.slow
def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(tmp_path, undisturbed):
    with local_cluster(tmp_path, workers=2) as cluster, Client(cluster) as client:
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_write_that_fails_is_told_plainly_and_leaves_no_half_cell(tmp_path, undisturbed):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    failed = subprocess.run(command(tmp_path), capture_output=True, text=True, preexec_fn=small_disk)
    assert (failed.returncode, "free space" in failed.stderr, "Traceback" in failed.stderr) == (3, True, False)
    assert files_of(tmp_path / "run/cells").items() < undisturbed.items()


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_cluster_that_is_shut_down_in_mid_run_gives_a_message_and_status_3(tmp_path):
    with (
        local_cluster(tmp_path, workers=1) as cluster,
        started([*command(tmp_path), "--episodes", 20_000, "--scheduler", cluster.scheduler_address], tmp_path) as run,
    ):
        wait_until(lambda: cluster.scheduler.tasks)
        cluster.close()
        _, errors = run.communicate(timeout=HANG_S)
    assert (run.returncode, "Traceback" in errors) == (3, False)
    assert "the cluster did not do the work" in errors


@pytest.mark.slow
def test_a_cluster_that_loses_all_its_workers_is_not_waited_for_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "_QUIET_S", 0.1)
    monkeypatch.setattr(on_dask, "_WITHOUT_WORKERS_S", 0.5)
    with local_cluster(tmp_path, workers=1) as cluster:

        def take_the_workers_away():
            wait_until(lambda: cluster.scheduler.tasks)
            cluster.scale(0)

        taker = threading.Thread(target=take_the_workers_away)
        taker.start()
        with pytest.raises(logwitness.OutsideError, match="the cluster did not do the work"):
            logwitness.run(SWEEP, {"episodes": 20_000}, scheduler=cluster.scheduler_address)
        taker.join()
