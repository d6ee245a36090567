"""What an operator would look at: the trail of each loss, each hop's gauges, and how complete each store is."""

import json

import pytest
from helpers import behind, outage, outcome, scenario, separate, shared
from traces import write

import logwitness

PERSISTENT = {"first": "1s", "growth": 1}
DOWN = outage(at="50s", lasts="60s")


def chain(when_full, *faults, **sdk):
    collector = {"queue": {"records": 90, "when_full": when_full}, "retry": PERSISTENT, "to": "db"}
    return shared(*faults, hops={"sdk": {"to": "col", **sdk}, "col": collector}, routes="sdk")


@pytest.mark.parametrize(
    ("topology", "trail"),
    [
        (shared(DOWN), ["outage at db"]),
        (chain("drop_newest", DOWN), ["queue_full at col", "outage at db"]),
        (
            chain("refuse", DOWN, retry={"attempts": 2}, senders=9),
            ["gave_up at sdk", "queue_full at col", "outage at db"],
        ),
        (chain("block", DOWN, queue={"records": 9}), ["queue_full at sdk", "queue_full at col", "outage at db"]),
        (chain("drop_newest", DOWN | {"answer": "hang"}), ["queue_full at col", "outage at db"]),
        (chain("drop_newest", DOWN | {"kind": "slow", "delay": "1m"}), ["queue_full at col", "slow at db"]),
        (behind({"queue": {"records": 9}, "latency": "1s"}), ["queue_full at hop"]),
    ],
)
def test_a_loss_names_what_lay_behind_it(topology, trail):
    loss = outcome(topology).losses[0]
    assert [f"{each.cause} at {each.place}" for each in [loss, *loss.trails[0].behind]] == trail
    assert loss.because == trail[min(1, len(trail) - 1)]


@pytest.mark.parametrize("answer", ["refuse", "hang"])
@pytest.mark.parametrize(("at", "because"), [("70s", "outage at db"), ("190.1s", "crash at hop")])
def test_a_backlog_names_what_left_it_until_it_is_worked_off(answer, at, because):
    hop = {"throughput": {"records": 15}, "retry": {"first": "1s", "growth": 1}}
    faults = outage(at="10s", lasts="40s", answer=answer), {"kind": "crash", "hops": "hop", "at": at}
    [loss] = outcome(behind(hop, *faults)).losses
    assert (loss.cause, loss.because) == ("crash", because)


def test_a_backlog_is_put_down_to_what_added_most_to_it():
    hop = {"throughput": {"records": 10}, "retry": {"first": "1s", "growth": 1}}
    blip = {"kind": "partition", "between": ["hop", "db"], "at": "100s", "lasts": "1s"}
    faults = outage(at="10s", lasts="40s"), {"kind": "crash", "hops": "hop", "at": "150s"}
    topology = behind(hop, *faults)
    [loss] = outcome(topology | {"faults": [*topology["faults"], blip]}).losses
    assert loss.because == "outage at db"


@pytest.mark.parametrize("at", ["5s", "100s"], ids=["before it is full", "when it is full"])
def test_a_hop_that_is_too_slow_does_not_blame_a_blip(at):
    hop = {"queue": {"records": 100}, "throughput": {"records": 6}, "retry": {"first": "1s", "growth": 1}}
    [loss] = outcome(behind(hop, outage(at=at, lasts="1s"))).losses
    assert loss.because == "queue_full at hop"


def test_one_place_and_cause_is_one_loss_whatever_lay_behind_it():
    faults = [outage(at="20s", lasts="30s"), {"kind": "disk_full", "at": "100s", "lasts": "60s"}]
    [loss] = outcome(behind({"retry": {"attempts": 2}, "senders": 9}, *faults), seeds=[1, 2]).losses
    assert (loss.records, loss.because) == (2 * 88 * 9, "disk_full at db")
    assert [(trail.behind[0].cause, trail.records) for trail in loss.trails] == [("disk_full", 1062), ("outage", 522)]


def test_the_gauges_of_a_hop_that_rides_an_outage_out():
    [hop] = outcome(behind({"retry": PERSISTENT}, DOWN), seeds=[1, 2]).hops
    assert (hop.hop, hop.refused, hop.retried, hop.oldest_s) == ("hop", 0, 2 * 60 * 3, 60)
    assert hop.peak_records == max(hop.depth) == pytest.approx(540, abs=9)
    depth_at = {time_s: hop.depth[int(time_s / hop.step_s)] for time_s in (40, 80, 120)}
    assert depth_at == pytest.approx({40: 0, 80: 270, 120: 0}, abs=30)


def test_refusals_count_a_full_queue_and_a_fault():
    result = outcome(chain("refuse", DOWN, outage(hops="col", at="150s", lasts="10s")))
    assert (result.hops[1].refused, result.hops[1].peak_records) == (sum(loss.records for loss in result.losses), 90)


@pytest.mark.parametrize("agents", [{}, {"trajectory": True}], ids=repr)
def test_a_store_is_measured_by_the_records_that_are_meant_for_it(agents):
    stores = outcome(separate(DOWN | {"stores": "e"}), agents=agents).stores
    assert {each.store: each.complete.value for each in stores} == pytest.approx({"p": 1, "e": 0.7, "v": 1}, abs=0.02)
    assert stores[0].complete.value == 1 > stores[0].complete.low


@pytest.mark.slow
def test_it_is_all_in_the_json_the_terminal_and_the_report(cli, tmp_path):
    path = write(tmp_path / "s.yaml", scenario(chain("drop_newest", DOWN)))
    shown = cli("run", path, "--workers", 1, "--out", "run", "--report", "--details").prose
    assert "queue full at col (because of outage at db)" in shown
    assert "t col 90 60s 0 180" in shown.replace(" 1m ", " 60s ")
    [written] = json.loads((tmp_path / "run/results.json").read_text())["outcomes"]
    assert {"hop", "peak_records", "refused", "retried", "oldest_s"} < set(written["hops"][0])
    assert written["losses"][0]["because"] == "outage at db"
    assert "How complete each store is" in logwitness.report("run").read_text(encoding="utf-8")
    assert ">col</text>" in (tmp_path / "run/charts/depth-1-t.svg").read_text(encoding="utf-8")
