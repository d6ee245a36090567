import pytest
from helpers import behind, everyone, losses, outage, outcome, read_lines, run_cell, scenario, shared

import logwitness

PERSISTENT = {"first": "1s", "growth": 1}
DOWN = outage(at="50s", lasts="60s")
PER_SECOND = 9


def lost_times(cell):
    """The second at which each lost field was written."""
    return [row["episode"] + 2 * (row["id"] % 12 // 4 + 1) for row in read_lines(cell / "truth/ledger.jsonl")]


@pytest.mark.parametrize("start_s", [50, 51.5, 53, 54.5])
def test_the_default_sdk_rides_out_three_seconds_and_not_sixty(start_s):
    def lost_s(preset, lasts):
        topology = behind({"preset": preset, "batch": {"starts_with_run": True}}, outage(at=f"{start_s}s", lasts=lasts))
        return sum(losses(topology, seeds=[int(start_s * 2)]).values()) / PER_SECOND

    assert lost_s("otel-python-spans", "3s") == 0
    assert lost_s("otel-python-spans", "60s") == pytest.approx(60, abs=13)  # To within one cycle of delay and retries.
    assert lost_s("vector", "60s") == 0


@pytest.mark.parametrize(
    ("policy", "first", "last"), [("drop_oldest", 51, 99), ("drop_newest", 60, 109), ("refuse", 60, 109)]
)
def test_a_full_queue_loses_the_end_it_is_told_to(tmp_path, policy, first, last):
    hop = {"queue": {"records": 90, "when_full": policy}, "retry": PERSISTENT}
    times = lost_times(run_cell(tmp_path, behind(hop, DOWN)))
    assert [min(times), max(times)] == pytest.approx([first, last], abs=1)


@pytest.mark.parametrize("limit", [{"records": 90}, {"bytes": "90KB"}, {"batches": 30}])
def test_a_queue_is_measured_in_records_bytes_or_batches(limit):
    lost = losses(behind({"queue": limit, "retry": PERSISTENT}, DOWN))
    assert lost == {("hop", "queue_full"): pytest.approx(60 * PER_SECOND - 90, abs=6)}


def test_blocking_costs_time_and_no_records():
    result = outcome(behind({"queue": {"records": 90, "when_full": "block"}, "retry": PERSISTENT}, DOWN))
    assert (result.losses, result.written) == ([], 1800)
    assert result.agents_waited_s == pytest.approx(50 * 50 / 2 + 4 * 50, rel=0.15)


@pytest.mark.parametrize("limit", [{"records": 99}, {"records": 100}, {"bytes": "100KB"}, {"records": 2}])
def test_a_hop_that_does_not_batch_gets_over_being_full_whether_or_not_whole_writes_fill_it(limit):
    hop = {"latency": "250ms", "queue": limit | {"when_full": "block"}, "retry": PERSISTENT}
    result = outcome(behind(hop, DOWN), episodes=1000)
    assert (result.losses, result.backlogs, result.unfinished) == ([], [], 0)


def test_a_writer_blocked_too_long_gives_up():
    hop = {"queue": {"records": 90, "when_full": "block", "block_for": "10s"}, "retry": PERSISTENT}
    assert list(losses(behind(hop, DOWN))) == [("hop", "queue_full")]


def test_a_blocked_run_still_ends():
    hop = {"queue": {"records": 9, "when_full": "block"}, "retry": PERSISTENT}
    results = logwitness.run(scenario(behind(hop, outage(at="50s", lasts="1y")), drain="1m"))
    assert results.outcome().unfinished > 140
    assert {loss.cause for loss in results.outcome().losses} == {"undelivered"}
    assert any(warning.startswith("Of 200 episodes") and "drain" in warning for warning in results.warnings)


@pytest.mark.parametrize(
    ("retry", "survives_s"),
    [
        ({"attempts": 4, "first": "1s", "growth": 2}, 7),
        ({"attempts": 6, "first": "1s", "growth": "fibonacci"}, 12),
        ({"deadline": "20s", "first": "2s", "growth": 3, "cap": "5s"}, 17),
    ],
)
def test_a_batch_survives_as_long_as_its_retries_last(retry, survives_s):
    def lost(lasts_s):
        return losses(behind({"retry": retry, "senders": "unlimited"}, outage(at="50s", lasts=f"{lasts_s}s")))

    assert lost(survives_s - 0.5) == {}
    assert lost(survives_s + 0.5) == {("hop", "gave_up"): PER_SECOND}


@pytest.mark.parametrize("slow", [{"latency": "1s"}, {"throughput": {"records": 3}}, {"throughput": {"bytes": "3KB"}}])
def test_senders_bound_what_gets_through(slow):
    def stored(senders):
        return 1800 - sum(losses(behind({**slow, "senders": senders}), drain="7s").values())

    assert [stored(1), stored(2), stored(4)] == pytest.approx([612, 1218, 1800], abs=12)


def test_a_late_acknowledgement_lets_the_writer_retry():
    def lost(ack):
        hops = {"sdk": {"to": "hop", "retry": PERSISTENT}, "hop": {"to": "db", "ack": ack}}
        return losses(shared(DOWN, hops=hops, routes=everyone("sdk")))

    assert lost("queued") == {("db", "outage"): 60 * PER_SECOND}
    assert lost("delivered") == {}


@pytest.mark.parametrize(
    ("storage", "kind", "lost"), [("memory", "crash", True), ("disk", "crash", False), ("disk", "wipe", True)]
)
def test_a_queue_on_disk_outlives_a_crash_but_not_a_wipe(storage, kind, lost):
    hop = {"queue": {"storage": storage}, "retry": PERSISTENT}
    result = outcome(behind(hop, DOWN, {"kind": kind, "hops": "hop", "at": "79.5s"}))
    assert result.faults[1].fired == 1
    assert [(loss.cause, loss.records) for loss in result.losses] == [(kind, 30 * PER_SECOND)] * lost


def test_each_replica_has_its_own_hop_and_takes_it_down_with_it(tmp_path):
    crash = {"kind": "crash", "domains": "host", "at": "90.5s"}
    topology = behind({"per": "replica", "batch": {"delay": "100s"}}, crash, domains={"host": ["executor/1"]})
    ledger = read_lines(run_cell(tmp_path, topology, agents={"replicas": 2}) / "truth/ledger.jsonl")
    assert {(row["place"], row["cause"]) for row in ledger} == {("hop/executor/1", "crash")}
    assert len(ledger) == pytest.approx(87 * 3 / 2, rel=0.3)


def test_a_shared_hop_can_feed_one_for_each_role():
    hops = {"front": {"to": "back", "batch": {"delay": "5s"}}, "back": {"to": "db", "per": "role"}}
    fault = outage(hops="back/verifier", at=0, lasts="1d")
    assert losses(shared(fault, hops=hops, routes=everyone("front"))) == {("back", "outage"): 600}


def test_a_setting_beside_a_preset_wins_and_the_rest_stays():
    hop = {"preset": "otel-python-spans", "retry": {"deadline": "5m", "attempts": "unlimited"}}
    assert losses(behind(hop, DOWN)) == {}
    assert list(losses(behind(hop | {"queue": {"records": 100}}, DOWN))) == [("hop", "queue_full")]
