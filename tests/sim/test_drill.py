"""The drill, on real servers. benchmarks/drills.py tries many more cases."""

import json
import os
import signal
import socket
import sys
from contextlib import closing, suppress

import psutil
import pytest
from drills import TRAFFIC, mixture
from helpers import outage, read_lines, scenario, shared
from processes import HANG_S, LOGWITNESS, press_ctrl_c, started, wait_until
from servers import installed, running
from traces import write

import logwitness
from logwitness.sim.engines.drill import real_store, redis_server
from logwitness.sim.engines.drill.sandbox import Sandbox

BRISK = {"episodes": 100, "interarrival": "20ms", "agents": {"work": "0s", "fields": 1}}
"""Two seconds of traffic, in which each episode writes 3 records at one moment."""
CRASH = {"kind": "crash", "at": "1.01s", "lasts": "0.2s"}


def on(backend, *faults, flush_every=None, **more):
    return shared(*faults, stores={"db": {"backend": backend, "flush_every": flush_every}}, **more)


def assert_as_predicted(results):
    for outcome in results.outcomes:
        row = results.first_row(outcome)
        assert outcome.holds, outcome.topology
        assert outcome.down_times, outcome.topology
        assert outcome.overlap >= 0.9, outcome.topology
        assert row.lost.value == pytest.approx(outcome.predicted.lost.value, abs=0.02), outcome.topology
        assert row.unjudgeable.value == pytest.approx(outcome.predicted.unjudgeable.value, abs=0.02), outcome.topology


def descendants():
    return set(psutil.Process().children(recursive=True))


def status_of(process):
    """It may end at any moment, also between two questions."""
    with suppress(psutil.NoSuchProcess):
        if process.is_running():
            return process.status()
    return psutil.STATUS_DEAD


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["redis", "postgres"])
def test_a_killed_server_loses_what_the_model_says(backend, tmp_path):
    installed(backend)
    periods, before = {"durable": None, "never": "never", "seldom": "1h", "often": "0.5s"}, descendants()
    topologies = {name: on(backend, CRASH, flush_every=every) for name, every in periods.items()}
    results = logwitness.drill(scenario(topologies=topologies, **BRISK), out=tmp_path)
    assert (results.method, descendants() - before) == ("drill", set())
    assert_as_predicted(results)

    kept_from_before = {}
    for outcome in results.outcomes:
        cell, [down] = tmp_path / "cells" / outcome.cells[0], outcome.down_times
        assert down.start == 1.01 < down.end - 0.2
        times = {line["time"] for line in read_lines(cell / "stores/db.jsonl")}
        kept_from_before[outcome.topology] = sum(time < 1.01 for time in times)
        assert {time for time in times if 1.01 < time < down.end} == set()
        assert logwitness.audit_cell(cell).summary().unjudgeable == 100 - len(times)
        assert [loss.cause for loss in outcome.losses] == ["crash"]
    assert 51 - 25 <= kept_from_before.pop("often") < 51
    assert kept_from_before == {"durable": 51, "never": 0, "seldom": 0}


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["redis", "postgres"])
def test_every_other_fault_is_acted_out(backend):
    installed(backend)
    timing, later = {"at": "0.51s", "lasts": "0.3s"}, CRASH | {"at": "1.91s"}
    hop = {
        "hops": {"hop": {"to": "db", "timeout": "0.1s", "retry": {"first": "0.05s", "attempts": 2}}},
        "routes": "hop",
    }
    topologies = {
        "wipe": on(backend, {"kind": "wipe", **timing}),
        "stop": on(backend, outage(**timing), flush_every="never"),
        "restart": on(backend, {"kind": "restart", **timing}, flush_every="never"),
        "stop and crash": on(backend, outage(**timing), later, flush_every="1h"),
        "hang": on(backend, outage(answer="hang", **timing)),
        "hang behind a hop": on(backend, outage(answer="hang", **timing)) | hop,
        "freeze": on(backend, outage(answer="freeze", **timing), flush_every="0.2s"),
        "crash loop": on(backend, {"kind": "crash", "at": "0.51s", "every": "0.1s"}, flush_every="0.2s"),
        "crash in a freeze": on(backend, outage(answer="freeze", at="0.5s", lasts="1s"), CRASH, flush_every="0.4s"),
    }
    results = logwitness.drill(scenario(topologies=topologies, **BRISK))
    assert_as_predicted(results)
    lost = {row.topology: row.lost.value for row in results.results}
    assert results.outcome("hang").as_written.lost.value == 0.15
    assert [loss.cause for loss in results.outcome("crash in a freeze").losses] == ["crash"]
    assert (lost["hang"], lost["freeze"]) == (0.15, 0)
    for name, lost_before in {"wipe": 0.26, "stop": 0, "restart": 0.26}.items():
        [down] = results.outcome(name).down_times
        assert lost[name] == pytest.approx(lost_before + (min(down.end, 2) - 0.51) / 2, abs=0.011), name


@pytest.mark.slow
def test_faults_that_overlap_are_predicted_record_for_record():
    installed("redis")
    topologies = {f"mixture {seed}": mixture(seed) for seed in range(8)}
    for topology in topologies.values():
        topology["stores"] = {name: store | {"backend": "redis"} for name, store in topology["stores"].items()}
    assert_as_predicted(logwitness.drill(TRAFFIC | {"episodes": 40, "topologies": topologies}))


@pytest.mark.slow
def test_a_backlog_that_a_thaw_lets_go_meets_what_another_server_does_at_that_moment(monkeypatch):
    installed("redis")
    monkeypatch.setattr(real_store, "POLL_S", 5)  # So that it takes a write to notice that a server is back.
    of_b = {
        "comes back": [{"kind": "crash", "at": "0.1s", "lasts": "0.6s"}, CRASH | {"at": "1.91s"}],
        "is killed": [CRASH | {"at": "1.5s"}],
    }
    topology = {
        "stores": {"a": {"backend": "redis"}, "b": {"backend": "redis", "flush_every": "never"}},
        "hops": {"hop": {"to": {"balance": ["a", "b"], "detect": "0s"}, "senders": 1, "retry": {"attempts": 1}}},
        "routes": "hop",
    }
    frozen = outage(answer="freeze", stores="a", at="0.5s", lasts="1s")
    topologies = {
        name: topology | {"faults": [frozen, *(fault | {"stores": "b"} for fault in faults)]}
        for name, faults in of_b.items()
    }
    results = logwitness.drill(scenario(topologies=topologies, **BRISK))
    assert {outcome.topology: outcome.overlap for outcome in results.outcomes} == dict.fromkeys(of_b, 1)


def test_a_wrong_flush_every_visibly_misses_and_the_folder_can_be_reported_and_exported(cli, tmp_path):
    installed("redis")
    path = write(tmp_path / "s.yaml", scenario(on("redis", CRASH, flush_every="never"), **BRISK))
    ran = cli("drill", path, "--assume-flush-every", "0s", "--out", "run", "--require", "unjudgeable<10%")
    assert (ran.status, "will take about" in ran.err) == (1, True)
    assert ran.prose.startswith("The prediction MISSES in t")
    assert max(map(len, ran.out.splitlines())) <= 80
    [outcome] = json.loads((tmp_path / "run/results.json").read_text())["outcomes"]
    assert (outcome["overlap"] < 0.5, outcome["holds"]) == (True, False)
    assert outcome["predicted"]["lost"]["value"] == pytest.approx(outcome["losses"][0]["records"] / 300 - 0.51)
    assert cli("export", "run").status == 0
    assert "logwitness drill scenario.yaml" in (tmp_path / "run/dataset/README.md").read_text()
    assert cli("run", path, "--out", "run", "--json").json["results"][0]["lost"]["value"] == 0.61


@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_nothing_is_left_after_an_interrupt_or_a_kill(how, tmp_path):
    installed("postgres")
    installed("redis")
    frozen = outage(answer="freeze", at="0s", lasts="1h")
    topologies = {backend: on(backend, frozen, flush_every="1s") for backend in ("redis", "postgres")}
    path = write(tmp_path / "s.yaml", scenario(topologies=topologies, episodes=600))
    with started([*LOGWITNESS, "drill", path], tmp_path) as drill:

        def both_are_frozen():
            return sum(status_of(each) == psutil.STATUS_STOPPED for each in psutil.Process(drill.pid).children()) == 2

        wait_until(both_are_frozen)
        processes = psutil.Process(drill.pid).children(recursive=True)
        folder = next(each for each in processes if "janitor" in str(each.cmdline())).cmdline()[-1]
        if how == "Ctrl-C":
            press_ctrl_c(drill)
        else:
            drill.send_signal(signal.SIGKILL)
        _, errors = drill.communicate(timeout=HANG_S)

    def nothing_is_left():
        alive = [each for each in processes if status_of(each) not in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)]
        return not alive and not (tmp_path / folder).exists()

    if how == "Ctrl-C":
        assert (drill.returncode, errors.splitlines()[-1], nothing_is_left()) == (130, "Interrupted.", True)
    wait_until(nothing_is_left)


@pytest.mark.slow
def test_an_interrupt_lets_initdb_finish_so_that_it_frees_its_shared_memory(tmp_path):
    installed("postgres")
    with started([*LOGWITNESS, "drill", write(tmp_path / "s.yaml", scenario(on("postgres")))], tmp_path) as drill:
        mapped = set()

        def initdb_has_shared_memory():
            for each in psutil.Process(drill.pid).children(recursive=True):
                with suppress(psutil.Error):
                    mapped.update(part.path for part in each.memory_maps() if part.path.startswith("/dev/shm/"))
            return mapped

        wait_until(initdb_has_shared_memory)
        press_ctrl_c(drill)
        drill.communicate(timeout=HANG_S)
    assert drill.returncode == 130
    wait_until(lambda: not any(map(os.path.exists, mapped)))


@pytest.mark.slow
def test_postgres_comes_back_after_a_kill_that_came_before_it_had_written_its_lock_file():
    with running("postgres") as server:
        server.backend.append(b"{}\n")
        (server.data / "postmaster.pid").write_text("")
        server.kill()
        server.disconnect()
        server.wait_until_ready()
        assert server.count() == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets a server bind a port that is being held for it.")
def test_a_server_s_port_is_not_free_while_it_is_not_listening():
    with Sandbox() as sandbox, closing(installed("redis").new_server(sandbox, "db", 0.0)) as server:
        server.start()
        server.kill()
        with socket.socket() as other, pytest.raises(OSError, match="in use"):
            other.bind(("127.0.0.1", server.port))


def test_a_server_that_does_not_start_ends_the_others(monkeypatch):
    installed("redis")
    before, command = descendants(), redis_server._RedisServer._command
    monkeypatch.setattr(
        redis_server._RedisServer, "_command", lambda self: command(self) if self.is_durable else ["false"]
    )
    topologies = {"sound": on("redis"), "broken": on("redis", flush_every="never")}
    with pytest.raises(logwitness.OutsideError, match="the server of db: it did not start"):
        logwitness.drill(scenario(topologies=topologies, episodes=600))
    assert descendants() <= before


def test_a_server_that_is_not_installed_gives_status_3_and_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    ran = cli("drill", write(tmp_path / "s.yaml", scenario(on("redis"))))
    assert (ran.status, "apt install redis-server" in ran.err) == (3, True)


@pytest.mark.parametrize(
    ("written", "key"),
    [
        (scenario(shared(stores={"db": {"backend": "redis", "url": "redis://127.0.0.1:1"}})), "stores.db.url"),
        (scenario(shared(stores={"db": {"backend": "postgres", "url_env": "A"}})), "stores.db.url_env"),
        (scenario(shared()), "stores.db.backend"),
        (scenario(on("redis", {"kind": "torn_write", "per_write": 0.1})), "faults[0].kind"),
        (scenario(on("redis", {"kind": "disk_full", "at": "1s", "lasts": "1s"})), "faults[0].kind"),
        (scenario(on("redis", outage(per_episode=0.1))), "faults[0].per_episode"),
        (scenario(on("redis", outage(at="1s", lasts="1s", answer="reject"))), "faults[0].answer"),
        (scenario(on("redis", outage(at="1s", lasts="1s", retry_after="1s"))), "faults[0].retry_after"),
        (scenario(on("redis", CRASH | {"agents": "planner"})), "faults[0].agents"),
        (scenario(on("redis", CRASH | {"domains": "d"}, domains={"d": ["db", "planner"]})), "faults[0].domains"),
        (scenario(on("redis"), agents={"cover_up": {"erases": 1}}), "cover_up.erases"),
        ({"topologies": {"t": on("redis")}, "horizon": "1d"}, "horizon"),
        (scenario(on("redis"), episodes=5000), "episodes"),
        (scenario(on("redis"), episodes=5_000_000, interarrival="0s"), "episodes"),
    ],
)
def test_what_cannot_be_acted_out_is_refused_by_its_key(written, key, cli, tmp_path):
    ran = cli("drill", write(tmp_path / "s.yaml", written))
    assert (ran.status, f"{key}: " in ran.err) == (2, True), ran.err
