"""Scenarios that multiply the work get an answer, progress or a refusal."""

import json
import subprocess

import pytest
from helpers import behind, everyone, outage, scenario
from processes import HANG_S, LOGWITNESS
from traces import LOOK_FIRST, chat, write

import logwitness


def ladder(route=list, **hop):
    """Thirty hops, each of which writes to the next two."""
    names = [*(f"h{n}" for n in range(30)), "a", "b"]
    return {
        "stores": ["a", "b"],
        "hops": {names[n]: {"to": route(names[n + 1 : n + 3]), **hop} for n in range(30)},
        "routes": everyone("h0"),
        "faults": [outage(stores=["a", "b"], hops=names[:30], mtbf="1h", mttr="1m")],
    }


def command(*arguments):
    return subprocess.run([*LOGWITNESS, *arguments], capture_output=True, text=True, timeout=HANG_S)


@pytest.mark.slow
def test_check_answers_for_a_ladder_of_hops_on_every_replica(tmp_path):
    written = scenario(ladder(per="replica"), agents={"replicas": 20, "receipts": True})
    found = json.loads(command("check", write(tmp_path / "s.yaml", written), "--json").stdout)
    shares = {tuple(point["parts"]): point["share"] for point in found["topologies"][0]["weak_points"]}
    assert shares["a", "b"] == pytest.approx((1 / 61) ** 2, rel=0.01)
    assert any("2,178,309 copies" in warning for warning in found["warnings"])


@pytest.mark.slow
@pytest.mark.parametrize("length", ["episodes=200", "horizon=30d"])
def test_a_run_refuses_mirrors_that_multiply_each_record_past_the_limit(tmp_path, length):
    ran = command("run", write(tmp_path / "s.yaml", scenario(ladder())), "--set", length)
    assert (ran.returncode, "topologies.t: a run cannot follow 2,178,309 copies" in ran.stderr) == (2, True)


def test_a_ladder_of_failovers_makes_one_copy_and_runs():
    assert logwitness.run(scenario(ladder(lambda members: {"failover": members}))).row().episodes == 200


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["run", "run with blocking", "replay"])
def test_retries_through_a_long_outage_report_progress_by_the_clock(tmp_path, engine):
    hop = {"retry": {"first": "100ms", "cap": "100ms"}}
    if "blocking" in engine:
        hop["queue"] = {"records": 10_000, "when_full": "block"}
    written, heard = scenario(behind(hop, outage(at="0s", lasts="2h")), drain="3h"), []

    def listen(done, total):
        heard.append(done / total)

    if engine == "replay":
        traces = write(tmp_path / "t.jsonl", *(chat("look", id=n) for n in range(200)))
        results = logwitness.replay(traces, LOOK_FIRST, written, on_progress=listen)
        heard = [2 * share for share in heard]  # It plays them twice.
    else:
        results = logwitness.run(written, on_progress=listen)
    assert results.results[0].lost.value == 0
    for retries in (20_000, 40_000, 60_000):
        assert pytest.approx(retries * 0.1 / 11_000, abs=0.03) in heard[-10:]
