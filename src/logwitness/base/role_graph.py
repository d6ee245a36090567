"""Who hands work to whom, and so who witnesses each duty. Agents and their auditor both take that from here.

A role and its duty go by the same index. Work starts at role 0, and the roles that hand it to nobody report back there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import check_known

Names = Mapping[str, Sequence[str]]
"""For some roles, the names of other roles."""


class Receipt(NamedTuple):
    duty: int
    witness: int


@dataclass(frozen=True)
class RoleGraph:
    hands_to: tuple[tuple[int, ...], ...]
    """For each role, the roles that it hands its work to."""

    def witnesses(self, duty: int) -> tuple[int, ...]:
        """Give the roles that write a receipt on a duty, if receipts are on."""
        return self.hands_to[duty] or (0,)

    def subjects(self, role: int) -> tuple[int, ...]:
        """Give the duties on which a role writes receipts: those whose work it waits for."""
        return tuple(each.duty for each in self.receipts if each.witness == role)

    def handed_by(self, role: int) -> tuple[int, ...]:
        """Give the roles that must be done before this one's turn begins."""
        return self.subjects(role) if role else ()

    @cached_property
    def receipts(self) -> tuple[Receipt, ...]:
        """Every receipt of an episode, in the order of the duties."""
        return tuple(Receipt(duty, witness) for duty in range(len(self.hands_to)) for witness in self.witnesses(duty))

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The roles, each after all that hand it work."""
        return tuple(
            TopologicalSorter({role: self.handed_by(role) for role in range(len(self.hands_to))}).static_order()
        )

    @property
    def is_chain(self) -> bool:
        """Whether work passes through the roles in the order in which they are listed."""
        return self == chain_of(len(self.hands_to))


@cache
def chain_of(roles: int) -> RoleGraph:
    return RoleGraph((*((role,) for role in range(1, roles)), ()))


def role_graph(roles: Sequence[str], flow: Names | None) -> RoleGraph:
    """Give the graph of a flow that has been checked. With no flow, it is the chain."""
    if flow is None:
        return chain_of(len(roles))
    return RoleGraph(tuple(tuple(sorted(map(roles.index, flow.get(role, ())))) for role in roles))


def check_flow(roles: Sequence[str], flow: Names) -> None:
    """Raise Invalid unless work from the first role comes to every other, and never comes round again."""
    for role, onward in flow.items():
        for name in (role, *onward):
            check_known(name, "role", roles, (role,))
    try:
        TopologicalSorter(flow).prepare()
    except CycleError as error:
        cycle = error.args[1][:0:-1]
        start = cycle.index(min(cycle, key=roles.index))
        cycle = [*cycle[start:], *cycle[: start + 1]]
        remedy = "Remove one of these hand-offs. A role that hands work to nobody reports back to the first by itself."
        raise Invalid(f"the roles form a cycle: {' -> '.join(cycle)}", remedy, (cycle[-2],)) from None
    # With no cycle, whatever cannot be reached lies behind a role to which nobody hands work.
    handed_work = {name for onward in flow.values() for name in onward}
    if unreachable := [role for role in roles[1:] if role not in handed_work]:
        role = unreachable[0]
        cause = f"{quote(role)} is unreachable: work starts at {quote(roles[0])}, and no role hands it any"
        remedy = "Hand work to it, or take it out of `roles`. If work starts there, put it first in `roles`."
        raise Invalid(cause, remedy, (role,) if role in flow else ())


def covered_receipts(roles: Sequence[str], graph: RoleGraph, covers_for: Names) -> tuple[Receipt, ...]:
    """Give the receipts that always say done. Raises Invalid for a role that does not witness the one it covers for."""
    covered = []
    for role, others in covers_for.items():
        for other in others:
            receipt = Receipt(roles.index(other), roles.index(role))
            if receipt not in graph.receipts:
                subjects = ", ".join(roles[duty] for duty in graph.subjects(receipt.witness))
                cause = f"{quote(role)} writes no receipt on {quote(other)}"
                raise Invalid(cause, f"Name a role whose work it is handed: {subjects}.", (role,))
            covered.append(receipt)
    return tuple(sorted(covered))
