"""Every count says how much traffic is behind it."""

import os

import pytest
from helpers import behind, outage, scenario, shared
from msgspec.json import encode
from msgspec.structs import replace
from traces import write

import logwitness
from logwitness.reporting.html.of_results import add_losses
from logwitness.reporting.html.page import Page
from logwitness.reporting.periods import CountedPeriod, RunPeriods, in_each, over_all
from logwitness.sim.results.model import Firing, Horizon, Loss

EACH, ALL = "in each seed of 60 episodes (2m)", "over 2 seeds of 60 episodes (2m each)"
SCRIPTED = scenario(
    behind({"retry": {"attempts": 2}}, outage(at="10s", lasts="20s")), episodes=60, seeds=[1, 2], interarrival="2s"
)


@pytest.mark.parametrize(
    ("periods", "each", "total"),
    [
        ([CountedPeriod(2, 60, 120)], EACH, ALL),
        ([CountedPeriod(1, 60, 0)], "in each seed of 60 episodes", "over one seed of 60 episodes"),
        (
            [CountedPeriod(2, 60, 120), CountedPeriod(2, 90, 180)],
            "in each seed of 60 to 90 episodes (2m to 3m)",
            "over 2 seeds of 60 to 90 episodes (2m to 3m each)",
        ),
        ([CountedPeriod(400, 1e6, 30 * 86400, is_horizon=True)], "in 30d", "over 400 periods of 30d"),
    ],
)
def test_a_period_in_words(periods, each, total):
    assert (in_each(periods), over_all(periods)) == (each, total)


def test_a_run_s_counts_have_their_period(cli, tmp_path):
    write(tmp_path / "s.yaml", SCRIPTED)
    told = cli("run", "s.yaml", "--workers", 1, "--require", "unjudgeable<1 episode").prose
    assert f"Unjudgeable {EACH}: " in told
    assert f"Fired in total {ALL}: outage of db 2 times." in told
    assert f"Counts are totals {ALL}." in told
    assert told.endswith(f") {EACH}")


def test_each_setting_of_a_sweep_has_its_own(cli, tmp_path):
    write(tmp_path / "s.yaml", SCRIPTED)
    told = cli("run", "s.yaml", "--workers", 1, "--set", "interarrival=2s,3s", "--require", "unjudgeable<1 episode")
    first, second = told.prose.split("FAILS")[1:]
    assert (first.strip().endswith("(2m)"), second.endswith("(3m)")) == (True, True)


def test_solve_gives_the_period_at_its_answer(cli, tmp_path):
    write(
        tmp_path / "s.yaml",
        scenario(shared(outage(at="10s", lasts="20s")), episodes=60, seeds=[1], audit={"rules": "missing_done"}),
    )
    ran = cli("solve", "s.yaml", "--for", "interarrival=1s..60s", "--require", "unjudgeable<5 episodes", "--workers", 1)
    answer_s = float(ran.prose.partition("of at least ")[2].partition("s,")[0])
    assert f"in each seed of 60 episodes ({round(answer_s, 1):g}m)." in ran.prose


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="it names a pipe")  # noqa: PTH112
def test_compare_gives_the_period_and_still_reads_a_pipe(cli, tmp_path):
    write(tmp_path / "s.yaml", SCRIPTED)
    assert f"faults, {ALL}." in cli("compare", "s.yaml", "s.yaml", "--workers", 1).prose
    reader, writer = os.pipe()
    os.write(writer, encode(SCRIPTED))
    os.close(writer)
    ran = cli("compare", f"/dev/fd/{reader}", "s.yaml", "--workers", 1)
    os.close(reader)
    assert (ran.status, ran.prose.startswith("There is no difference.")) == (0, True)


def test_a_report_gives_a_horizon_s_counts_for_one_period():
    run = logwitness.exact(scenario(shared(outage(per_episode=0.1))))
    counts = {"written": 4000, "losses": [Loss("db", "outage", 400)], "faults": [Firing("outage of db", 10, "time")]}
    outcome = replace(run.outcome(), horizon=Horizon(30 * 86400, 40, [], []), **counts)
    results, page = replace(run, method="weighted", outcomes=[outcome]), Page("", [])
    add_losses(page, results, RunPeriods(results))
    intro, _, causes, fired = page.sections["Loss by cause"]
    assert (intro, causes.rows[0][2:], fired.rows[0][2]) == ("Counts are means in 30d.", ["10", "10.0%"], "0.25 times")
