"""What occurs anywhere in the traces, which decides what an absence in one episode means."""

from dataclasses import dataclass, field

from logwitness.auditor.traces.halves import HalvesSurvey
from logwitness.auditor.traces.hand_offs import is_native_hand_off
from logwitness.auditor.traces.seals import SealSurvey
from logwitness.auditor.traces.threads import is_of_a_thread
from logwitness.base.record import HANDOFF, MESSAGE, TOOL, Record, body_of
from logwitness.seal.chain import read_label


@dataclass
class Survey:
    seeks_hand_offs: bool
    hand_off_kinds: set[str] = field(default_factory=set)
    """The kinds of record in which a framework has written hand-offs."""
    seals: SealSurvey = field(default_factory=SealSurvey)
    halves: HalvesSurvey = field(default_factory=HalvesSurvey)
    _shapes: dict[tuple[str, ...], None] = field(default_factory=dict)
    """Each kind of record, with the speaker of a message, and the tool and the arguments' names of a call."""

    def add(self, records: list[Record]) -> None:
        shapes = self._shapes
        for record in records:
            if record.kind == TOOL:
                shapes[TOOL, record.name, *(body_of(record).get("args") or ())] = None
                if record.source < 0 and not record.start and not is_of_a_thread(record):
                    self.halves.add(record)
            else:
                shapes[record.kind, record.name if record.kind == MESSAGE else ""] = None
        if self.seeks_hand_offs:
            self.hand_off_kinds.update(record.kind for record in filter(is_native_hand_off, records))

    def take_in(self, later: "Survey") -> None:
        self._shapes |= later._shapes
        self.hand_off_kinds |= later.hand_off_kinds
        self.seals.take_in(later.seals)
        self.halves.take_in(later.halves)

    def examples(self) -> list[Record]:
        """Give a bare record of each shape that occurs."""
        shapes = [*self._shapes, (HANDOFF, "")] if self.hand_off_kinds else list(self._shapes)
        return [Record("", "", "", kind, name, body={"args": dict.fromkeys(keys)}) for kind, name, *keys in shapes]

    def outlined_examples(self) -> list[Record]:
        """Give a bare record of each kind that an outline names, whether or not any survived."""
        return [Record("", "", "", kind, name) for kind, name, _ in map(read_label, self.seals.outlined)]
