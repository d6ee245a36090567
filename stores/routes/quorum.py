"""A quorum writes to every member, and acknowledges a record as soon as enough of them have.

The copies that a failed quorum wrote stay where they are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from logwitness.base.errors import Invalid
from logwitness.base.units import parse_count
from logwitness.stores.fault_tree import Failures, all_of, at_least
from logwitness.stores.parts import Part
from logwitness.stores.routes.fanout import Fanout
from logwitness.stores.routes.route import Group, ReadMembers, RouteSite


@dataclass(frozen=True)
class Quorum(Group):
    need: int
    """How many members must take a record."""

    keys = ("quorum", "of")
    example = "{quorum: 2, of: [a, b, c]}"
    predictable = True

    @classmethod
    def parse(cls, written: Mapping[str, Any], read_members: ReadMembers) -> Self:
        members, need = read_members("of"), parse_count(written["quorum"])
        if not 1 <= need <= len(members):
            cause = f"a quorum of {need} in a group of {len(members)}"
            raise Invalid(cause, f"Use 1 to {len(members)}, or add members.", ("quorum",))
        return cls(members, need)

    @property
    def caption(self) -> str:
        return f"needs {self.need} of {len(self.members)}"

    def build(self, members: Sequence[Part], site: RouteSite) -> Part:
        return Fanout(site.env, members, self.need, wait_for_all=False)

    def failures(self, members: Sequence[Failures]) -> Failures:
        lost, spare = all_of(member.lost for member in members), len(members) - self.need
        return Failures(
            lost=lost,
            refused=at_least(spare + 1, (member.refused for member in members)),
            silent=all_of([lost, at_least(self.need, (member.silent for member in members))]),
        )
