"""The conclusion says what the results show, for any scenario, and nothing that they leave unclear."""

import re

import pytest
from helpers import everyone, outage, scenario, separate, shared

import logwitness
from logwitness.base.estimate import Estimate
from logwitness.reporting.columns import Column
from logwitness.reporting.conclusion import conclusion
from logwitness.reporting.figures import show_amount, with_interval

ONE, THREE = shared(outage(per_episode=0.1)), separate(outage(per_episode=0.1))
RECEIPTS = {"receipts": True}


def told(engine, topologies, **keys):
    passages = conclusion(engine(scenario(topologies=topologies, **keys)))
    return [sentence for passage in passages for sentence in (passage.text, *passage.points)]


def down_apart(store, share):
    return {"stores": [store], "routes": everyone(store), "faults": [outage(stores=store, per_episode=share)]}


def test_it_names_the_best_topology_and_what_that_costs():
    assert told(logwitness.exact, {"one": ONE, "three": THREE}, agents=RECEIPTS) == [
        "Topology three leaves the fewest episodes unjudgeable: 2.8%. Compared with one:",
        "three cuts unjudgeable episodes from 10.0% to 2.8%. But more episodes rest on a receipt alone (24.3%, up from "
        "0%), have a wrong finding (5.6%, up from 2.5%) and accuse an innocent role (3.8%, up from 0.88%). Overall, "
        "more episodes are judged wholly and rightly (91.9%, up from 87.5%).",
    ]


def test_the_trade_is_told_whichever_topology_comes_first():
    _, point = told(logwitness.exact, {"three": THREE, "one": ONE}, agents=RECEIPTS)
    assert point.startswith("one raises unjudgeable episodes from 2.8% to 10.0%. But fewer episodes rest on a receipt")
    assert point.endswith("Overall, fewer episodes are judged wholly and rightly (87.5%, down from 91.9%).")


@pytest.mark.parametrize(
    ("engine", "share", "degree"), [(logwitness.exact, "0%", "no"), (logwitness.run, "at most 1.8%", "not clearly")]
)
def test_a_gain_that_costs_nothing_is_not_called_a_trade(engine, share, degree):
    _, point = told(engine, {"one": ONE, "sound": shared()}, agents={"accuracy": 1})
    assert f"to {share}. Its findings are {degree} less reliable. Overall, more episodes" in point


def test_a_share_of_which_no_case_was_seen_is_not_told_as_none():
    _, point = told(logwitness.run, {"one": ONE, "rare": down_apart("x", 1e-9)})
    high = re.match(r"rare cuts unjudgeable episodes from [\d.]+% to at most ([\d.]+)%\.", point)[1]
    assert float(high) > 0


def test_wrong_findings_that_only_keep_pace_with_the_judged_episodes_are_told_as_such():
    _, point = told(logwitness.exact, {"half": shared(outage(per_episode=0.5)), "sound": shared()})
    assert "As more are judged, more have a wrong finding" in point
    assert "But" not in point


def test_a_difference_within_its_interval_is_too_close_to_call():
    lead, point = told(logwitness.run, {"a": down_apart("x", 0.1), "b": down_apart("y", 0.11)})
    assert lead.startswith("It is too close to call whether a or b leaves the fewest episodes unjudgeable: they leave")
    assert re.fullmatch(r"b is too close to call, with [\d.]+% of episodes unjudgeable against [\d.]+%\.", point)


def test_two_that_both_beat_the_first_are_not_ranked_by_chance():
    topologies = {"bad": down_apart("w", 0.6), "a": down_apart("x", 0.1), "b": down_apart("y", 0.11)}
    lead, *points = told(logwitness.run, topologies)
    assert lead.startswith("It is too close to call whether a or b leaves")
    assert [point.split()[1] for point in points] == ["cuts", "cuts"]


def test_one_that_another_clearly_beats_is_no_contender_though_a_weak_estimate_is_lowest():
    weak = shared(outage(availability="80%", mttr="1d"))
    results = logwitness.run(scenario(topologies={"a": down_apart("x", 0.3), "b": down_apart("y", 0.02), "c": weak}))
    assert results.row("c").unjudgeable.value < results.row("b").unjudgeable.value
    assert conclusion(results)[0].text.startswith("It is too close to call whether b or c leaves")


def test_findings_that_get_worse_along_with_the_unjudgeable_share_are_told():
    worse = separate(outage(per_episode=0.3))
    _, point = told(logwitness.exact, {"one": ONE, "worse": worse}, agents=RECEIPTS)
    assert point.startswith("worse raises unjudgeable episodes from 10.0% to 21.6%. Also, more episodes rest on a")


def test_exact_figures_that_are_equal_tie():
    assert told(logwitness.exact, {"one": ONE, "joint": separate(outage(per_episode=0.1, joint=1))}) == [
        "Topologies one and joint tie for the fewest unjudgeable episodes: 10.0%. Compared with one:",
        "joint leaves just as many episodes unjudgeable.",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("length", [{"episodes": 500}, {"horizon": "30d", "sample": 2000}])
def test_a_single_topology_s_figure_carries_its_interval(length):
    results = logwitness.run({"topologies": {"t": shared(outage(availability="95%", mttr="10s"))}, **length})
    (passage,) = conclusion(results)
    shown = re.match(r"Topology t leaves (\S+)% \(95% interval (\S+) to (\S+)\) of episodes unjudgeable", passage.text)
    rate = results.row().unjudgeable
    assert [float(each) / 100 for each in shown.groups()] == pytest.approx([rate.value, rate.low, rate.high], abs=6e-4)
    assert f"{with_interval(results.row().wrong)} have a wrong finding" in passage.text


def test_a_sweep_is_summed_up_with_its_trade():
    topologies = {"one": shared(outage(per_episode="$down")), "three": separate(outage(per_episode="$down"))}
    lead, point, _ = told(logwitness.exact, topologies, agents=RECEIPTS, parameters={"down": [0.1, 0.2, 0.5, 0.6]})
    assert lead.startswith("Over 4 settings, three leaves the fewest episodes unjudgeable in 2 and one in 1. In 1 set")
    assert point.startswith("three leaves 2.8% to 64.8%: fewer in 2 settings, more in 1 and a tie in 1. But where")
    assert "have a wrong finding (in 2 of 2)" in point


def test_a_narrow_interval_gets_the_digits_that_show_it():
    assert with_interval(Estimate(0.05, 0.0498, 0.0502)) == "5.00% (4.98 to 5.02)"


def test_a_column_s_margin_is_never_rounded_down():
    estimates = [Estimate(0.5, 0.499, 0.501), Estimate(0.1, 0.09, 0.11231), None]
    assert Column("share", "", estimates).margin == "±1.3"
    assert Column("cost", "", estimates, unit="", show=show_amount).margin == "±0.013"


@pytest.mark.parametrize(
    ("downtimes", "opening"),
    [
        ([0.3, 0.01, 0.1, 0.2], "Over 4 settings"),
        (
            [0.15, 0.01, 0.05, 0.1],
            "The gain of separate over shared grows as downtime goes from 0.01 to 0.15: from 1.0 to 8.9 points fewer",
        ),
    ],
    ids=["it rises and falls", "it rises"],
)
def test_a_sweep_of_one_number_opens_with_a_gain_that_moves_one_way(downtimes, opening):
    results = logwitness.exact("isolation-limits", {"downtime": downtimes, "joint": 0, "loss": 0})
    assert conclusion(results)[0].text.startswith(opening)


def test_a_lead_that_only_becomes_unclear_is_not_told_as_a_break_even():
    topologies = {"a": down_apart("x", 0.3), "b": down_apart("y", "$down")}
    sentences = told(logwitness.run, topologies, parameters={"down": [0.01, 0.25]})
    assert "Topology b no longer clearly beats a when down rises to 0.25." in sentences
