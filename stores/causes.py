"""Faults expanded to independent causes, each of which strikes a set of components together.

`joint` becomes one more failure domain: with downtime q, a cause common to all targets is active for joint·q, and
each target's own cause for (q − joint·q) / (1 − joint·q), which leaves every target down for q in all.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from logwitness.base.distributions import Distribution
from logwitness.stores.faults.fault import DRAWN, KINDS, Fault
from logwitness.stores.layout import Component, Layout


@dataclass(frozen=True)
class Cause:
    fault: Fault
    index: int
    """The fault's position in the topology."""
    target: str
    members: frozenset[Component]
    share: float
    """Of draws or of time for which it is active. 1 if it is scripted or always on."""
    cycle_s: float
    """For a random timing, the mean time from one onset to the next."""
    stream: str
    """Made of what the cause is, not of where it stands in the file, so that other faults cannot move its draws."""

    @property
    def up(self) -> Distribution:
        shape = self.fault.mtbf or Distribution("exponential", 0.0)
        return shape.with_mean(max(0.0, self.cycle_s - self.fault.down.mean))

    @property
    def label(self) -> str:
        return f"{self.fault.kind} of {self.target}"


def expand(layout: Layout) -> list[Cause]:
    """Every cause that can ever be active."""
    causes = []
    twins: Counter[str] = Counter()
    for index, fault in enumerate(layout.topology.faults):
        for target, members, share, cycle_s in _split(fault, _targets(fault, layout)):
            if members and (cycle_s < math.inf if fault.timing == "random" else share > 0):
                name = repr((fault.kind, fault.timing, target, share, cycle_s, fault.down, fault.at))
                twins[name] += 1
                causes.append(Cause(fault, index, target, members, share, cycle_s, f"{name}#{twins[name]}"))
    return causes


def _targets(fault: Fault, layout: Layout) -> dict[tuple[str, str], frozenset[Component]]:
    parts = [
        *(part for name in fault.stores for part in layout.select(name, "store")),
        *(part for name in fault.hops for part in layout.select(name, "hop")),
        *(part for name in fault.agents for part in layout.select(name, "agent")),
    ]
    targets: dict[tuple[str, str], list[Component]] = {(part.label, part.sort): [part] for part in parts}
    targets |= {(name, "domain"): layout.domain(name) for name in fault.domains}
    kind = KINDS[fault.kind]
    for members in targets.values():
        if kind.halts:
            members += [hop for part in members for hop in layout.hosted_by(part)]
        if kind.stores_only or fault.capacity is not None:
            members[:] = [part for part in members if part.sort == "store"]
    return {key: frozenset(members) for key, members in targets.items()}


def _rate(fault: Fault) -> tuple[float, float]:
    """One target's share of draws or time, and its mean time from onset to onset."""
    if fault.timing in DRAWN:
        return getattr(fault, fault.timing), math.inf
    down = fault.down.mean
    if fault.mtbf is not None:
        return down / (fault.mtbf.mean + down), fault.mtbf.mean + down
    if fault.availability is not None:
        return 1 - fault.availability, down / (1 - fault.availability) if fault.availability < 1 else math.inf
    return 1.0, math.inf


def _split(
    fault: Fault, targets: dict[tuple[str, str], frozenset[Component]]
) -> Iterator[tuple[str, frozenset[Component], float, float]]:
    share, cycle_s = _rate(fault)
    joint = 1.0 if fault.timing in ("scripted", "always") else fault.joint if len(targets) > 1 else 0.0
    if joint:
        everything = frozenset(part for members in targets.values() for part in members)
        names = ", ".join(sorted(label for label, _ in targets))
        yield f"{names} at once" if len(targets) > 1 else names, everything, joint * share, cycle_s / joint
    if joint < 1:
        thinning = (1 - joint) / (1 - joint * share)
        for (label, _), members in targets.items():
            yield label, members, share * thinning, cycle_s / thinning
