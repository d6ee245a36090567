"""How far each duty's evidence is in the hands of its own role, whether or not skippers are set to erase."""

from collections import defaultdict
from collections.abc import Collection

import msgspec

from logwitness.base.role_graph import Receipt
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.state import State
from logwitness.stores.component import Component


class DutyCheck(msgspec.Struct, frozen=True):
    duty: str
    independent_witnesses: list[str]
    """Its witnesses whose receipts get to a store that is none of its role's, and that fails apart from those."""
    erasable_stores: list[str]
    """The stores from which its role could remove records."""
    can_erase_all: bool
    """Whether its role could remove every record about it, but for the receipts of roles that cover for it."""


def check_duties(wiring: Wiring) -> list[DutyCheck]:
    return [_check_duty(wiring, duty) for duty in range(len(wiring.layout.roles))]


def _check_duty(wiring: Wiring, duty: int) -> DutyCheck:
    workflow, roles, topology = wiring.workflow, wiring.layout.roles, wiring.layout.topology
    witnesses = [each for each in workflow.witnesses(duty) if Receipt(duty, each) not in workflow.covered]
    own, erasable = wiring.layout.reached[roles[duty]] & topology.stores.keys(), topology.erasable_by(roles[duty])
    return DutyCheck(
        duty=roles[duty],
        independent_witnesses=_heard_without(wiring, own | _failing_with(wiring, own), witnesses),
        erasable_stores=erasable,
        can_erase_all=not _heard_without(wiring, erasable, [duty, *witnesses]),
    )


def _failing_with(wiring: Wiring, stores: set[str]) -> set[str]:
    """Give the stores that share a domain with any of these, or fail at the same moments as one.

    A link goes by the name of where it leads. A fault that is always on has no such moments.
    """
    by_moment: dict[object, set[Component]] = defaultdict(set)
    for cause in wiring.queues.causes:
        if cause.fault.timing != "always":
            by_moment[cause.stream if cause.at_s is None else cause.at_s] |= cause.members
    together = [*wiring.layout.domains.values(), *by_moment.values()]
    groups = ({part.name for part in parts if part.sort in ("store", "link")} for parts in together)
    return {name for group in groups if group & stores for name in group}


def _heard_without(wiring: Wiring, stores: Collection[str], roles: list[int]) -> list[str]:
    """Name those of the roles that, while all is up, surely get each record to some store other than these."""
    shares = State(wiring, refusing=(), losing={Component("store", name) for name in stores}).silent_shares()
    return [wiring.layout.roles[role] for role in roles if not shares[role]]
