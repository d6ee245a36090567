"""What the drill does to a server for each fault, and what it cannot act out."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from logwitness.base.yamlfile import KeyPath
from logwitness.sim.engines.obstacles import Obstacle, too_many_copies
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import expand
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import REFUSES, Erases
from logwitness.stores.faults.timing import TIMED
from logwitness.stores.store_settings import Store

_DRILLED_BACKENDS = ("redis", "postgres")
MAX_SERVERS = 16
"""How many run at once."""
_GOES_DOWN = replace(REFUSES, halts=True)


class Act(Enum):
    STOP = auto()
    """It is shut down, and keeps all that it holds."""
    RESTART = auto()
    """It is shut down, and flushes if it ever does."""
    KILL = auto()
    WIPE = auto()
    FREEZE = auto()
    """It gets SIGSTOP, and the writes that waited go through after SIGCONT."""
    HANG = auto()
    """The same, but those writes are cut off first."""

    @property
    def ends_the_process(self) -> bool:
        return self not in (Act.FREEZE, Act.HANG)


def act_for(fault: Fault) -> Act | None:
    """Give the act that does a fault's harm to a server, if there is one."""
    harm = fault.harm
    if fault.sides:
        return None
    if harm.freezes:
        return Act.HANG if harm.hangs else Act.FREEZE
    if replace(harm, erases=Erases.NOTHING, grace_s=0.0, by_record=True) != _GOES_DOWN:
        return None
    if harm.erases is Erases.MEMORY:
        return Act.RESTART if harm.grace_s else Act.KILL
    return Act.WIPE if harm.erases is Erases.DISK else Act.STOP


def obstacles(setup: Setup) -> Iterator[Obstacle]:
    if setup.horizon:
        yield Obstacle(("horizon",), "a sample of a long period", "give `episodes`")
    if setup.audit.threshold == "tuned":
        yield Obstacle(("audit", "threshold"), "the runs that tune a threshold", "give a number")
    if setup.agents.cover_up.erases:
        yield Obstacle(("agents", "cover_up", "erases"), "a skipper that erases", "leave it out")
    yield from too_many_copies(setup)
    for name, topology in setup.topologies.items():
        at = ("topologies", name)
        if len(topology.stores) > MAX_SERVERS:
            yield Obstacle((*at, "stores"), f"more than {MAX_SERVERS} stores")
        for key, store in topology.stores.items():
            yield from _obstacles_in_store(store, (*at, "stores", key))
        causes = expand(setup.layout(name))
        not_stores = {cause.index for cause in causes if any(part.sort != "store" for part in cause.members)}
        for index, fault in enumerate(topology.faults):
            yield from _obstacles_in_fault(fault, (*at, "faults", index), only_stores=index not in not_stores)


def _obstacles_in_store(store: Store, at: KeyPath) -> Iterator[Obstacle]:
    if store.backend not in _DRILLED_BACKENDS:
        instead = "write `backend: redis` or `backend: postgres`"
        yield Obstacle((*at, "backend"), f"faults on a `{store.backend}` store", instead)
        return
    for key in store.options:
        yield Obstacle((*at, key), "faults on a server of yours, and only kills those that it starts", "leave it out")


def _obstacles_in_fault(fault: Fault, at: KeyPath, *, only_stores: bool) -> Iterator[Obstacle]:
    if act_for(fault) is None:
        key = next((key for key in ("retry_after", "answer") if key in fault.model_fields_set), "kind")
        if key == "kind" or fault.sides:
            yield Obstacle(
                (*at, "kind"), f"a fault of kind `{fault.kind}`", "use `outage`, `crash`, `restart` or `wipe`"
            )
        else:
            yield Obstacle((*at, key), "this answer, which a server that is down does not give", "leave it out")
    elif fault.timing not in TIMED:
        yield Obstacle((*at, fault.timing_key), f"a fault timed by `{fault.timing_key}`", "use `at`, `every` or `mtbf`")
    elif not only_stores:
        key = next(key for key in ("hops", "agents", "domains") if getattr(fault, key))
        yield Obstacle((*at, key), "a fault on hops or agents, which are no real processes", "target only stores")
