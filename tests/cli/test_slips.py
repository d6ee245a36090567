"""A newcomer's slip gets the remedy that fits it, and no figure reads as something that it is not."""

import pytest
from helpers import behind, outage, scenario, shared
from traces import write

from logwitness.base.estimate import Estimate
from logwitness.reporting.figures import show_episodes


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["run", "mine.yml"], "Did you mean 'mine.yaml'?"),
        (["run", "otel.yaml"], "init mine.yaml --from otel.yaml"),
        (["run", "mine.yaml", "--set", "lasts=2m"], "Did you mean 'topologies.t.faults.0.lasts'?"),
        (["run", "mine.yaml", "--set", "deadline=2m"], "Did you mean 'topologies.t.hops.hop.retry.deadline'?"),
        (["run", "mine.yaml", "--set", "colour=red"], "Or give a dotted path"),
    ],
)
def test_the_remedy_fits(cli, tmp_path, arguments, remedy):
    write(tmp_path / "mine.yaml", scenario(behind({"retry": {"deadline": "1m"}}, outage(at="1s", lasts="1m"))))
    write(tmp_path / "otel.yaml", {"receivers": {"otlp": {}}, "exporters": {"debug": {}}})
    ran = cli(*arguments)
    assert (ran.status, remedy in ran.err) == (2, True), ran.err


def test_a_mean_below_one_episode_is_not_shown_as_none_and_can_be_a_limit(cli, tmp_path):
    assert show_episodes(Estimate(0.26, 0.21, 0.32)) == "0.26 episodes (0.21 to 0.32)"
    assert show_episodes(Estimate(1.2, 0.0, 3.0)) == "1 episode (0 to 3)"
    write(tmp_path / "s.yaml", scenario(shared(outage(per_episode=1)), episodes=20))
    assert cli("run", "s.yaml", "--require", "unjudgeable<20.5 episodes").status == 0
    assert cli("run", "s.yaml", "--require", "unjudgeable<0.5 episodes").status == 1


def test_design_says_which_requirement_a_candidate_fails(cli, tmp_path):
    write(tmp_path / "s.yaml", scenario(shared(), episodes=500))
    told = cli("design", "s.yaml", "--require", "unjudgeable<5%", "--require", "wrong<1%", "--workers", 1).prose
    assert "FAILS on wrong<1%, with " in told


@pytest.mark.parametrize(("sizes", "advice"), [("20..9000", "something else causes the rest"), ("2000..9000", "Widen")])
def test_solve_says_whether_the_key_has_stopped_helping(cli, tmp_path, sizes, advice):
    hop = {"queue": {"records": 100}, "retry": {"cap": "1s"}}
    write(
        tmp_path / "s.yaml", scenario(behind(hop, outage(at="10s", lasts="30s"), outage(per_episode=0.3)), episodes=80)
    )
    ran = cli("solve", "s.yaml", "--for", f"hop.queue.records={sizes}", "--require", "unjudgeable<1%", "--workers", 1)
    assert advice in ran.prose


def test_a_limit_of_1_with_no_unit_gets_a_warning(cli):
    def printed(limit):
        return cli("run", "starter", "--set", "episodes=20", "--require", f"unjudgeable<{limit}").prose

    assert "1 means 100%" in printed("1")
    assert not any("1 means 100%" in printed(limit) for limit in ("100%", "0.1", "1%"))


@pytest.mark.parametrize(("seeds", "status"), [("1..3", 0), ("3..1", 2), ("1..999999999999", 2)])
def test_seeds_can_be_a_range(cli, seeds, status):
    assert cli("check", "starter", "--set", f"seeds={seeds}").status == status
