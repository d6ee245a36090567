import json

import pytest
from helpers import behind, outage, scenario, separate, shared

import logwitness
from logwitness.base.yamlfile import to_yaml

BRIEF = {"episodes": 1000, "seeds": [1, 2], "agents": {"work": "0s", "fields": 1}}


def mirrored(**fault):
    return {"stores": ["a", "b"], "routes": ["a", "b"], "faults": [outage(stores=["a", "b"], **fault)]}


@pytest.mark.slow
def test_it_ranks_a_closed_form_rightly():
    """Both copies are lost with jq + (1 − jq)·((q − jq) / (1 − jq))², and a record at its source with r."""

    def share(q=0.1, j=0.2, r=0.001):
        return 1 - (1 - j * q - (q - j * q) ** 2 / (1 - j * q)) * (1 - r) ** 3

    found = logwitness.sensitivity(scenario(mirrored(per_episode=0.1, joint=0.2), record_loss=0.001, **BRIEF))
    keys = ["topologies.t.faults.0.per_episode", "topologies.t.faults.0.joint"]
    assert [each.key for each in found.inputs[:2]] == keys
    expected = {
        keys[0]: (share(q=0.1 / 3), share(q=0.3)),
        keys[1]: (share(j=0.2 / 3), share(j=0.6)),
        "record_loss": (share(r=0.001 / 3), share(r=0.003)),
        "interarrival": (share(), share()),
    }
    assert {each.key for each in found.inputs} == set(expected)
    for each in found.inputs:
        assert (each.down.holds(expected[each.key][0]), each.up.holds(expected[each.key][1])) == (True, True), each.key


def test_up_is_more_downtime_and_a_distribution_keeps_its_shape():
    repair = {"lognormal": {"median": "1m", "sigma": 1}}
    faults = outage(availability="99.9%", mttr=repair), {"kind": "crash", "mtbf": "9h"}
    found = logwitness.sensitivity(scenario(shared(*faults), episodes=20, interarrival={"exponential": "6s"}))
    assert {each.key.rpartition(".")[2]: (each.down_value, each.up_value) for each in found.inputs} == {
        "availability": ("99.96667%", "99.7%"),
        "mttr": ("20s", "3m"),
        "mtbf": ("27h", "3h"),
        "interarrival": ("18s", "2s"),
    }


@pytest.mark.slow
def test_one_assumption_moves_in_every_topology_and_the_winner_can_change():
    """A mirror of worse stores loses q², and one good store 4%. That favours the mirror at 10%, but not at 30%."""
    topologies = {"good": shared(outage(per_episode=0.04)), "two": mirrored(per_episode=0.1)}
    found = logwitness.sensitivity(
        scenario(topologies=topologies | {"three": separate(outage(per_episode=0.1))}, **BRIEF)
    )
    assert (found.winners, found.winner_changes) == (["two"], True)
    first = found.inputs[0]
    assert first.paths == ["topologies.two.faults.0.per_episode", "topologies.three.faults.0.per_episode"]
    assert (first.down_contest.winner, first.up_contest.winner, first.up_contest.winners) == (
        "holds",
        "changes",
        ["good"],
    )
    assert "no factor moves a `joint` of 0" in found.warnings[-1]


@pytest.mark.slow
def test_with_a_requirement_the_cheapest_that_passes_wins():
    topologies = {"cheap": shared(outage(per_episode="$q"), price=1), "dear": mirrored(per_episode="$q") | {"price": 2}}
    written = scenario(topologies=topologies, parameters={"q": [0.05, 0.5]}, **BRIEF)
    found = logwitness.sensitivity(written, require=["unjudgeable<10%"])
    assert (found.topology, found.inputs[0].key, found.inputs[0].up_contest.winners) == ("cheap", "q", ["dear"])
    assert "first setting, q=0.05" in " ".join(found.warnings)
    assert not logwitness.sensitivity(written, require=["unjudgeable<10%"], factor=1.1).winner_changes


def test_more_traffic_lasts_as_long_and_a_fault_that_outlasts_it_is_told():
    hop = {"queue": {"records": 600}, "retry": {"attempts": "unlimited", "growth": 1}}
    found = logwitness.sensitivity(scenario(behind(hop, outage(at="50s", lasts="60s")), drain="10m"))
    traffic, length = sorted(found.inputs, key=lambda each: each.key)
    assert (found.base.value, traffic.why) == (0, "")
    assert traffic.up.value == pytest.approx((60 - 600 / 27) / 200, rel=0.15)
    assert "may be far too low" in length.why


def test_what_cannot_be_run_is_unknown_and_comes_first():
    written = scenario(shared(outage(every="100s", lasts="40s"), outage(per_episode=0.2)), episodes=100)
    first = logwitness.sensitivity(written).inputs[0]
    assert (first.up, first.swing, first.up_contest.winner) == (None, None, "cannot tell")
    assert "lasts longer than the time between" in first.why


@pytest.mark.slow
def test_its_report_keeps_the_analysis_until_the_run_is_replaced(cli, tmp_path):
    (tmp_path / "s.yaml").write_text(to_yaml(scenario(shared(outage(per_episode=0.1)), episodes=50)))
    printed = cli("sensitivity", "s.yaml", "--factor", 2, "--out", "run", "--json").json
    assert json.loads((tmp_path / "run/sensitivity.json").read_text()) == printed
    assert "by a factor of 2" in logwitness.report(tmp_path / "run").read_text(encoding="utf-8")
    assert cli("run", "s.yaml", "--out", "run").status == 0
    assert not (tmp_path / "run/sensitivity.json").exists()


def test_it_speaks_of_the_topology_that_is_required_and_of_what_it_could_not_see():
    topologies = {"one": shared(outage(per_episode=0.5)), "rare": shared(outage(mtbf="9d", mttr="1h"), price=5)}
    found = logwitness.sensitivity(scenario(topologies=topologies), require=["one:unjudgeable<1%"])
    assert (found.topology, found.winners) == ("one", [])
    assert [text[:28] for text in found.warnings] == ["Too few faults fired in rare", "No price is given for one, w"]


def test_a_parameter_that_also_sets_a_deadline_does_not_name_the_input():
    written = scenario(behind({"retry": {"deadline": "$d"}}, outage(at="9s", lasts="$d")), parameters={"d": "20s"})
    assert logwitness.sensitivity(written).inputs[0].key == "topologies.t.faults.0.lasts"
