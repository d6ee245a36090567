"""A metric is one entry in the table, and then reaches rows, gates, tables and charts from every engine."""

import json
from dataclasses import replace

import pytest
from helpers import outage, read_lines, scenario, separate, shared
from traces import LOOK_FIRST, chat, write

import logwitness
from logwitness.sim.results.metrics import METRICS, LogMetric, Ratio, RuleMetric

DARK_DUTIES = LogMetric(
    name="dark_duties",
    label="duties dark",
    meaning="Duties of which nothing survived.",
    terms=lambda episodes: Ratio(episodes.unknown_duties, len(episodes.evidence.duties)),
    headline=True,
    of_loss=True,
)
MISSED = RuleMetric(
    name="missed",
    label="gaps cleared",
    meaning="Gaps that the rule calls clean.",
    terms=lambda calls: Ratio(calls.misses, calls.episodes.gap),
    headline=True,
)
WRITTEN = scenario(separate(outage(per_episode=0.1)), episodes=3000)


@pytest.fixture(autouse=True)
def _new_metrics():
    METRICS.extend([DARK_DUTIES, MISSED])
    yield
    del METRICS[-2:]


def test_run_and_exact_agree_on_it():
    simulated, closed = (engine(WRITTEN).row(rule="missing_done") for engine in (logwitness.run, logwitness.exact))
    assert closed.dark_duties.value == pytest.approx(0.1)
    assert closed.missed.value == pytest.approx(1 - closed.recall.value)
    assert simulated.dark_duties.low < 0.1 < simulated.dark_duties.high
    assert simulated.missed.low < closed.missed.value < simulated.missed.high
    assert simulated.per_seed[0]["dark_duties"] == simulated.dark_duties.value


@pytest.mark.slow
def test_horizon_and_replay_give_it_and_check_is_unmoved(tmp_path):
    rare = {"horizon": "30d", "sample": 2000, "topologies": {"t": separate(outage(availability="99.9%", mttr="10m"))}}
    assert logwitness.run(rare).row().dark_duties.value == pytest.approx(0.001, rel=0.1)
    traces = write(tmp_path / "t.jsonl", *(chat("look", "write", id=number) for number in range(40)))
    replayed = logwitness.replay(traces, LOOK_FIRST, scenario(shared(outage(per_episode=0.5)))).row(seals=True)
    assert replayed.dark_duties.value == replayed.unjudgeable.value > 0
    assert logwitness.check(WRITTEN).topologies[0].estimate == pytest.approx(1 - 0.9**3)


@pytest.mark.parametrize(
    ("requirement", "status"),
    [("dark_duties<15%", 0), ("t:dark_duties<5%", 1), ("triage.missed<5%", 0), ("missing_done.missed<5%", 1)],
)
def test_it_can_be_required(cli, tmp_path, requirement, status):
    ran = cli("run", write(tmp_path / "s.yaml", WRITTEN), "--workers", 1, "--require", requirement)
    assert (ran.status, ["PASSES", "FAILS"][status] in ran.out) == (status, True)


@pytest.mark.slow
def test_it_is_stored_shown_charted_and_exported(cli, tmp_path):
    ran = cli("run", write(tmp_path / "s.yaml", WRITTEN), "--workers", 1, "--out", "run")
    assert all(f"{metric.label}: {metric.meaning}" in ran.prose for metric in (DARK_DUTIES, MISSED))
    stored = json.loads((tmp_path / "run/results.json").read_text())["results"][0]

    html = logwitness.report(tmp_path / "run").read_text(encoding="utf-8")
    assert all(f'data-value="{stored[name]["value"]}"' in html for name in ("dark_duties", "missed"))
    assert "duties dark" in (tmp_path / "run/charts/rates.svg").read_text(encoding="utf-8")
    assert "gaps cleared" in (tmp_path / "run/charts/missed.svg").read_text(encoding="utf-8")
    dataset = logwitness.export(tmp_path / "run", format="jsonl")
    assert read_lines(dataset.folder / "metrics.jsonl")[0]["missed"] == stored["missed"]["value"]


@pytest.mark.slow
def test_horizon_refuses_by_name_a_denominator_that_may_gather_in_outages():
    METRICS[-2] = LogMetric(
        name="spread", label="spread", terms=lambda each: Ratio(each.unknown_duties >= 2, each.unknown_duties >= 1)
    )
    METRICS[-1] = replace(MISSED, steady_denominator=True)
    rare = {"horizon": "30d", "sample": 2000, "topologies": {"t": separate(outage(availability="99.9%", mttr="10m"))}}
    results = logwitness.run(rare, require=["spread<1%"])
    assert (results.row().spread, results.requirements[0].standing) == (None, "cannot tell")
    assert results.warnings == ["`horizon` cannot give `spread`. Use `episodes`."]
    assert results.row().missed.value == pytest.approx(1 - results.row().recall.value)


@pytest.mark.parametrize("factor", [30, -1])
def test_one_that_leaves_its_range_is_refused(factor):
    METRICS[-2] = replace(DARK_DUTIES, terms=lambda episodes: Ratio(factor * episodes.unknown_duties))
    with pytest.raises(logwitness.InputError, match=r"metric dark_duties: came to .* between 0 and 1"):
        logwitness.run(WRITTEN)


def test_an_engine_that_cannot_measure_it_says_so_by_name():
    METRICS[-2] = LogMetric(
        name="touched", label="touched", terms=lambda episodes: Ratio(episodes.records.lost > 0), of_loss=True
    )
    closed = logwitness.exact(WRITTEN)
    assert (closed.row().touched, closed.warnings) == (None, ["`exact` cannot give `touched`. Use `logwitness run`."])
    simulated = logwitness.run(WRITTEN).row()
    assert simulated.touched.value == simulated.unjudgeable.value
