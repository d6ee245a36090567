"""A cluster's nodes and zones, and where on them each replica runs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Annotated, Any, Self

from pydantic import model_validator

from logwitness.base.errors import Invalid
from logwitness.base.settings import Count, Settings, between

NODE, ZONE = "node", "zone"
MAX_NODES = 100


class Cluster(Settings):
    """The domains `node/0`, `zone/0` and so on. Node n is in zone n modulo the number of zones."""

    zones: Annotated[Count, between(1, MAX_NODES)] = 1
    nodes: Annotated[Count, between(1, MAX_NODES)] = 1
    """The number in all. By default each zone has one."""

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if isinstance(data, dict) and data.get("nodes") is None:
            return data | {"nodes": data.get("zones")}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.nodes < self.zones:
            raise Invalid("there are fewer nodes than zones", "Give the number of nodes in all zones.", ("nodes",))
        return self

    @property
    def domains(self) -> dict[str, range]:
        """The nodes of each domain."""
        nodes = {f"{NODE}/{node}": range(node, node + 1) for node in range(self.nodes)}
        return nodes | {f"{ZONE}/{zone}": range(zone, self.nodes, self.zones) for zone in range(self.zones)}

    def check_written(self, written: Mapping[str, Iterable[str]]) -> None:
        """Refuse a node or zone that it does not have, and a part that is written in two places."""
        domains, places = self.domains, dict[str, str]()
        for name, members in written.items():
            if name not in domains:
                if name.startswith((f"{NODE}/", f"{ZONE}/")):
                    remedy = "Nodes and zones are counted from 0. Use one that it has, or enlarge it."
                    raise Invalid(f"the cluster has no {name}", remedy, ("domains", name))
                continue
            for member in members:
                if set(domains[other := places.setdefault(member, name)]).isdisjoint(domains[name]):
                    remedy = "Keep one. For copies in several places, use a store for each, or a pool."
                    raise Invalid(f"{member} cannot be both here and in {other}", remedy, ("domains", name))

    def deal(self, replicas: Iterable[str], written_in: Mapping[str, str]) -> dict[str, int]:
        """Give each replica a node, going round them in turn. One that is written in a domain goes round that."""
        domains, dealt, placed = self.domains, Counter[str](), {}
        anywhere = cycle(range(self.nodes))
        for replica in replicas:
            if domain := written_in.get(replica):
                placed[replica] = domains[domain][dealt[domain] % len(domains[domain])]
                dealt[domain] += 1
            else:
                placed[replica] = next(anywhere)
        return placed
