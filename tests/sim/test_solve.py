"""`solve` against answers worked out by hand."""

import pytest
from configs import config, imported
from helpers import behind, outage, scenario, shared

import logwitness
from logwitness.sim.analysis.axis import Axis

OUTAGE = outage(at="20s", lasts="100s")
FOR_EVER = {"attempts": "unlimited", "first": "1s", "growth": 1}
NO_LOSS = "unjudgeable<2 episodes"


def queued(**hop):
    return scenario(behind({"retry": FOR_EVER} | hop, OUTAGE), episodes=160, seeds=[1, 2, 3, 4], drain="5m")


@pytest.mark.slow
def test_the_deadline_is_the_length_of_the_outage():
    found = logwitness.solve(
        queued(batch={"delay": "1s"}, senders="unlimited"), "hop.retry.deadline", ("5s", "1h"), [NO_LOSS]
    )
    assert (found.value, found.unit, found.side) == (pytest.approx(100, rel=0.05), "seconds", "at least")
    assert found.fails_at < found.value
    assert (found.standing, found.monotone) == ("passes", True)
    assert not {*found.seeds} & {1, 2, 3, 4}
    again = logwitness.run(
        queued(batch={"delay": "1s"}, senders="unlimited"),
        {found.key: found.written, "seeds": found.seeds},
        require=[NO_LOSS],
    )
    assert again.requirements == found.requirements


@pytest.mark.slow
@pytest.mark.parametrize(("key", "between", "each"), [("records", (10, 100_000), 1), ("bytes", ("10KB", "1GB"), 1000)])
def test_the_queue_holds_nine_records_for_each_second_of_the_outage(key, between, each):
    found = logwitness.solve(queued(), f"topologies.t.hops.hop.queue.{key}", between, [NO_LOSS])
    assert found.value == pytest.approx(900 * each, rel=0.05)
    assert found.value.is_integer()


@pytest.mark.slow
def test_the_availability_is_what_the_requirement_leaves():
    written = scenario(shared(outage(availability="$up", mttr="1s")), parameters={"up": 0.9}, interarrival="1m")
    written |= {"episodes": 1000, "seeds": [1, 2], "agents": {"work": "0s", "fields": 1}}
    found = logwitness.solve(written, "up", ("50%", "99.99%"), ["unjudgeable<20%"])
    assert 1 - found.value == pytest.approx(0.2, rel=0.1)
    assert found.value > 0.8
    # Two thousand episodes alone would leave the edge 9% off.
    assert len(found.seeds) > 2
    assert "seeds to tell so closely" in found.warnings[-1]


def test_every_value_meets_the_same_faults():
    written = scenario(shared(outage(per_episode=0.5)), episodes=300)
    found = logwitness.solve(written, "topologies.t.faults.0.per_episode", (0.3, 0.31), ["unjudgeable<1%"])
    shares = [probe.requirements[0].estimate.value for probe in found.probes]
    assert shares == sorted(shares)
    assert shares[-1] - shares[0] < 0.03


@pytest.mark.slow
def test_a_range_with_no_answer_says_so(cli):
    arguments = ["solve", "benchmark", "--set", "loss=0", "--set", "episodes=100", "--require", "unjudgeable<50%"]
    none, every = cli(*arguments, "--for", "outage=0.8..0.9"), cli(*arguments, "--for", "outage=0..0.1", "--json")
    assert (none.status, "The range holds no answer" in none.prose) == (1, True)
    assert (every.json["value"], every.json["standing"]) == (None, "passes")


@pytest.mark.slow
def test_a_response_that_is_not_monotone_says_so():
    """The two copies are both lost only while the two outages overlap."""
    faults = [outage(stores="a", at="100s", lasts="100s"), outage(stores="b", at="$at", lasts="100s")]
    written = scenario({"stores": ["a", "b"], "routes": ["a", "b"], "faults": faults}, parameters={"at": "0s"})
    found = logwitness.solve(
        written | {"episodes": 1200, "seeds": [1, 2, 3, 4], "agents": {"fields": 1}},
        "at",
        ("10s", "1000s"),
        ["lost<2%"],
    )
    assert (found.monotone, found.side) == (False, "at least")
    assert found.value == pytest.approx(180, rel=0.05)


def test_nothing_passes_on_a_run_that_is_too_short():
    found = logwitness.solve(queued() | {"episodes": 60}, "hop.queue.records", (5000, 9000), [NO_LOSS])
    assert (found.value, found.standing) == (None, "cannot tell")
    assert "growing backlog" in found.why


@pytest.mark.slow
def test_a_topology_that_the_key_does_not_move_is_left_out():
    written = queued()
    written["topologies"]["hopeless"] = shared(OUTAGE)
    found = logwitness.solve(written, "hop.queue.records", (800, 1000), [NO_LOSS])
    assert found.standing == "passes"
    assert "no difference to hopeless" in found.warnings[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unknown", "line"),
    [("queue.batches=8..20", "    queue_size: 13\n"), ("retry.deadline=50s..80s", "    max_elapsed_time: 1m")],
)
def test_it_prints_the_line_to_change(cli, tmp_path, unknown, line):
    exporter = {"sending_queue": {"queue_size": 50}, "retry_on_failure": {"initial_interval": "1s", "multiplier": 1}}
    imported(tmp_path, config({"batch": {"timeout": "5s"}}, {"otlp": exporter}))
    cli("init", "s.yaml", "--from", "otel.yaml", "--outage", "63s")
    sets = ["--set", "episodes=220", "--set", "interarrival=1s", "--set", "fields=1", "--workers", 1]
    ran = cli("solve", "s.yaml", "--for", f"collector.{unknown}", "--require", "unjudgeable<3 episodes", *sets)
    assert line in ran.out
    assert ("add this under exporters.otlp.retry_on_failure" in ran.prose) == ("deadline" in unknown)


@pytest.mark.parametrize(
    ("unknown", "told"),
    [
        ("outage=0.1", "is not KEY=LOW..HIGH"),
        ("outage=0.5..0.1", "not the lower one"),
        ("outage=1s..5MB", "not two numbers"),
        ("outage=1s..5s", "--for outage: topologies"),
        ("outgae=0..1", "Did you mean 'outage'"),
        ("topologies.separate.faults.7.joint=0..1", "topologies.separate.faults has 1 item"),
        ("sdk.queue.records=1..9", "there is no hop or key 'sdk'"),
    ],
)
def test_a_bad_range_is_refused(cli, unknown, told):
    ran = cli("solve", "starter", "--for", unknown, "--require", "lost<1%")
    assert (ran.status, told in ran.err) == (2, True), ran.err


@pytest.mark.parametrize("ends", [(0, 1), (1, 10**6), ("0s", "2h"), ("99%", "100%"), (0.5, 0.999), ("1KB", "1GiB")])
def test_a_range_s_grid_rises_from_end_to_end_and_is_written_exactly(ends):
    axis = Axis.parse(*ends)
    grid = axis.grid(9)
    assert (len(grid), grid[0], grid[-1]) == (9, axis.low, axis.high)
    assert [axis.unit.parse(axis.written(value)) for value in grid] == pytest.approx(grid, rel=1e-12)


@pytest.mark.slow
def test_a_band_between_two_requirements_is_found_and_is_no_lower_bound():
    written = scenario(shared(outage(per_episode="$q")), parameters={"q": 0}, episodes=500, agents={"fields": 1})
    found = logwitness.solve(written, "q", (0.01, 0.99), ["unjudgeable>45%", "lost<70%"])
    assert (found.monotone, found.side, found.standing) == (False, None, "passes")
    assert found.value == pytest.approx(0.45, rel=0.1)


@pytest.mark.slow
def test_seeds_are_added_for_a_whole_number_too():
    """Most of five fields are wrong in 0.86% of duties, and most of three in 2.8%. A tie among four is no skip."""
    written = scenario(episodes=200, seeds=[1, 2, 3], agents={"skip_rate": 1, "roles": ["a", "b"]})
    written["topologies"]["t"]["routes"] = "db"
    found = logwitness.solve(written, "fields", (3, 9), ["wrong<2.8%"])
    assert (found.value, len(found.seeds)) == (5, 15)
