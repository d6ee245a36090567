"""What the seals of all the traces show together: conditions that the program breaks, and turns from before the log."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from logwitness.auditor.readers.seals import CARRIED
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote
from logwitness.base.record import END, TOOL, Record, body_of
from logwitness.base.text import composed
from logwitness.seal.conditions import BrokenCondition, ConditionCheck, bears_on_conditions

Chains = dict[str, list[Record]]


def is_a_copy(record: Record) -> bool:
    return "copy" in body_of(record)


def chains_of(records: Iterable[Record]) -> Chains:
    """Give each writer's records in order. An end comes after its copies, which may list fewer links."""
    chains: Chains = defaultdict(list)
    for record in records:
        if record.writer is not None:
            chains[record.writer].append(record)
    for chain in chains.values():
        chain.sort(key=lambda record: (record.seq or 0, not is_a_copy(record)))
    return chains


def doubt_of(condition: BrokenCondition) -> Step:
    return Step(None, lost=f"the seals prove nothing, since {condition.what}", remedy=condition.remedy)


@dataclass
class SealSurvey:
    begins: float = math.inf
    """The time of the earliest sealed record that is no copy."""
    outlined: set[str] = field(default_factory=set)
    """The labels that the outlines hold."""
    has_false_calls: bool = False
    """Whether some sealed line names a tool and is no call, or may be none. Its seal takes it for one."""
    broken: dict[BrokenCondition, str] = field(default_factory=dict)
    """Once it is settled, each condition that is broken, and an episode that shows it."""
    roster: Container[str] = ()

    def add(self, records: list[Record]) -> list[Record]:
        """Give back those that `settle` needs."""
        sealed = [record for record in records if record.writer is not None]
        for record in sealed:
            if record.kind == END and "outline" in body_of(record):
                self.outlined.update(record.body["outline"]["kinds"])
            if record.time is not None and record.time < self.begins and not is_a_copy(record):
                self.begins = record.time
            if record.kind == TOOL and not self.has_false_calls:
                self.has_false_calls = "no_call" in body_of(record) or "doubt" in body_of(record)
        return list(filter(bears_on_conditions, sealed))

    def take_in(self, later: "SealSurvey") -> None:
        self.begins = min(self.begins, later.begins)
        self.outlined |= later.outlined
        self.has_false_calls |= later.has_false_calls

    def settle(self, episodes: Iterable[tuple[str, list[Record]]], *, one_turn_each: bool) -> None:
        conditions = ConditionCheck(self.begins, one_turn_each=one_turn_each)
        for name, records in episodes:
            if self._predates(records):
                conditions.add_earlier(records)
            else:
                conditions.add(name, chains_of(records))
        self.broken = conditions.broken()

    def leaves_out(self, episode: str, records: list[Record]) -> bool:
        return self._predates(records) and composed(episode) not in self.roster

    def _predates(self, records: list[Record]) -> bool:
        """Say whether an episode was over before the log begins, as it seems after the log was rotated or cleared."""
        return bool(records) and all(
            body_of(record).get("copy") == CARRIED and (record.time or 0.0) < self.begins for record in records
        )

    def warnings(self) -> Iterator[str]:
        for condition, episode in self.broken.items():
            yield (
                f"No seal here proves its episode complete, since {condition.what} (see episode {quote(episode)}). "
                f"Findings that rest on an absence are only assumed. {condition.remedy}"
            )
