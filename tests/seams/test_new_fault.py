"""A kind of fault is defined in one place, and every engine then either models it or refuses it by name."""

from dataclasses import replace

import pytest
from helpers import behind, everyone, files_of, outage, read_lines, run_cell, scenario, shared
from traces import write

import logwitness
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.faults.effect import Discard, Refuse
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DISCARDS, REFUSES, Erases, Harm
from logwitness.stores.faults.slow import Slow
from logwitness.stores.faults.timing import DRAWN, TIMED


class Lockout(Fault):
    timings = (*DRAWN, *TIMED)

    def effect(self, site):
        return Refuse(site)

    @property
    def harm(self):
        return REFUSES


class Shredder(Fault):
    """It says nothing about its harm."""

    role: str

    timings = (*DRAWN, *TIMED)

    def effect(self, site):
        return Discard(site, picks=lambda batch: [record.role == self.role for record in batch])


class Reformat(Fault):
    """It is `wipe`, written again."""

    def effect(self, site):
        return Refuse(site)

    @property
    def harm(self):
        return replace(REFUSES, erases=Erases.DISK, halts=True)


@pytest.fixture(autouse=True)
def _new_kinds(monkeypatch):
    for name, kind in {"lockout": Lockout, "shredder": Shredder, "reformat": Reformat}.items():
        monkeypatch.setitem(FAULT_KINDS, name, kind)


def rare(fault):
    written = scenario(shared(fault | {"availability": "99.9%", "mttr": "10m"}), horizon="30d", sample=2000)
    del written["episodes"]
    return written


@pytest.mark.slow
def test_one_that_states_its_harm_works_in_every_engine():
    written = scenario(shared({"kind": "lockout", "per_episode": 0.2}), episodes=2000)
    simulated = logwitness.run(written)
    assert simulated.row().unjudgeable.low < 0.2 < simulated.row().unjudgeable.high
    assert [(loss.place, loss.cause) for loss in simulated.outcome().losses] == [("db", "lockout")]
    assert logwitness.exact(written).row().unjudgeable.value == pytest.approx(0.2)
    assert logwitness.check(written).topologies[0].estimate == pytest.approx(0.2)
    assert logwitness.check(written).warnings == []

    sampled = logwitness.run(rare({"kind": "lockout"}))
    assert sampled.row().unjudgeable.value == pytest.approx(0.001, rel=0.1)
    assert sampled.outcome().horizon.contributions[0].kind == "lockout of db"


@pytest.mark.slow
def test_it_shows_in_gates_and_in_the_report(cli, tmp_path):
    path = write(tmp_path / "s.yaml", scenario(shared({"kind": "lockout", "mtbf": "8s", "mttr": "2s"}), episodes=1000))
    assert cli("run", path, "--workers", 1, "--require", "unjudgeable<50%").status == 0
    failed = cli("run", path, "--workers", 1, "--require", "unjudgeable<5%", "--out", "run", "--report")
    assert (failed.status, "FAILS" in failed.out, "lockout at db" in failed.prose) == (1, True, True)
    assert "lockout of db: on average up for 8s" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


def test_one_that_says_nothing_of_its_harm_is_simulated_and_otherwise_feared():
    fault = {"kind": "shredder", "role": "executor"}
    topology = {
        "stores": ["a", "b"],
        "routes": everyone({"failover": ["a", "b"]}),
        "faults": [fault | {"stores": "a", "per_episode": 1}],
    }
    row, checked = logwitness.run(scenario(topology)).row(), logwitness.check(scenario(topology))
    assert (row.unjudgeable.value, row.lost.value) == pytest.approx((1, 1 / 3))
    [found] = checked.topologies
    assert (found.estimate, found.range.low, found.range.high, found.weak_points[0].parts) == (None, 0, 1, ["a"])
    assert "nothing says how far the harm of shredder reaches" in checked.warnings[0]
    with pytest.raises(logwitness.InputError, match="`exact` cannot handle a fault of kind `shredder`"):
        logwitness.exact(scenario(topology))
    with pytest.raises(logwitness.InputError, match="`horizon` cannot be sampled with this `shredder`"):
        logwitness.run(rare(fault))


def test_it_picks_only_among_the_records_that_its_timing_hits():
    written = scenario(shared({"kind": "shredder", "role": "executor", "per_episode": 0.1}), episodes=2000)
    row = logwitness.run(written).row()
    assert row.unjudgeable.value == pytest.approx(0.1, abs=0.02)
    assert row.lost.value == pytest.approx(row.unjudgeable.value / 3)


def test_a_harm_cannot_be_stated_in_part():
    with pytest.raises(TypeError, match="'selective' and 'cumulative'"):
        Harm(refuses=True, discards=False, by_record=True, reach_s=0)


@pytest.mark.parametrize(
    ("harm", "timing", "low", "high"),
    [
        (replace(DISCARDS, reach_s=10), {"mtbf": "95s", "mttr": "5s"}, 0.0225, 0.262),
        (replace(DISCARDS, reach_s=10), {"at": "100s", "lasts": "20s"}, 0.12, 0.22),
        (DISCARDS, {}, 1, 1),
        (replace(DISCARDS, discards=False), {"per_episode": 0.5}, 0, 0),
    ],
    ids=["reaching, at random", "reaching, scripted", "always on", "harmless"],
)
def test_check_goes_by_the_harm_that_is_stated(monkeypatch, harm, timing, low, high):
    monkeypatch.setattr(Lockout, "harm", harm)
    monkeypatch.setattr(Lockout, "timings", (*Lockout.timings, "always"))
    checked = logwitness.check(scenario(shared({"kind": "lockout", **timing})))
    found = checked.topologies[0].range
    assert (found.low, found.high) == pytest.approx((low, high), rel=0.01)


def test_writes_that_are_delayed_are_never_merged(monkeypatch):
    class Late(Slow):
        @property
        def harm(self):
            return replace(super().harm, by_record=True)

    monkeypatch.setitem(FAULT_KINDS, "late", Late)
    late, slow = (
        logwitness.run(scenario(shared({"kind": kind, "delay": "60s"}), drain="40s")).row() for kind in ("late", "slow")
    )
    assert late.lost.value == slow.lost.value > 0.1


def test_its_own_keys_are_checked():
    with pytest.raises(logwitness.InputError, match="'role' is missing"):
        logwitness.check(scenario(shared({"kind": "shredder", "per_episode": 1})))
    with pytest.raises(logwitness.InputError, match="only `shredder` takes this key"):
        logwitness.check(scenario(shared(outage(per_episode=1, role="executor"))))


ON_DISK = {"queue": {"storage": "disk"}, "retry": {"cap": "1s"}}
WIPED = {
    "a store": lambda kind: shared({"kind": kind, "at": "90s", "lasts": "10s"}),
    "a queue on disk": lambda kind: behind(
        ON_DISK, outage(at="50s", lasts="60s"), {"kind": kind, "hops": "hop", "at": "90s"}
    ),
    "an agent": lambda kind: shared({"kind": kind, "agents": "executor", "at": "90s", "lasts": "10s"}),
}


@pytest.mark.parametrize("target", WIPED)
def test_wipe_under_another_name_loses_the_same_records(tmp_path, target):
    cells = {kind: run_cell(tmp_path / kind, WIPED[target](kind)) for kind in ("wipe", "reformat")}
    lost = {kind: read_lines(cell / "truth/ledger.jsonl") for kind, cell in cells.items()}
    assert {entry["cause"] for entry in lost["reformat"]} == {"reformat"}
    assert [entry | {"cause": "wipe"} for entry in lost["reformat"]] == lost["wipe"]
    assert files_of(cells["reformat"] / "stores") == files_of(cells["wipe"] / "stores")
    original, twin = (scenario(WIPED[target](kind)) for kind in cells)
    assert logwitness.run(twin).results == logwitness.run(original).results
    assert logwitness.check(twin).topologies == logwitness.check(original).topologies


def test_at_random_times_it_too_takes_all_that_came_before(tmp_path):
    """Draws are named after the kind, so the times are its own."""
    cell = run_cell(tmp_path, shared({"kind": "reformat", "mtbf": "40s"}), drain="5s")
    last_s = max(firing["start"] for firing in read_lines(cell / "truth/faults.jsonl"))
    assert 0 <= min(record["time"] for record in read_lines(cell / "stores/db.jsonl")) - last_s < 2
    with pytest.raises(logwitness.InputError, match="this `reformat`, whose harm reaches far in time"):
        logwitness.run(rare({"kind": "reformat"}))
