"""The names that a topology defines, gathered before it is validated so that each use of one can be checked.

Where the definitions are broken the names are None. That is reported there, and no use is then checked.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from logwitness.base.errors import Invalid
from logwitness.base.settings import names_in
from logwitness.base.units import parse_count
from logwitness.stores.cluster import NODE, ZONE, Cluster
from logwitness.stores.faults.partition import SIDE
from logwitness.stores.hop import MAX_POOL
from logwitness.stores.routes import DESTINATION

MEMBER = "store, hop, role or replica"


def note_names(topology: dict[str, Any], context: dict[str, Any]) -> None:
    stores, hops = names_in(topology.get("stores")) or None, names_in(topology.get("hops"))
    domains, replicas = names_in(topology.get("domains")), context.get("replicas")
    agents = instances = None
    try:
        cluster = None if topology.get("cluster") is None else Cluster.model_validate(topology["cluster"])
        if replicas and isinstance(written := topology.get("hops") or {}, dict):
            agents = [*replicas, *(f"{role}/{number}" for role, count in replicas.items() for number in range(count))]
            owners = {"role": list(replicas), "replica": agents, "node": range(cluster.nodes if cluster else 0)}
            instances = [*written, *(f"{name}/{each}" for name in written for each in _owners(written[name], owners))]
    except (ValidationError, Invalid):
        cluster = agents = domains = None
    if cluster and domains is not None:
        domains = [*domains, *cluster.domains]
    members = [*stores, *(instances or ()), *agents] if stores and agents else None
    context.update({"store": stores, "hop": instances, "role or replica": agents, MEMBER: members})
    context["domain"] = [*domains, NODE, ZONE] if cluster and domains else domains
    context[SIDE] = [*domains, *members] if members and domains is not None else None
    context[DESTINATION] = [*stores, *hops] if stores and hops is not None else None


def _owners(hop: object, by_per: dict[str, Any]) -> Sequence[object]:
    if not isinstance(hop, dict):
        return ()
    owners: Sequence[object] = by_per.get(str(hop.get("per")), ())
    return owners or range(min(parse_count(hop.get("replicas") or 0), MAX_POOL))
