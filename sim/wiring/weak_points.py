"""Minimal cut sets: each smallest set of components whose failure darkens a duty, with a rough share of episodes."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import msgspec

from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.state import State, Writer
from logwitness.stores.causes import Cause, expand
from logwitness.stores.faults.fault import TIMED
from logwitness.stores.layout import Component
from logwitness.stores.routes.route import Route

MAX_ORDER = 6
MAX_CUTS = 2000
_SILENCING = ("outage", "crash", "wipe", "disk_full", "sampling", "poison")

Cut = frozenset[int]


def silences(cause: Cause) -> bool:
    """Whether it takes everything that its members are sent while it is active."""
    return (
        cause.fault.kind in _SILENCING
        and cause.fault.timing in (*TIMED, "per_episode")
        and cause.fault.capacity is None
    )


class WeakPoint(msgspec.Struct, frozen=True):
    parts: list[str]
    """Components, domains or common causes that must fail together. `sdk/*` stands for any one instance."""
    share: float | None
    """Roughly, of episodes. None if the scenario gives no downtime for one of the parts."""
    incidents: float | None = None
    """How many times in a second the parts come to be down together, if they fail at random."""


@dataclass
class _Unit:
    """Something that fails as one."""

    label: str
    members: frozenset[Component]
    causes: list[Cause]


class WeakPoints:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.layout, self.queues = setup, setup.layout(topology), Queues(setup, topology)
        self.complete = True
        """False if there were too many sets, or too large ones, to list them all."""
        parts = [part for part in self.layout.components if part.sort != "agent"]
        units = {(part.label, frozenset([part])): list[Cause]() for part in parts}
        units |= {(name, frozenset(self.layout.domain(name))): [] for name in self.layout.topology.domains}
        for cause in filter(silences, expand(self.layout)):
            same = next((key for key in units if key[0] == cause.target and key[1] <= cause.members), None)
            units[cause.target, cause.members] = [*units.pop(same or ("", frozenset()), []), cause]
        self._units = [_Unit(label, members, causes) for (label, members), causes in units.items()]

    @cached_property
    def found(self) -> list[WeakPoint]:
        """Single points of failure first, and then by share."""
        roles, receipts = self.layout.roles, self.setup.agents.receipts
        silent = {role: self._any(self._of_writer(w) for w in self.layout.writers if w[0] == role) for role in roles}
        pairs = zip(roles, [*roles[1:], roles[0]], strict=True)
        cuts = self._any(
            self._all([silent[role], silent[after]]) if receipts else silent[role] for role, after in pairs
        )

        alike: dict[tuple[str, ...], list[WeakPoint]] = defaultdict(list)
        for cut in cuts:
            point = self._rate([self._units[index] for index in sorted(cut)])
            alike[tuple(point.parts)].append(point)
        merged = [
            WeakPoint(list(parts), _total(p.share for p in same), _total(p.incidents for p in same))
            for parts, same in alike.items()
        ]
        return sorted(merged, key=lambda point: (len(point.parts), -(point.share or 0), point.parts))

    @property
    def estimate(self) -> float:
        """Of the unjudgeable share, from the cut sets and the loss at the source."""
        agents = self.setup.agents
        thin = [self.setup.record_loss ** (agents.fields + agents.receipts)] * len(agents.roles)
        return 1 - math.prod(1 - min(share, 1.0) for share in [*thin, *(point.share or 0.0 for point in self.found)])

    def _rate(self, units: list[_Unit]) -> WeakPoint:
        parts = sorted(self._generic(unit) for unit in units)
        if not all(unit.causes for unit in units):
            return WeakPoint(parts, None)
        state = State(self.queues, frozenset().union(*(unit.members for unit in units)))
        together = math.prod(1 - math.prod(1 - self._share(cause) for cause in unit.causes) for unit in units)
        share = together * state.dark_share(self.setup.agents.receipts)
        causes = [cause for unit in units for cause in unit.causes]
        holds_s = self.queues.holds_s(state.stalled_hops())
        if all(cause.fault.at is not None and cause.fault.kind != "wipe" for cause in causes):
            return WeakPoint(parts, share * max(0.0, 1 - holds_s / max(1e-9, *(c.fault.down.mean for c in causes))))
        if any(cause.fault.timing != "random" or not cause.share for cause in causes):
            return WeakPoint(parts, share)
        # The overlap ends as soon as any part comes back, and the hops before it make up for its last stretch.
        ending = sum(sum(1 / c.cycle_s for c in unit.causes) / sum(c.share for c in unit.causes) for unit in units)
        return WeakPoint(parts, share * math.exp(-ending * holds_s), together * ending)

    def _share(self, cause: Cause) -> float:
        fault, busy_s = cause.fault, self.setup.horizon or self.setup.busy_s
        if fault.at is not None:
            began_s = 0.0 if fault.kind == "wipe" else fault.at
            return max(0.0, min(fault.at + fault.down.mean, busy_s) - began_s) / busy_s if busy_s else 0.0
        if fault.kind == "wipe":  # A record is lost if a wipe comes between its writing and the end.
            wipes = busy_s / cause.cycle_s
            return max(cause.share, 1 + math.expm1(-wipes) / wipes if wipes else 0.0)
        return cause.share

    def _generic(self, unit: _Unit) -> str:
        instance = next((part for part in unit.members if part.label == unit.label and part.replica is not None), None)
        if instance and (instance.sort == "hop" or self.layout.replicas > 1):
            return f"{instance.name}/*"
        return unit.label

    def _of_writer(self, writer: Writer) -> list[Cut]:
        own = self._hitting(Component("agent", writer[0], None, writer[1]))
        return self._any([own, self._of_route(self.layout.topology.routes[writer[0]], writer, needs_quorum=False)])

    def _of_route(self, route: Route, writer: Writer, needs_quorum: bool) -> list[Cut]:
        if isinstance(route, str):
            hop, own = self.layout.topology.hops.get(route), self._hitting(self.layout.instance(route, *writer))
            return self._any([own, self._of_route(hop.to, writer, self.queues.backs_up(route))]) if hop else own
        members = [self._of_route(member, writer, needs_quorum) for member in route.members]
        failing = len(members) - (route.need if needs_quorum else 1) + 1
        return self._any(map(self._all, islice(combinations(members, failing), MAX_CUTS)))

    def _hitting(self, part: Component) -> list[Cut]:
        return [frozenset([index]) for index, unit in enumerate(self._units) if part in unit.members]

    def _all(self, options: Iterable[list[Cut]]) -> list[Cut]:
        cuts: list[Cut] = [frozenset()]
        for option in options:
            self.complete &= len(cuts) * len(option) <= 20 * MAX_CUTS
            cuts = self._any([list(islice((cut | more for cut in cuts for more in option), 20 * MAX_CUTS))])
        return cuts

    def _any(self, options: Iterable[list[Cut]]) -> list[Cut]:
        """Without any set that holds a smaller one."""
        kept: dict[Cut, None] = {}
        for cut in sorted({cut for option in options for cut in option}, key=lambda cut: (len(cut), sorted(cut))):
            if any(
                frozenset(part) in kept
                for size in range(1, min(len(cut), MAX_ORDER + 1))
                for part in combinations(cut, size)
            ):
                continue
            if len(cut) > MAX_ORDER or len(kept) == MAX_CUTS:
                self.complete = False
                break
            kept[cut] = None
        return list(kept)


def _total(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(f"{sum(known):.6g}") if known else None
