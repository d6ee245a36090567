"""Warnings about what is written in a scenario and can have no effect, or makes the results mislead."""

from collections.abc import Iterator

from logwitness.auditor.rules import RULES, learns
from logwitness.base.text import listing
from logwitness.sim.scenario.length import RunLength
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import idle_faults


def topology_warnings(name: str, setup: Setup, *, is_replayed: bool) -> Iterator[str]:
    topology, trajectory = setup.topologies[name], setup.agents.trajectory
    reached = {part for role in topology.routes for part in topology.reached_by(role)}
    if unused := sorted({*topology.stores, *topology.hops} - reached - {topology.outlines}):
        yield f"In {name}, no route leads to {listing(unused)}."
    if topology.outlines and not is_replayed and not (trajectory and trajectory.outlines):
        yield (
            f"In {name}, `outlines` has no effect here. It is used by `logwitness replay`, or with `agents.trajectory` "
            "(unless that has `outlines: false`)."
        )
    for hop_name, hop in topology.hops.items():
        if hop.preset and not isinstance(hop.to, str) and len(hop.to.members) > 1 and hop.to.unlike_shippers:
            yield f"In {name}, {hop_name} {hop.to.unlike_shippers}"
    for fault in idle_faults(setup.layout(name)):
        why = "no record comes to its targets."
        if fault.sides:
            why = "neither side writes straight to the other. Stores and shared hops are in no zone unless put there."
        yield f"In {name}, the {fault.label} has no effect: {why}"
    if _misleads_learning(setup, name):
        yield (
            f"In {name}, a skipper's shorter batches are rejected less often than others. No auditor can see that, so "
            "a rule that learns will find too many skips."
        )
    yield from erasure_warnings(name, setup)
    yield from RunLength(setup, name).warnings()


def erasure_warnings(name: str, setup: Setup) -> Iterator[str]:
    if not setup.layout(name).meets_erasure:
        return
    if weighing := sorted({"probability", "triage"} & {*setup.audit.rules}):
        yield (
            f"Skippers erase, and a missing record counts for nothing in {listing(weighing)}. So the chance of a gap "
            "is understated where records are gone, and overstated where they are not."
        )
    topology = setup.topologies[name]
    if topology.hops or any(fault.harm.delay or fault.harm.holds_s for fault in topology.faults):
        yield (
            "A record that is still on its way when its episode ends escapes erasure, so a delay looks like "
            "protection. A skipper that waited would take it too: the high end of `check`'s range allows for that."
        )


def _misleads_learning(setup: Setup, topology: str) -> bool:
    faults = setup.topologies[topology].faults
    by_length = any(fault.harm.rejects_batch and fault.timing == "per_record" for fault in faults)
    return by_length and bool(setup.agents.withhold) and any(learns(RULES[rule]) for rule in setup.audit.rules)
