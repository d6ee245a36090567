"""A failover offers each member what the one before it refused, or did not answer in time.

It cannot see a silent loss: what a member acknowledges goes to no other member.
"""

from collections.abc import Sequence

from logwitness.base.record import Record
from logwitness.stores.fault_tree import Failures, all_of, any_of
from logwitness.stores.parts import ACCEPTED, Answer, Checked, Part, Reply, down_since_s, then, within
from logwitness.stores.routes.route import Group, RouteSite


class Failover(Group):
    keys = ("failover",)
    example = "{failover: [a, b]}"
    caption = "fails over"
    predictable = True

    def member_timeout_s(self, timeout_s: float) -> float:
        """Share the time out, so that the last member is still tried before the sender gives up."""
        return timeout_s / len(self.members)

    @property
    def healthy_shares(self) -> Sequence[float]:
        return [1.0] + [0.0] * (len(self.members) - 1)

    def build(self, members: Sequence[Part], site: RouteSite) -> Part:
        part = members[-1]
        for primary in reversed(members[:-1]):
            part = _WithBackup(primary, part, site.timeout_s)
        return part

    def failures(self, members: Sequence[Failures]) -> Failures:
        silent = any_of(
            all_of([*(earlier.lost for earlier in members[:index]), member.silent])
            for index, member in enumerate(members)
        )
        return Failures(
            lost=any_of([silent, all_of(member.lost for member in members)]),
            refused=all_of(member.refused for member in members),
            silent=silent,
        )


class _WithBackup(Checked):
    def __init__(self, primary: Part, backup: Part, timeout_s: float) -> None:
        self.primary, self.backup, self.timeout_s = primary, backup, timeout_s

    def down_since_s(self, at_s: float) -> float:
        return max(down_since_s(self.primary, at_s), down_since_s(self.backup, at_s))

    def offer(self, batch: list[Record]) -> Answer:
        return then(within(self.timeout_s, self.primary.offer(batch), batch), self._fall_back)

    def _fall_back(self, first: Reply) -> Answer:
        if first == ACCEPTED:
            return ACCEPTED
        may_retry = {record.id for record in first.retry}

        def combine(second: Reply) -> Reply:
            """A record is rejected for good only if both members rejected it."""
            return Reply(
                retry=second.retry + [record for record in second.rejected if record.id in may_retry],
                rejected=[record for record in second.rejected if record.id not in may_retry],
                after_s=second.after_s,
            )

        return then(self.backup.offer(first.retry + first.rejected), combine)
