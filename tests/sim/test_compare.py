import pytest
from helpers import behind, outage, scenario, shared

import logwitness
from logwitness.base.estimate import Estimate
from logwitness.base.yamlfile import to_yaml

RETRY = {"attempts": "unlimited", "growth": 1}


def queue_of(records, fault=None, **keys):
    hop = {"queue": {"records": records, **keys.pop("queue", {})}, "retry": RETRY}
    return scenario(behind(hop, fault or outage(at="20s", lasts="100s")), **{"seeds": [1, 2, 3, 4]} | keys)


@pytest.fixture
def compare(cli, tmp_path):
    def run(old, new, *flags):
        for name, written in (("old", old), ("new", new)):
            (tmp_path / f"{name}.yaml").write_text(to_yaml(written), encoding="utf-8")
        return cli("compare", "old.yaml", "new.yaml", "--fail-if-worse", "--workers", 1, *flags)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("length", [{}, {"episodes": None, "horizon": "1d", "sample": 1000, "interarrival": "10s"}])
def test_a_file_differs_from_itself_by_exactly_zero(compare, length):
    written = scenario(shared(outage(mtbf="10m", mttr="20s")), **length)
    differences = compare(written, written, "--json").json["differences"]["t"]
    assert {"unjudgeable", "lost", "wrong", "waited"} <= set(differences)
    assert {number for each in differences.values() for number in each.values()} == {0}


@pytest.mark.slow
def test_a_halved_queue_fails_the_gate_and_a_doubled_one_passes(compare):
    assert compare(queue_of(800), queue_of(400)).status == 1
    assert compare(queue_of(400), queue_of(800)).status == 0
    # 400 more of each seed's 1,800 records are lost.
    assert logwitness.compare(queue_of(800), queue_of(400)).differences["t"]["lost"].value == pytest.approx(
        400 / 1800, 0.01
    )


def test_a_rise_that_could_be_chance_fails_too():
    rare = outage(mtbf="10m", mttr="60s")
    found = logwitness.compare(queue_of(400, rare), queue_of(200, rare))
    assert found.topologies[0].trends["unjudgeable"] == "may be worse"
    assert "could be chance" in found.failures[0]


def test_a_renamed_store_and_other_seeds_meet_the_same_faults():
    old = scenario(shared(outage(mtbf="50s", mttr="10s"), outage(every="1m", lasts="5s")))
    faults = [each | {"stores": "other"} for each in old["topologies"]["t"]["faults"]]
    new = scenario(
        topologies={"u": {"stores": ["other"], "routes": "other", "faults": faults}}, seeds=[7], episodes=900
    )
    found = logwitness.compare(old, new)
    assert found.topologies[0].old["lost"].value > 0
    assert (found.topologies[0].new, found.failures) == (found.topologies[0].old, [])
    assert "is ignored" in " ".join(found.warnings)


def test_a_slightly_better_rate_is_never_worse_by_chance():
    for seed in range(1, 6):
        old, new = (scenario(shared(outage(per_episode=chance)), seeds=[seed]) for chance in (0.2, 0.199))
        found = logwitness.compare(old, new)
        assert -0.02 < found.differences["t"]["unjudgeable"].value <= 0
    assert "faults or the traffic differ" in found.warnings[0]


def test_losing_nothing_by_making_the_agents_wait_fails():
    found = logwitness.compare(queue_of(400), queue_of(400, queue={"when_full": "block"}))
    assert (found.topologies[0].trends["lost"], found.failures) == ("better", ["t is worse in: waited."])


def test_what_was_not_compared_does_not_pass():
    assert "nothing can be told" in logwitness.compare(queue_of(900, episodes=60), queue_of(800)).failures[0]
    old, new = (scenario(topologies={"t": shared(), name: shared()}) for name in ("before", "after"))
    assert "may stand in for before" in logwitness.compare(old, new).failures[0]
    with pytest.raises(logwitness.InputError, match="the same names"):
        logwitness.compare(old, scenario(topologies={"x": shared()}))


def test_a_sweep_is_compared_setting_by_setting():
    old, new = (scenario(shared(outage(per_episode="$q")), parameters={"q": q}) for q in ([0.1, 0.2], [0.2, 0.1]))
    assert logwitness.compare(old, new).differences["t, q=0.2"]["lost"] == Estimate(0, 0, 0)
    found = logwitness.compare(old, new, {"episodes": [50, 60]})
    assert [pair.identical for pair in found.topologies] == [True] * 4


def test_markdown_keeps_a_name_as_text(compare):
    name = "<img src=x>|*a*"
    old, new = ({**each, "topologies": {name: each["topologies"]["t"]}} for each in (queue_of(800), queue_of(400)))
    comment = compare(old, new, "--markdown").out
    assert comment.startswith("### logwitness: worse\n")
    assert "| unjudgeable |" in comment
    assert r"\<img src=x\>\|\*a\*" in comment
    assert name not in comment


def test_a_mirror_that_is_removed_does_not_pass_because_no_outage_was_seen():
    rare = {"availability": "99.9%", "mttr": "30m"}
    old = scenario({"stores": ["db", "b"], "routes": ["db", "b"], "faults": [outage(stores=["db", "b"], **rare)]})
    found = logwitness.compare(old, scenario(shared(outage(**rare))))
    assert (found.differences["t"]["unjudgeable"].value, "never fired" in found.failures[0]) == (0, True)


def test_faults_that_are_both_renamed_and_reordered_keep_their_draws():
    def written(a, b, order):
        faults = [outage(stores=a, mtbf="30s", mttr="20s"), outage(stores=b, mtbf="20s", mttr="5s")]
        return scenario({"stores": [a, b], "routes": [a, b], "faults": faults[::order]})

    [pair] = logwitness.compare(written("a", "b", 1), written("x", "y", -1)).topologies
    assert (pair.new, pair.old["lost"].value > 0) == (pair.old, True)
