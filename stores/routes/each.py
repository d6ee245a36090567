"""`each` gives a hop a queue, senders and retries for every member, as exporters and consumer groups have.

So a member that is down costs the others nothing, unless its queue fills and pushes back. The hop acknowledges a write
once all its queues have taken it, so a sender that retries repeats it in those that already had.
"""

from collections.abc import Sequence

from logwitness.stores.fault_tree import Failures, all_of, any_of
from logwitness.stores.parts import Part
from logwitness.stores.routes.fanout import Fanout
from logwitness.stores.routes.route import Group, RouteSite


class Each(Group):
    keys = ("each",)
    example = "{each: [a, b]}"
    caption = "a queue for each"
    predictable = True
    splits_queue = True

    def build(self, members: Sequence[Part], site: RouteSite) -> Part:
        return Fanout(site.env, members, need=len(members), wait_for_all=True)

    def failures(self, members: Sequence[Failures]) -> Failures:
        return Failures(
            lost=all_of(member.lost for member in members),
            refused=any_of(event for member in members for event in (member.refused, member.blocked)),
            silent=all_of(member.silent for member in members),
        )
