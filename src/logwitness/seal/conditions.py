"""The conditions under which seals prove a log complete, and what shows that a program breaks one.

A program that breaks a condition in one episode may have done so in any other, where the sign of it was lost.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from logwitness.base.record import END, TAKEOVER, Record, body_of
from logwitness.seal.chain import END_RECORDS, TEAM
from logwitness.seal.links import parent_of
from logwitness.seal.notes import CROSSED, LATE, LIMITS, SAMPLER, Retries, notes_of
from logwitness.seal.ties import Ties


class BrokenCondition(NamedTuple):
    what: str
    remedy: str


_BY_NOTE = {
    SAMPLER: BrokenCondition(
        "the sampler may drop single spans before they are sealed",
        "Sample whole traces, or wrap the sampler in AlwaysRecordSampler, so that what it drops leaves a hole.",
    ),
    LIMITS: BrokenCondition(
        "a limit on attributes cuts hand-offs or receipts",
        "Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_ATTRIBUTE_COUNT_LIMIT.",
    ),
    CROSSED: BrokenCondition(
        "turns end out of order, as in generators, so that a record may be sealed in the wrong one",
        "In a generator, log with the logger that `turn` yields, or open the turn around the code that reads it.",
    ),
    LATE: BrokenCondition(
        "work goes on after its turn has ended",
        "Wait for that work inside the turn, or give it a turn of its own with `hand_off`.",
    ),
}
_UNKNOWN_NOTE = BrokenCondition("a seal states a doubt that this release does not know", "Upgrade logwitness.")
_TAKEN_TWICE = BrokenCondition(
    "a ticket is taken over twice as the same attempt", "Pass `attempt` to `turn` or `take_over`."
)
_NUMBERED_TWICE = BrokenCondition(
    "two traces of a conversation have the same number", "Set the attribute logwitness.trace_number on each trace."
)
_LOOSE = BrokenCondition("no ticket ties some turns together", "Tie them with `hand_off` and `take_over`.")
_POOLED = BrokenCondition(
    "a pool's worker goes on logging under the turn that it was forked in, perhaps for other episodes",
    "Give each job a turn of its own, or have the pool start its workers outside any turn.",
)
_SECOND_TURN = BrokenCondition("a role takes a second turn", "Remove `one_turn_each` from the policy.")
_LOST_RETRY = BrokenCondition(
    "a sealer has counted a retry that no log shows, which may be of any episode",
    "Audit it together with the rest of that process's log, or with its outlines.",
)


def bears_on_conditions(record: Record) -> bool:
    """Say whether `ConditionCheck` needs a sealed record. It needs few, so it can run before any judging."""
    return record.writer != TEAM and (
        record.kind in (END, TAKEOVER) or END in record.prev or "notes" in body_of(record)
    )


def conditions_broken_by(
    chains: Mapping[str, Sequence[Record]], ties: Ties, *, one_turn_each: bool
) -> Iterator[BrokenCondition]:
    for chain in chains.values():
        yield from (_BY_NOTE.get(doubt, _UNKNOWN_NOTE) for doubt in notes_of(chain[-1]).doubts)
        if _goes_on_unannounced(chain):
            yield _BY_NOTE[LATE]
    if len(ties.turns) > 1:
        signs = {
            _TAKEN_TWICE: ties.taken_twice,
            _NUMBERED_TWICE: ties.numbered_twice,
            _LOOSE: ties.has_loose_turns,
            _POOLED: any(
                _outlives_its_parent(chain, chains) for chain in chains.values() if notes_of(chain[-1]).pooled
            ),
            _SECOND_TURN: one_turn_each and ties.has_second_turns,
        }
        yield from (condition for condition, is_shown in signs.items() if is_shown)


def _goes_on_unannounced(chain: Sequence[Record]) -> bool:
    """Say whether records follow an end that announced none. Seals of format 1 have no note for that."""
    end = next((record for record in chain if record.kind == END and not notes_of(record).more), None)
    return end is not None and (chain[-1].kind != END or (chain[-1].seq or 0) - (end.seq or 0) >= END_RECORDS)


def _outlives_its_parent(child: Sequence[Record], chains: Mapping[str, Sequence[Record]]) -> bool:
    parent = chains.get(parent_of(child[0].writer or ""))
    ended = parent[-1].time if parent and parent[-1].kind == END else None
    return ended is not None and any((record.time or 0.0) > ended for record in child if record.kind != END)


@dataclass
class _RetriesOfASealer:
    since: float
    episode: str = ""
    """Where the highest count was seen."""
    lowest: float = math.inf
    highest: int = 0
    seen: set[int] = field(default_factory=set)

    def lacks_one(self, log_begins: float) -> bool:
        """Say whether a counted retry is missing. Those from before the log begins are not looked for."""
        earlier = 0 if self.since >= log_begins else self.lowest
        return sum(earlier < number <= self.highest for number in self.seen) < self.highest - earlier


class ConditionCheck:
    def __init__(self, log_begins: float, *, one_turn_each: bool) -> None:
        """`log_begins` is the time of the earliest sealed record. The copy of an end may be earlier still."""
        self._log_begins, self._one_turn_each = log_begins, one_turn_each
        self._broken: dict[BrokenCondition, str] = {}
        self._retries: dict[str, _RetriesOfASealer] = {}

    def add(self, episode: str, chains: Mapping[str, Sequence[Record]]) -> None:
        for condition in conditions_broken_by(chains, Ties.of(chains, episode), one_turn_each=self._one_turn_each):
            self._note(condition, episode)
        for record in (record for chain in chains.values() for record in chain):
            self._log_begins = min(self._log_begins, record.time or math.inf)
            if retries := (notes := notes_of(record)).retries:
                own = self._retries_of(retries)
                own.lowest = min(own.lowest, retries.count)
                own.highest, own.episode = max((own.highest, own.episode), (retries.count, episode))
                own.seen.update(notes.own_retries)

    def add_earlier(self, copies: Sequence[Record]) -> None:
        """An episode that was over before the log begins only accounts for its own retries."""
        for notes in map(notes_of, copies):
            if notes.retries:
                self._retries_of(notes.retries).seen.update(notes.own_retries)

    def _retries_of(self, retries: Retries) -> _RetriesOfASealer:
        return self._retries.setdefault(retries.sealer, _RetriesOfASealer(retries.since))

    def broken(self) -> dict[BrokenCondition, str]:
        """Give each condition that is broken, with an episode that shows it."""
        for own in self._retries.values():
            if own.lacks_one(self._log_begins):
                self._note(_LOST_RETRY, own.episode)
        return dict(sorted(self._broken.items()))

    def _note(self, condition: BrokenCondition, episode: str) -> None:
        self._broken[condition] = min(episode, self._broken.get(condition, episode))
