"""The range that `check` gives, against closed forms."""

import itertools
import math
import random

import pytest
from helpers import behind, everyone, outage, scenario, separate, shared
from intervals import true_rates

import logwitness
from logwitness.sim.wiring.bounds.diagram import Diagram, Maybe


def bounds(topology, **keys):
    found = logwitness.check(scenario(topology, **keys)).topologies[0].range
    return found.low, found.high


def test_it_is_exact_for_the_isolation_scenario():
    for each in logwitness.check("isolation").topologies:
        truth = true_rates(each.topology, each.parameters["receipts"])["unjudgeable"]
        assert (each.range.low, each.range.high, each.estimate) == pytest.approx([truth] * 3, rel=1e-5)


@pytest.mark.parametrize("receipts", [False, True])
def test_it_is_exact_for_losses_at_the_source_and_common_causes(receipts):
    agents = {"receipts": receipts, "withhold": 0.7, "skip_rate": {"planner": 0.1, "executor": 0.3, "verifier": 0}}
    topology, keys = separate(outage(per_episode=0.1, joint=0.3)), {"agents": agents, "record_loss": 0.3}
    closed = logwitness.exact(scenario(topology, **keys)).row().unjudgeable.value
    assert bounds(topology, **keys) == pytest.approx((closed, closed), rel=1e-5)


@pytest.mark.parametrize(
    ("fault", "share"),
    [
        ({"kind": "sampling", "per_record": 0.5}, 1 - (1 - 0.5**3) ** 3),
        ({"kind": "poison", "per_record": 0.1}, 1 - 0.9**9),
        (outage(per_write=0.1), 1 - 0.9**3),
        (outage(agents="executor/1", per_episode=0.4), 0.2),
        ({"kind": "lost_ack", "per_write": 0.5}, 0),
        ({"kind": "slow", "delay": "20s"}, 0),
        ({"kind": "size_limit", "max_size": "999B"}, 1),
        ({"kind": "size_limit", "max_size": "1KB"}, 0),
        ({"kind": "retention", "keep": "3700s"}, 97 / 200),
        (outage(at="50s", lasts="20s"), 24 / 200),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_it_is_exact_for_direct_writes(fault, share):
    assert bounds(shared(fault), agents={"replicas": 2}) == pytest.approx((share, share), rel=1e-5)


@pytest.mark.parametrize(
    ("fault", "keys"),
    [
        (outage(mtbf="45m", mttr={"lognormal": {"median": "3m", "sigma": 1}}), {}),
        (outage(mtbf="20s", mttr="5s"), {"agents": {"work": {"exponential": "10s"}}}),
        ({"kind": "disk_full", "capacity": "9MB"}, {}),
        ({"kind": "wipe", "mtbf": "3h"}, {"drain": "1m"}),
        ({"kind": "size_limit", "max_size": "1KB"}, {"agents": {"size": {"exponential": "1KB"}}}),
    ],
    ids=["lognormal repairs", "random work", "capacity", "wipe", "random sizes"],
)
def test_it_is_tight_and_holds_a_run_where_writes_are_direct(fault, keys):
    keys = {"episodes": 2000, "seeds": [1, 2, 3, 4, 5], "audit": {"rules": "triage"}, **keys}
    low, high = bounds(shared(fault), **keys)
    ran = logwitness.run(scenario(shared(fault), **keys)).row().unjudgeable
    assert ran.low <= high
    assert low <= ran.high
    assert 0 < high < 1.05 * low


def test_a_short_incident_is_not_missed_among_more_episodes_than_are_looked_at():
    low, high = bounds(shared(outage(at="500010s", lasts="1s")), episodes=1_000_000)
    assert low <= 3e-6 <= high < 1e-3


def test_what_a_crash_takes_from_a_batch_is_allowed_for_though_a_failover_covers_the_crash():
    hops = {name: {"batch": {"delay": "10s"}, "to": "db"} for name in ("one", "two")}
    topology = shared({"kind": "crash", "hops": "one", "mtbf": "1d", "mttr": "1h"}, hops=hops)
    low, high = bounds(topology | {"routes": everyone({"failover": ["one", "two"]})})
    assert low <= 9.5 / 90_000 <= high < 20 / 90_000


def test_what_a_full_queue_refuses_is_not_surely_lost_if_a_failover_takes_it():
    hop = {"queue": {"records": 90, "when_full": "refuse"}, "retry": {"cap": "1s"}, "to": "db"}
    topology = shared(outage(mtbf="900s", mttr="100s"), stores=["db", "spare"], hops={"hop": hop})
    assert bounds(topology | {"routes": everyone({"failover": ["hop", "spare"]})})[0] == 0


def test_a_slow_store_can_fill_the_queue_of_a_hop_that_never_retries():
    topology = behind({"queue": {"records": 100}}, {"kind": "slow", "at": "50s", "lasts": "60s", "delay": "5s"})
    low, high = bounds(topology)
    assert low <= 0.2 < logwitness.run(scenario(topology)).row().unjudgeable.value <= high < 0.5


@pytest.mark.parametrize(
    ("sender", "second", "fault"),
    [
        (
            {"preset": "vector", "timeout": "5s"},
            {"ack": "delivered", "throughput": {"records": 30}, "retry": {"first": "1s"}},
            outage(at="20s", lasts="40s"),
        ),
        (
            {"senders": 20, "retry": {"first": "100ms", "growth": 1}},
            {"latency": "100ms"},
            {"kind": "lost_ack", "hops": "second", "at": "20s", "lasts": "20s"},
        ),
        (
            {"batch": {"records": 200, "delay": "1s"}, "retry": {"cap": "5s"}},
            {"queue": {"records": 100, "when_full": "refuse"}},
            outage(hops="second", at="20s", lasts="30s"),
        ),
    ],
    ids=["timeouts", "lost acknowledgements", "a batch that cannot fit"],
)
def test_hops_that_may_never_get_over_a_fault_have_no_upper_limit(sender, second, fault):
    hops = {"first": sender | {"to": "second"}, "second": second | {"to": "db"}}
    written = scenario(shared(fault, hops=hops, routes=everyone("first")), drain="1m")
    checked = logwitness.check(written)
    assert logwitness.run(written).row().unjudgeable.value > 0.5
    assert checked.topologies[0].range.high == 1
    assert any("second may never get over a fault" in warning for warning in checked.warnings)


@pytest.mark.parametrize("kind", ["outage", "lost_ack"])
def test_the_range_allows_for_a_hop_that_stays_suspended_after_a_fault(kind):
    topology = behind({"preset": "rsyslog"}, {"kind": kind, "at": "50s", "lasts": "2s"})
    low, high = bounds(topology)
    assert low <= 30 / 200 <= logwitness.run(scenario(topology)).row().unjudgeable.value <= high < 0.3


def test_a_stretch_of_loss_can_take_in_one_more_episode_than_its_length_says():
    topology = behind({}, outage(at="20s", lasts="4.2s"))
    assert bounds(topology, agents={"work": "100ms"}) == (5 / 200, 5 / 200)


@pytest.mark.parametrize("hop", [{"latency": "1s"}, {"queue": {"records": 5}, "batch": {"delay": "5s"}}])
def test_a_hop_that_may_overflow_by_itself_has_no_upper_limit(cli, hop):
    checked = logwitness.check(scenario(behind(hop, outage(per_episode=0.1))))
    [found] = checked.topologies
    assert (found.range.low, found.range.high, found.estimate) == (0.1, 1, None)
    assert [point.parts for point in found.weak_points] == [["db"], ["hop"]]
    assert "no upper limit" in checked.warnings[0]


@pytest.mark.parametrize("seed", range(20))
def test_a_diagram_gives_the_probability_that_enumeration_gives(seed):
    rng, diagram = random.Random(seed), Diagram()
    chances = [rng.random() for _ in range(6)]
    states = list(itertools.product([False, True], repeat=6))
    events = [(diagram.draw(p), {state for state in states if state[n]}) for n, p in enumerate(chances)]
    for _ in range(8):
        inputs, count = rng.sample(events, 3), rng.randint(1, 3)
        node = diagram.at_least(count, [Maybe(node, node) for node, _ in inputs]).surely
        where = {state for state in states if sum(state in each for _, each in inputs) >= count}
        other, excepted = rng.choice(events)
        events += [(node, where), (diagram.unless(node, other), where - excepted)]
    for node, where in events:
        total = sum(math.prod(p if on else 1 - p for p, on in zip(chances, state, strict=True)) for state in where)
        assert diagram.chance(node) == pytest.approx(total)
