"""The kinds of step that the traces show at all. Where a duty's kind never shows, its absence says nothing."""

from collections.abc import Iterable, Iterator

from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.names import SPEAKERS
from logwitness.auditor.readers import remedies
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import HANDOFF, MESSAGE, TOOL, Record

_NO_CALLS = (
    "Check that these are the agent's traces, and that its calls are in a format of docs/formats.md. "
    "For a log of your own, say where the tool's name is, as in `keys: {tool: action}`."
)


class KindsShown:
    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._speakers: set[str] = set()

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._kinds.add(record.kind)
            if record.kind == MESSAGE:
                self._speakers.add(record.name)

    def blind_to(self, match: Match) -> Iterator[Step]:
        """Yield a doubtful step for each thing that the match is about and that no trace shows."""
        if match.kind == TOOL and TOOL not in self._kinds:
            yield _unseen(TOOL, "", "no tool call", _NO_CALLS)
        elif match.kind == HANDOFF and HANDOFF not in self._kinds:
            yield _unseen(HANDOFF, "", "no hand-off", remedies.HAND_OFF)
        elif match.kind == MESSAGE and not self._speakers:
            yield _unseen(MESSAGE, "", "no message", remedies.NO_MESSAGES)
        elif match.kind == MESSAGE and not any(match.by_name(MESSAGE, name, False) for name in self._speakers):
            for name in SPEAKERS:
                if match.by_name(MESSAGE, name, False):
                    yield _unseen(MESSAGE, name, f"no message from the {name}", remedies.NO_MESSAGES)


def _unseen(kind: str, name: str, what: str, remedy: str) -> Step:
    why = f"the traces show {what} that could be read"
    return Step(kind, name, lost=why, remedy=remedy, doubtful=True, intact=True)
