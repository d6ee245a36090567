"""What the links between an episode's turns show: turns that are missing whole, and why others may be."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from logwitness.base.record import END, RECEIPT, TAKEOVER, Record, body_of
from logwitness.seal.chain import role_of
from logwitness.seal.links import CHILD, FOLLOWS, FORKED, HANDED, NO_TICKET, TAKEN, Link, attempt_that_gave, parent_of
from logwitness.seal.notes import Notes, notes_of
from logwitness.seal.verify import Hole, whose

_CONVERSATION, _START = ("conversation",), ("ticket", NO_TICKET)
_FROM_OUTSIDE, _FIRST_ATTEMPT = Link(FOLLOWS, ""), Link(TAKEN, NO_TICKET)
_WHAT_IT_NAMES = {HANDED: "ticket", TAKEN: "ticket", FORKED: "fork", CHILD: "fork", FOLLOWS: "writer"}
_TICKETS = "Tie each turn to the one before it with `hand_off` and `take_over`."


class SeenTurn(NamedTuple):
    writer: str
    trace: str
    has_end: bool
    links: list[Link]
    """Without an end, only those that its take-overs and receipts show."""
    notes: Notes
    """Those of its last record."""
    receipts: list[tuple[str, str]]
    """The duty of each, and the ticket under which it was written if the seal says."""
    trace_number: int
    """Which trace of the episode it began, or 0."""

    @classmethod
    def of(cls, chain: Sequence[Record], episode: str) -> "SeenTurn":
        last, notes = chain[-1], notes_of(chain[-1])
        listing = [last] if last.kind == END else [record for record in chain if record.kind in (TAKEOVER, RECEIPT)]
        links = [Link.read(text) for record in listing for text in _links(record)]
        number = max((each.number for each in notes.conversations if each.id == episode), default=0)
        receipts = [
            (record.name, next((Link.read(text).name for text in _links(record)), ""))
            for record in chain
            if record.kind == RECEIPT
        ]
        return cls(last.writer or "", str(last.episode), last.kind == END, links, notes, receipts, number)

    @property
    def role(self) -> str | None:
        return role_of(self.writer)

    @property
    def is_first(self) -> bool:
        """Whether nothing shows that another turn led to it."""
        return all(link.sign in (HANDED, FORKED) or link in (_FROM_OUTSIDE, _FIRST_ATTEMPT) for link in self.links)

    @property
    def is_offshoot(self) -> bool:
        """Whether it is work of another turn, done by a forked child or late."""
        return any(link.sign in (CHILD, FOLLOWS) and link.name for link in self.links)


class Ties:
    def __init__(self, turns: Sequence[SeenTurn]) -> None:
        self.turns, self.all_ended = turns, all(turn.has_end for turn in turns)
        self._names: dict[str, dict[str, None]] = defaultdict(dict)
        self._takers: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        """For each ticket, the writers that took it over in each attempt."""
        for turn in turns:
            for link in turn.links:
                self._names[link.sign][link.name] = None
                if link.sign == TAKEN:
                    self._takers[link.name][link.attempt].add(turn.writer)

    @classmethod
    def of(cls, chains: Mapping[str, Sequence[Record]], episode: str) -> "Ties":
        return cls([SeenTurn.of(chain, episode) for chain in chains.values()])

    # What is missing for sure

    def holes(self) -> list[Hole]:
        holes = [*self._lost_attempts(), *self._lost_origins()]
        if self.all_ended:  # Otherwise the other half of a link may be in an end that is already a hole.
            holes += [*self._lost_halves(), *self._lost_traces()]
        return holes

    def _lost_halves(self) -> Iterator[Hole]:
        for ticket in self._only(HANDED, TAKEN):
            yield Hole(f"work was handed to {role_of(ticket) or 'a role'}, and no log shows it being taken over")
        for ticket in self._only(TAKEN, HANDED):
            if ticket != NO_TICKET:
                yield Hole(f"{role_of(ticket) or 'a role'} took work over, and no log shows who handed it on")

    def _lost_attempts(self) -> Iterator[Hole]:
        for ticket, takers in self._takers.items():
            seen = set(takers)
            if ticket == NO_TICKET and any(turn.is_first for turn in self.turns):
                seen.add(1)
            if number := _first_gap(seen):
                role = role_of(min(takers[max(takers)]))
                yield Hole(f"{whose(role)} shows attempt {max(seen)}, and no log shows attempt {number}", role=role)

    def _lost_origins(self) -> Iterator[Hole]:
        origins = [*self._names[FOLLOWS], *(parent_of(fork) for fork in self._names[CHILD])]
        writers = {turn.writer for turn in self.turns}
        for role in dict.fromkeys(role_of(origin) for origin in origins if origin and origin not in writers):
            yield Hole(f"{whose(role)} goes on from a turn that no log shows", role=role)

    def _lost_traces(self) -> Iterator[Hole]:
        if number := _first_gap({turn.trace_number for turn in self.turns} - {0}):
            yield Hole(f"no log shows trace {number} of the conversation")

    def _only(self, sign: str, other: str) -> list[str]:
        return [name for name in self._names[sign] if name not in self._names[other]]

    # What may be missing without a sign

    def doubts(self, *, after_bulk_loss: bool) -> Iterator[tuple[str, str]]:
        """Yield each reason why a turn could have vanished unnoticed, with its remedy."""
        for turn in self.turns:
            log = whose(turn.role)
            if turn.notes.more:
                yield f"{log} says that work of its turn goes on", "Audit it again when its tasks are done."
            if any(map(self._is_last_attempt, map(Link.read, turn.notes.failed))):
                why = f"{log} shows an attempt that failed, and a further one would leave no sign if it were lost"
                yield why, "Look whether the work was tried again, or leave out --strict."
            if _FROM_OUTSIDE in turn.links:
                yield f"{log} begins under a span of another turn, and took no ticket over", _TICKETS
        for fork in self._only(FORKED, CHILD):
            remedy = "Have the child log at least once, or start it outside the turn."
            yield f"{whose(role_of(fork))} shows a fork, and no log shows the child", remedy
        if self._fall_apart() or (after_bulk_loss and any(turn.has_end and not turn.links for turn in self.turns)):
            yield "nothing proves the record complete", _TICKETS

    @property
    def taken_twice(self) -> bool:
        return any(len(writers) > 1 for takers in self._takers.values() for writers in takers.values())

    @property
    def numbered_twice(self) -> bool:
        numbers = [turn.trace_number for turn in self.turns if turn.trace_number]
        return len(set(numbers)) < len(numbers)

    @property
    def proves_conversation(self) -> bool:
        """Say whether the traces are numbered. `holes` and `doubts` then tell of any before the last."""
        return self.all_ended and any(turn.trace_number for turn in self.turns)

    @property
    def has_loose_turns(self) -> bool:
        """Say whether one trace surely has turns that nothing ties together, whatever else was lost."""
        whole = [{turn.trace for turn in group.turns} for group in self._groups if group._is_whole]
        return len(set().union(*whole)) < sum(map(len, whole))

    @property
    def has_second_turns(self) -> bool:
        return any(count > 1 for role, count in self._turns_seen.items() if role)

    def receipts_cover(self, duty: str, role: str | None) -> bool:
        """A receipt speaks of one turn. Say whether those on a duty speak of as many as its role is known to take."""
        givers = {link.name: turn.writer for turn in self.turns for link in turn.links if link.sign == HANDED}
        tickets = [
            ticket
            for turn in self.turns
            for name, ticket in turn.receipts
            if name == duty and (role is None or turn.role != role)
        ]
        seen = {givers[ticket] for ticket in tickets if ticket in givers}
        unseen = {attempt_that_gave(ticket) for ticket in tickets if ticket and ticket not in givers}
        spoken_of = max(1, len(seen) + len(unseen) + tickets.count(""))
        return spoken_of >= max(self._least_turns_of(role, len(unseen)), *map(attempt_that_gave, ["", *tickets]))

    def _least_turns_of(self, role: str | None, spoken_of_and_unseen: int) -> int:
        if role is None:
            return max(map(max, self._takers.values()), default=1)
        tickets = [ticket for ticket in self._names[HANDED] | self._names[TAKEN] if role_of(ticket) == role]
        attempts = [self._takers.get(ticket, {}) for ticket in tickets]
        handed_and_unseen = sum(max(takers, default=1) - len(takers) for takers in attempts)
        without_end = sum(turn.role == role and not turn.has_end for turn in self.turns)  # Those may be the unseen.
        return self._turns_seen[role] + max(0, max(handed_and_unseen, spoken_of_and_unseen) - without_end)

    @property
    def _turns_seen(self) -> Counter[str | None]:
        return Counter(turn.role for turn in self.turns if not turn.is_offshoot)

    def _is_last_attempt(self, link: Link) -> bool:
        return link.attempt >= max(self._takers.get(link.name, [1]))

    def _fall_apart(self) -> bool:
        """Groups of turns that no link joins are no doubt if a lost turn may have joined them."""
        groups = self._groups
        beginnings = sum(any(turn.is_first for turn in group.turns) for group in groups)
        return len(groups) > 1 and (beginnings > 1 or any(group._is_whole for group in groups))

    @property
    def _is_whole(self) -> bool:
        """Whether its turns have ended, and all their links lead to one another."""
        return self.all_ended and not self.holes() and not self._only(CHILD, FORKED)

    @cached_property
    def _groups(self) -> list["Ties"]:
        """The turns, split wherever no link joins them."""
        if len(self.turns) < 2:
            return [self]
        keys = {turn.writer: list(_keys_of(turn, NO_TICKET in self._takers)) for turn in self.turns}
        holders: dict[Hashable, list[SeenTurn]] = defaultdict(list)
        for turn in self.turns:
            for key in keys[turn.writer]:
                holders[key].append(turn)
        groups = []
        for first in self.turns:
            group, waiting = [], [first]
            while waiting:
                if (turn := waiting.pop()).writer in keys:
                    group.append(turn)
                    waiting += [other for key in keys.pop(turn.writer) for other in holders.pop(key, ())]
            if group:
                groups.append(group)
        return [self] if len(groups) == 1 else list(map(Ties, groups))


def _keys_of(turn: SeenTurn, start_was_retried: bool) -> Iterator[Hashable]:
    yield "writer", turn.writer
    yield from ((_WHAT_IT_NAMES[link.sign], link.name) for link in turn.links if link.name or link.sign == TAKEN)
    if turn.trace_number:
        yield _CONVERSATION
    if start_was_retried and turn.is_first:
        yield _START


def _first_gap(numbers: set[int]) -> int | None:
    return next((wanted for wanted, number in enumerate(sorted(numbers), start=1) if number > wanted), None)


def _links(record: Record) -> list[str]:
    links = body_of(record).get("links")
    return [link for link in links if isinstance(link, str) and link] if isinstance(links, list) else []
