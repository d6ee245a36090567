"""A kind of route is defined in one place, and every engine then either models it or refuses it by name."""

import pytest
from helpers import everyone, outage, scenario
from traces import write

import logwitness
from logwitness.stores.fault_tree import Failures, all_of, any_of
from logwitness.stores.parts import ACCEPTED, Reply, then
from logwitness.stores.routes import ROUTE_KINDS
from logwitness.stores.routes.route import Group


class Gated(Group):
    """It writes to the second member only what the first has acknowledged, and answers as the first did."""

    keys = ("gated",)
    example = "{gated: [a, b]}"
    caption = "copies on"
    predictable = True

    def build(self, members, site):
        first, second = members

        class Live:
            def offer(self, batch):
                def copy(reply):
                    refused = {record.id for record in (*reply.retry, *reply.rejected)}
                    taken = [record for record in batch if record.id not in refused]
                    return then(second.offer(taken) if taken else ACCEPTED, lambda _: reply)

                return then(first.offer(batch), copy)

        return Live()

    def failures(self, members):
        first, second = members
        silent = all_of([first.silent, second.lost])
        return Failures(lost=any_of([first.refused, silent]), refused=first.refused, silent=silent)


class Alternate(Group):
    """It gives each write to the next member, and says nothing about how it fails."""

    keys = ("alternate",)
    example = "{alternate: [a, b]}"

    def build(self, members, site):
        class Live:
            writes = 0

            def offer(self, batch):
                self.writes += 1
                return members[self.writes % len(members)].offer(batch)

        return Live()


@pytest.fixture(autouse=True)
def _new_kinds(monkeypatch):
    for kind in (Gated, Alternate):
        monkeypatch.setitem(ROUTE_KINDS, kind.keys[0], kind)


def through(kind, **timing):
    faults = [outage(stores=["a", "b"], **timing)]
    return {"stores": ["a", "b"], "routes": everyone({kind: ["a", "b"]}), "faults": faults}


def rare(kind):
    return {"horizon": "30d", "sample": 2000, "topologies": {"t": through(kind, availability="99.9%", mttr="10m")}}


@pytest.mark.slow
def test_one_that_states_its_failures_works_in_every_engine():
    written = scenario(through("gated", per_episode=0.2), episodes=2000)
    simulated, checked = logwitness.run(written).row().unjudgeable, logwitness.check(written).topologies[0]
    assert simulated.low < 0.2 < simulated.high
    assert logwitness.exact(written).row().unjudgeable.value == pytest.approx(0.2)
    assert (checked.estimate, [point.parts for point in checked.weak_points]) == (pytest.approx(0.2), [["a"]])
    assert logwitness.run(rare("gated")).row().unjudgeable.value == pytest.approx(0.001, rel=0.1)


@pytest.mark.slow
def test_it_shows_in_gates_and_in_the_report(cli, tmp_path):
    path = write(tmp_path / "s.yaml", scenario(through("gated", per_episode=0.2), episodes=1000))
    assert cli("run", path, "--workers", 1, "--require", "unjudgeable<30%").status == 0
    assert cli("run", path, "--workers", 1, "--require", "unjudgeable<10%", "--out", "run", "--report").status == 1
    assert "copies on" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


def test_one_that_says_nothing_of_its_failures_is_simulated_and_otherwise_feared():
    topology = through("alternate", per_episode=1)
    topology["faults"][0]["stores"] = "a"
    assert logwitness.run(scenario(topology)).row().lost.value == pytest.approx(0.5, abs=0.01)

    checked = logwitness.check(scenario(topology))
    assert [point.parts for point in checked.topologies[0].weak_points] == [["a"], ["b"]]
    assert "only a run can tell what alternate delivers" in checked.warnings[0]
    with pytest.raises(logwitness.InputError, match="`exact` cannot handle a route of kind `alternate`"):
        logwitness.exact(scenario(topology))
    with pytest.raises(logwitness.InputError, match="`horizon` cannot be sampled with a route of kind `alternate`"):
        logwitness.run(rare("alternate"))


def test_it_cannot_be_predictable_by_the_default_failures():
    with pytest.raises(TypeError, match="unless it states its `failures`"):
        type("Bold", (Alternate,), {"predictable": True})


def test_what_it_refuses_by_itself_is_lost_in_its_name(monkeypatch):
    class Curfew(Group):
        keys = ("curfew",)

        def build(self, members, site):
            class Live:
                def offer(self, batch):
                    if site.env.now < 100:
                        return members[0].offer(batch)
                    site.drop(batch)
                    return Reply(retry=batch, rejected=[])

            return Live()

    monkeypatch.setitem(ROUTE_KINDS, "curfew", Curfew)
    outcome = logwitness.run(scenario({"stores": ["a"], "routes": everyone({"curfew": ["a"]})})).outcome()
    [loss] = outcome.losses
    assert (loss.place, loss.cause, loss.records / outcome.written) == ("route", "curfew", pytest.approx(0.52))


def test_a_misspelt_route_is_told_of_it():
    with pytest.raises(logwitness.InputError, match=r"\{gated: \[a, b\]\}"):
        logwitness.check(scenario(through("gate", per_episode=0.2)))
