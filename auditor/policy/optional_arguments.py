"""Tells an argument that was left out from one that was renamed: no argument is written under two names at once."""

from collections import defaultdict
from collections.abc import Iterable

from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.readers.redaction import CUT
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import TOOL, Record, body_of

_MOST_KEYS = 1000


class OptionalArguments:
    def __init__(self, policy: Policy) -> None:
        self._wanted = frozenset(key for match in policy.matches for key in match.args)
        self._companions: dict[tuple[str, str], set[str]] = defaultdict(set)
        """For a tool and an argument of the policy, the other arguments that some call has with it."""

    def add(self, records: Iterable[Record]) -> None:
        for record in records if self._wanted else ():
            if record.kind == TOOL and (args := body_of(record).get("args")):
                for key in self._wanted.intersection(args):
                    if len(known := self._companions[record.name, key]) < _MOST_KEYS:
                        known.update(args.keys() - {CUT})

    def mark(self, steps: Iterable[Step]) -> None:
        for step in steps if self._companions else ():
            if step.args:
                absent = self._wanted.difference(step.args)
                step.left_out = frozenset(
                    key for key in absent if step.args.keys() <= self._companions.get((step.name, key), set())
                )
