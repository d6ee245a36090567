"""A mirror writes to every member, and acknowledges a record that any of them took.

It waits for every member's answer, so a member that blocks holds up the others.
"""

from collections.abc import Sequence

from logwitness.stores.fault_tree import Failures, all_of, any_of
from logwitness.stores.parts import Part
from logwitness.stores.routes.fanout import Fanout
from logwitness.stores.routes.route import Group, RouteSite


class Mirror(Group):
    keys = ("mirror",)
    example = "[a, b] to mirror"
    caption = "writes to all"
    unlike_shippers = (
        "mirrors, so it retries only what all its destinations refused. Real exporters retry each on its own: for "
        "that, write `to: {each: [...]}`."
    )
    predictable = True

    def build(self, members: Sequence[Part], site: RouteSite) -> Part:
        return Fanout(site.env, members, need=1, wait_for_all=True)

    def failures(self, members: Sequence[Failures]) -> Failures:
        lost = all_of(member.lost for member in members)
        all_refuse = all_of(member.refused for member in members)
        return Failures(
            lost=lost,
            refused=any_of([all_refuse, *(member.blocked for member in members)]),
            silent=all_of([lost, any_of(member.silent for member in members)]),
        )
