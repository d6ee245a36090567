"""A topology as written: stores, hops, the routes to them, failure domains and faults."""

from collections import Counter
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    Field,
    PrivateAttr,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import (
    Distinct,
    Name,
    Number,
    OneOrMany,
    Settings,
    as_list,
    refers_to,
)
from logwitness.base.yamlfile import KeyPath
from logwitness.stores.cluster import Cluster
from logwitness.stores.faults import WrittenFault
from logwitness.stores.hop import Hop
from logwitness.stores.names import MEMBER, note_names
from logwitness.stores.routes import WrittenRoute, kind_of, parse_route
from logwitness.stores.routes.route import Group, Route, destinations, groups_in, share_sent_to
from logwitness.stores.stages import Stages
from logwitness.stores.store_settings import Store

MAX_PARTS = 100
MAX_HOPS = 30
MAX_STAGES = 200
MAX_COPIES = 1000


class WrittenGroup(NamedTuple):
    path: KeyPath
    """The key of the topology under which it stands."""
    group: Group


class DrawNames(NamedTuple):
    """The names of the random streams of one cause of a fault."""

    stream: str
    phase: tuple[object, ...]


class Topology(Settings):
    cluster: Cluster | None = None
    """Zones and nodes, over which the replicas of roles and pools are dealt. One that is down takes no new turns."""
    stores: Annotated[dict[Name, Store], Field(min_length=1, max_length=MAX_PARTS), Distinct]
    """A list of names, or a mapping of name to settings."""
    hops: Annotated[dict[Name, Hop], Field(max_length=MAX_HOPS)] = Field(default_factory=dict)
    routes: dict[Annotated[str, refers_to("role")], WrittenRoute]
    """Where each role writes, or one route for them all."""
    outlines: Annotated[str, refers_to("store")] | None = None
    """A store that no route leads to. Each agent sends it the copy of each seal's outline, and nothing else."""
    domains: dict[Name, Annotated[tuple[Annotated[str, refers_to(MEMBER)], ...], OneOrMany, Field(min_length=1)]] = (
        Field(default_factory=dict)
    )
    """Hosts, zones or regions, and what each holds. They may overlap."""
    faults: Annotated[tuple[WrittenFault, ...], Field(max_length=MAX_PARTS)] = ()
    price: Number = 0.0
    """What it costs besides its stores and hops, such as for zones or receipts."""

    _borrowed_draws: Mapping[str, DrawNames] = PrivateAttr(default_factory=dict)

    @property
    def borrowed_draws(self) -> Mapping[str, DrawNames]:
        """The streams that causes use in place of their own, by the names of their own."""
        return self._borrowed_draws

    def borrowing(self, draws: Mapping[str, DrawNames]) -> Self:
        copy = self.model_copy()
        copy._borrowed_draws = draws
        return copy

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if isinstance(data, dict):
            note_names(data, context)
        return data

    @field_validator("stores", mode="before", json_schema_input_type=str | list[Name] | dict[Name, Store | None])
    @classmethod
    def _named_stores(cls, stores: object) -> object:
        if not isinstance(names := as_list(stores), list):
            return stores
        for index, name in enumerate(names):
            if isinstance(name, dict | list) or name is None:
                raise Invalid(f"{quote(name)} is not a name", "Write [a, b], or {a: {backend: sqlite}}.", (index,))
            if name in names[:index]:
                raise Invalid(f"{quote(name)} is given twice", "Remove or rename one.", (index,))
        return dict.fromkeys(names)

    @field_validator("hops")
    @classmethod
    def _chain_ends(cls, hops: dict[str, Hop], info: ValidationInfo) -> dict[str, Hop]:
        for name in hops:
            if name in info.data.get("stores", ()):
                raise Invalid(f"{quote(name)} names both a hop and a store", "Rename one of them.", (name,))
        try:
            TopologicalSorter({name: hop.destinations for name, hop in hops.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            cause = f"the hops form a cycle: {' -> '.join(cycle)}"
            raise Invalid(cause, "Point one of them at a store.", (cycle[0], "to")) from None
        return hops

    @field_validator("routes", mode="wrap", json_schema_input_type=WrittenRoute)
    @classmethod
    def _every_role(cls, written: object, by_role: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
        roles = (info.context or {}).get("role") or ()
        if not isinstance(written, dict) or (kind_of(written) and set(written).isdisjoint(roles)):
            return dict.fromkeys(roles, parse_route(written, info))
        routes = by_role(written)
        if missing := [role for role in roles if role not in routes]:
            raise Invalid(f"no route for {', '.join(missing)}", f"Add `{missing[0]}:` and a store or hop.")
        return routes

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, hop in self.hops.items():
            if hop.per == "node" and self.cluster is None:
                raise Invalid("there are no nodes", "Add `cluster: {nodes: 3}` to the topology.", ("hops", name, "per"))
        for path, group in self.groups():
            hop_or_none = self.hops.get(group.members[0]) if isinstance(group.members[0], str) else None
            if group.spreads_over_pools and len(group.members) == 1 and hop_or_none and hop_or_none.per != "shared":
                cause = f"{group.members[0]} is no pool: each writer has its own instance of it"
                raise Invalid(cause, "Give it `replicas` in place of `per`, or write to it directly.", path)
        if self.outlines and any(self.outlines in self.reached_by(role) for role in self.routes):
            cause = f"a route leads to {self.outlines}, and outlines need a store of their own"
            raise Invalid(cause, "Add a store for them.", ("outlines",))
        if self.cluster:
            self.cluster.check_written(self.domains)
        names = Counter([*self.stores, *(stage.name for stage in Stages(self.hops))])
        if (stages := names.total() - len(self.stores)) > MAX_STAGES:
            cause = f"pools and `each` make {stages:,} queues, past the limit of {MAX_STAGES}"
            raise Invalid(cause, "Use smaller pools.", ("hops",))
        if twice := [name for name, count in names.items() if count > 1]:
            raise Invalid(f"{quote(twice[0])} also names a part of another hop", "Rename it.", ("hops",))
        return self

    def reached_by(self, role: str) -> set[str]:
        """Give the stores and hops that a role's records can get to."""
        reached: set[str] = set()
        frontier = destinations(self.routes[role])
        while frontier:
            if (name := frontier.pop()) not in reached:
                reached.add(name)
                frontier += self.hops[name].destinations if name in self.hops else []
        return reached

    def erasable_by(self, role: str) -> list[str]:
        """List the stores from which a role could remove records."""
        reached = self.reached_by(role)
        return [name for name, store in self.stores.items() if name in reached and not store.append_only]

    def groups(self) -> list[WrittenGroup]:
        """List every route that is more than a name, wherever it is written."""
        routes = {("routes", role): route for role, route in self.routes.items()}
        onward = {("hops", name, "to"): hop.to for name, hop in self.hops.items()}
        return [
            WrittenGroup(path, group)
            for path, route in [*routes.items(), *onward.items()]
            for group in groups_in(route)
        ]

    def load_shares(self, role: str) -> dict[str, float]:
        """Give, for each hop, the largest share of a role's records that it may be sent."""
        shares: dict[str, float] = {}
        for name in self.hop_chain():
            forwarded = sum(share * share_sent_to(self.hops[sender].to, name) for sender, share in shares.items())
            shares[name] = min(1.0, share_sent_to(self.routes[role], name) + forwarded)
        return shares

    def hop_chain(self) -> dict[str, list[str]]:
        """Give, for each hop, the hops that it sends to. A hop comes after all that send to it."""
        onward = {name: [each for each in hop.destinations if each in self.hops] for name, hop in self.hops.items()}
        return {name: onward[name] for name in reversed(list(TopologicalSorter(onward).static_order()))}

    def copies(self, role: str, ends: Collection[str]) -> float:
        """Count the copies of a role's record that reach these stores or hops while all is well."""
        copies = dict.fromkeys(ends, 1.0)

        def copies_by(route: Route) -> float:
            if isinstance(route, str):
                return copies.get(route, 0.0)
            return sum(share * copies_by(each) for each, share in zip(route.members, route.healthy_shares, strict=True))

        for name in reversed(self.hop_chain()):
            copies.setdefault(name, copies_by(self.hops[name].to))
        return copies_by(self.routes[role])

    @property
    def most_copies(self) -> float:
        """The most copies of one record that reach the stores. Each mirror on the way multiplies them."""
        return max(self.copies(role, self.stores) for role in self.routes)

    def blocking_hops(self, role: str) -> list[str]:
        """Name the hops that can make the role's own writes wait."""
        first = [name for name in destinations(self.routes[role]) if name in self.hops]
        return [name for name in first if self.hops[name].queue.when_full == "block"]

    @property
    def can_block(self) -> bool:
        return any(self.blocking_hops(role) for role in self.routes)
