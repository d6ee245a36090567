"""A balancer gives each write, or each episode, to one member.

It leaves out a member that has been turning writes away for its detection time, until that one is back. It does not
itself retry what a member refuses, and it cannot see a loss that is silent or that hits only some writes.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Self

from logwitness.base.errors import Invalid, inside, quote, suggest
from logwitness.base.record import Record
from logwitness.base.streams import Stream
from logwitness.base.units import parse_seconds
from logwitness.stores.fault_tree import Failures, all_of, any_of
from logwitness.stores.faults.timing import attempt_key
from logwitness.stores.parts import Answer, Checked, Part, both, down_since_s, episodes_of
from logwitness.stores.routes.route import Group, ReadMembers, RouteSite

_BY = ("write", "episode")
_NO_GAP_S = 1e-3


@dataclass(frozen=True)
class Balance(Group):
    by: Literal["write", "episode"] = "write"
    detect_s: float = 10.0

    keys = ("balance",)
    optional_keys = ("by", "detect")
    example = "{balance: [a, b]}"
    bounded = True
    spreads_over_pools = True

    @classmethod
    def parse(cls, written: Mapping[str, Any], read_members: ReadMembers) -> Self:
        if (by := written.get("by", cls.by)) not in _BY:
            raise Invalid(f"{quote(by)} is not allowed", suggest(by, _BY), ("by",))
        with inside("detect"):
            detect_s = parse_seconds(written["detect"]) if "detect" in written else cls.detect_s
        return cls(read_members("balance"), by, detect_s)

    @property
    def caption(self) -> str:
        return f"balances by {self.by}"

    @property
    def healthy_shares(self) -> Sequence[float]:
        return [1 / len(self.members)] * len(self.members)

    @property
    def avoids_after_s(self) -> float:
        return self.detect_s

    def build(self, members: Sequence[Part], site: RouteSite) -> Part:
        return _Balancer(self, members, site)

    def failures(self, members: Sequence[Failures]) -> Failures:
        return Failures(*map(any_of, zip(*members, strict=True)))

    def settled_failures(self, members: Sequence[Failures]) -> Failures:
        worst, best = self.failures(members), self.sure_failures(members)
        return Failures(any_of([best.lost, worst.silent]), best.refused, worst.silent, best.blocked)

    def sure_failures(self, members: Sequence[Failures]) -> Failures:
        return Failures(*map(all_of, zip(*members, strict=True)))


class _Balancer(Checked):
    """All balancers over the same members send an episode to the same one, and move it only if that is left out."""

    def __init__(self, route: Balance, members: Sequence[Part], site: RouteSite) -> None:
        self.route, self.members, self.env = route, members, site.env
        self.first_choice = Stream(site.seed, "balance", repr(route.members))
        self.second_choice = Stream(site.seed, "rebalance", repr(route.members))

    def down_since_s(self, at_s: float) -> float:
        return max(down_since_s(member, at_s) for member in self.members)

    def offer(self, batch: list[Record]) -> Answer:
        up = [member for member in self.members if not self._is_left_out(member)] or self.members
        if self.route.by == "write":
            return self._choose(attempt_key(batch, self.env.now), up).offer(batch)
        episodes = episodes_of(batch)
        chosen = {episode: self._choose(episode, up) for episode in dict.fromkeys(episodes)}
        shares: dict[Part, list[Record]] = defaultdict(list)
        for record, episode in zip(batch, episodes, strict=True):
            shares[chosen[episode]].append(record)
        return reduce(both, [member.offer(share) for member, share in shares.items()])

    def _is_left_out(self, member: Part) -> bool:
        """Faults that overlap, or follow one another with no gap, are one time down."""
        at_s = self.env.now
        while (since_s := down_since_s(member, at_s)) <= at_s:
            if since_s <= self.env.now - self.route.detect_s:
                return True
            at_s = since_s - _NO_GAP_S
        return False

    def _choose(self, key: int, up: Sequence[Part]) -> Part:
        member = self.members[int(self.first_choice.one(key) * len(self.members))]
        return member if member in up else up[int(self.second_choice.one(key) * len(up))]
