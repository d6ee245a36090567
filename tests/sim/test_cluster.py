"""Placement, turns that move away from a replica that is down, partitions, and traffic with a shape."""

import numpy as np
import pytest
from helpers import behind, losses, outage, outcome, read_lines, run_cell, scenario, shared

import logwitness
from logwitness.agents.arrivals import Arrivals
from logwitness.agents.traffic import Traffic
from logwitness.base.distributions import Distribution
from logwitness.sim.scenario.load import load_scenario

TWO_ZONES = {"cluster": {"zones": 2}}
HOPS = {
    "sdk": {"per": "replica", "to": "agent"},
    "agent": {"per": "node", "to": "gateway"},
    "gateway": {"replicas": 2, "to": "db"},
}


def domains(**written):
    topology = shared(cluster={"zones": 2, "nodes": 4}, hops=HOPS, routes="sdk", domains=written)
    layout = load_scenario(scenario(topology, agents={"replicas": {"executor": 3}})).variants[0].setup.layout("t")
    return {name: {part.label for part in parts} for name, parts in layout.domains.items()}


def test_replicas_and_pools_are_dealt_over_the_nodes():
    placed = domains()
    assert [placed[f"node/{node}"] - {f"agent/{node}"} for node in range(4)] == [
        {"planner/0", "verifier/0"},
        {"executor/0", "gateway/0"},
        {"executor/1", "gateway/1"},
        {"executor/2"},
    ]
    assert placed["zone/1"] == placed["node/1"] | placed["node/3"] >= {"agent/1", "agent/3"}


def test_what_is_written_in_a_domain_runs_there():
    placed = domains(**{"zone/1": ["executor"], "node/0": ["db", "gateway/1"]})
    assert placed["zone/1"] >= {"executor/0", "executor/1", "executor/2"}
    assert placed["zone/0"] == {"planner/0", "gateway/0", "gateway/1", "agent/0", "agent/2", "db"}


def test_each_role_has_its_own_work_time_and_replicas(tmp_path):
    agents = {"work": {"executor": "30s"}, "replicas": {"verifier": 3}}
    stored = read_lines(run_cell(tmp_path, agents=agents) / "stores/db.jsonl")
    assert {(row["role"], row["time"] - row["episode"], row.get("replica", 0)) for row in stored} == {
        ("planner", 2, 0),
        ("executor", 32, 0),
        *(("verifier", 34, replica) for replica in range(3)),
    }


@pytest.mark.slow
@pytest.mark.parametrize("agents", [{}, {"receipts": True}, {"trajectory": True}], ids=repr)
def test_a_lost_zone_costs_only_the_turns_that_had_begun(agents):
    def lost(**placement):
        topology = shared(outage(domains="zone/0", at="50.5s", lasts="100s"), **placement)
        return sum(losses(topology, agents={"replicas": 2, **agents}, seeds=range(8)).values())

    by_hand = {"domains": {"zone/0": ["planner/0", "executor/0", "verifier/0"]}}
    assert lost(**TWO_ZONES) / lost(**by_hand) == pytest.approx(2 / 100, rel=0.5)


def test_turns_wait_while_all_of_a_roles_replicas_are_down(tmp_path):
    cell = run_cell(tmp_path, shared(outage(agents="executor", at="50.5s", lasts="100s"), cluster={}))
    assert [row["episode"] for row in read_lines(cell / "truth/ledger.jsonl")] == [47] * 3 + [48] * 3
    times = [round(row["time"], 3) for row in read_lines(cell / "stores/db.jsonl") if row["role"] == "executor"]
    assert times.count(152.5) == 100 * 3


def test_a_topology_without_a_cluster_is_not_moved_by_one_beside_it():
    plain = shared(outage(agents="executor/0", at="50s", lasts="50s"))
    written = scenario(plain, agents={"replicas": 2})
    both = logwitness.run(written | {"topologies": {"cluster": plain | TWO_ZONES, "t": plain}})
    assert both.row("t").lost == logwitness.run(written).row().lost != both.row("cluster").lost


@pytest.mark.parametrize(
    ("between", "share"),
    [
        (["zone/0", "zone/1"], 0.5),
        (["zone/1", "zone/0"], 0.5),
        ("zone/1", 0.5),
        ("db", 1),
        ([["executor"], "db"], 1 / 3),
    ],
)
def test_a_partition_takes_what_must_cross_it(between, share):
    fault = {"kind": "partition", "between": between, "at": "50s", "lasts": "100s"}
    topology = behind({"per": "replica"}, domains={"zone/0": "db"}, **TWO_ZONES) | {"faults": [fault]}
    lost = losses(topology, agents={"replicas": 2}, seeds=range(4))
    assert lost == {("hop to db", "partition"): pytest.approx(share * 4 * 900, rel=0.08)}


def test_a_balancer_keeps_to_its_own_side_of_a_partition():
    hops = {"sdk": {"per": "replica", "retry": {"deadline": "1m"}, "to": "pool"}, "pool": {"replicas": 2, "to": "db"}}
    fault = {"kind": "partition", "between": ["zone/0", "zone/1"], "at": "20s", "lasts": "1h"}
    result = outcome(shared(hops=hops, routes="sdk", **TWO_ZONES) | {"faults": [fault]}, agents={"replicas": 2})
    assert (result.losses, result.hops[0].retried > 0) == ([], True)


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "partition", "between": ["zone/0", "zone/1"]},
        {"kind": "partition", "between": ["executor", "db"]},
        {"kind": "crash", "domains": "node/7"},
    ],
    ids=repr,
)
def test_a_fault_that_can_touch_no_record_is_pointed_out(fault):
    topology = behind({}, cluster={"zones": 2, "nodes": 8}) | {"faults": [fault | {"at": "9s", "lasts": "9s"}]}
    [warning] = logwitness.check(scenario(topology)).warnings
    assert "has no effect" in warning


class TestTraffic:
    @pytest.mark.parametrize("shape", [[1, 3], [0, 1, 0, 3], [2]], ids=repr)
    def test_episodes_follow_the_shape_at_the_same_mean_rate(self, shape):
        traffic = Traffic.model_validate({"every": "100s", "shape": shape})
        starts_s = Arrivals(Distribution("fixed", 0.5), traffic).start_times(2000, seed=1)
        counts, _ = np.histogram(starts_s % 100, len(shape), (0, 100))
        assert counts == pytest.approx(2000 * np.array(shape) / sum(shape), abs=10)
        assert 950 < starts_s[-1] < 1000
        assert (np.diff(starts_s) > 0).all()

    def test_a_queue_overflows_only_at_the_peak(self):
        def lost(at):
            topology = behind({"queue": {"records": 90}, "retry": {"growth": 1}}, outage(at=at, lasts="15s"))
            return sum(losses(topology, traffic={"every": "200s", "shape": [1, 3]}).values())

        assert [lost("50s"), lost("150s")] == pytest.approx([0, 15 * 13.5 - 90], abs=12)

    @pytest.mark.parametrize(("episodes", "standing"), [(400, "passes"), (399, "cannot tell")])
    def test_no_gate_passes_on_a_part_of_the_shape(self, episodes, standing):
        written = scenario(episodes=episodes, traffic={"every": "400s", "shape": [1, 3, 0]})
        assert logwitness.run(written, require=["unjudgeable<5%"]).requirements[0].standing == standing


@pytest.mark.parametrize(
    ("topology", "keys", "told"),
    [
        (behind({"per": "node"}), {}, "hop.per: there are no nodes"),
        (behind({"per": "role", "replicas": 2}), {}, "cannot also be a pool"),
        (behind({"per": "role"}) | {"routes": {"balance": "hop"}}, {}, "hop is no pool"),
        (behind({"to": {"failover": [{"each": ["db"]}, "db"]}}), {}, "only be split for the whole"),
        (shared() | {"routes": {"balance": ["db"], "by": "episod"}}, {}, "routes.by: 'episod' is not allowed"),
        (shared(cluster={"zones": 3, "nodes": 2}), {}, "fewer nodes than zones"),
        (shared(domains={"zone/2": "db"}, **TWO_ZONES), {}, "the cluster has no zone/2"),
        (shared(domains={"node/0": "db", "zone/1": "db"}, **TWO_ZONES), {}, "db cannot be both here and in node/0"),
        (shared(outage(at=0, lasts="1s", answer=429)), {}, "make of a status"),
        (shared(outage(domains="node", at=0, lasts="1s")), {}, "unknown domain 'node'"),
        (shared(outage(agents="verifier/1", at=0, lasts="1s")), {"agents": {"replicas": {"executor": 2}}}, "unknown"),
        (shared(), {"agents": {"work": {"executer": "1s"}}}, "unknown role 'executer'"),
        (shared(), {"agents": {"work": {"exponentail": "1s"}}}, "unknown distribution"),
        (shared(), {"traffic": {"shape": [0, 0]}}, "no episode would ever start"),
        (shared(outage(at="2026-03-01T14:00:00Z", lasts="1s")), {}, "needs the time at which the run starts"),
        (shared(outage(at="2026-03-01T14:00Z", lasts="1s")), {"start": "2026-03-01T13:00"}, "has a time zone"),
        (shared(outage(at=["1s", "2026-03-01"], lasts="1s")), {"start": "2026-03-02"}, "at[1]: '2026-03-01' is before"),
        (shared(outage(every="1m")), {}, "'lasts' is missing"),
        (shared(outage(every="1m", lasts="2m")), {}, "longer than the time between"),
        (shared(outage(mtbf="1h", mttr="1m", stagger="1m")), {}, "cannot be timed by"),
        (shared(outage(per_write=0.1, answer="hang")), {}, "waits until the fault is over"),
        (shared({"kind": "partition", "between": ["db", "planner"], "at": 0, "lasts": "1s"}), {}, "no other target"),
        (shared({"kind": "size_limit"}), {}, "needs one of"),
        (shared({"kind": "sampling"}), {}, "needs `keep` or a timing"),
    ],
)
def test_mistakes_are_told(topology, keys, told):
    with pytest.raises(logwitness.InputError) as raised:
        logwitness.check(scenario(topology, **keys))
    [problem] = raised.value.problems
    assert told in problem.cause
