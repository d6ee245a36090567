"""The audit of real traces."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.settings import Policy, PolicySource, load_policy
from logwitness.auditor.readers.dispatch import read_traces
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.roster import read_roster
from logwitness.auditor.summary import BlindSpot, Summary
from logwitness.auditor.tally import Listener, Tally
from logwitness.auditor.traces.episode import Episode, assemble, separate_documents, vanished
from logwitness.auditor.traces.grouping import Grouper
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import bad_input, quote
from logwitness.base.record import Record
from logwitness.base.text import composed, count

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


class Traces:
    """Files read and grouped by episode. They can be gone through once."""

    def __init__(self, paths: Paths, policy: Policy, *, all_attributes: bool = False) -> None:
        self.policy = policy
        self.reading = Reading(policy.episode, policy.keys, None if all_attributes else policy.attributes)
        self.shared_ids = 0
        self._grouper = Grouper()
        for records in read_traces(as_paths(paths), self.reading):
            self._grouper.add(records)

    def records(self) -> Iterator[tuple[str, list[Record]]]:
        for name, records in self._grouper.episodes(self.reading.episode_by_trace):
            join = self.policy.episode in self.reading.keys_found
            for own_name, own_records in separate_documents(name, records, join=join):
                if own_name != name:
                    self.shared_ids += 1
                yield own_name, own_records

    def assemble(self, name: str, records: list[Record]) -> Episode:
        episode = assemble(name, records, self.reading.unattributed, one_turn_each=self.policy.one_turn_each)
        if self.policy.episode and any(record.start is not None for record in records):
            # A seal covers one trace. Nothing shows a whole trace missing from a conversation.
            episode.doubts = [Step(None, lost="nothing proves that no whole trace is missing")]
            if self.reading.episode_by_trace and str(records[0].episode) not in self.reading.episode_by_trace:
                episode.steps.insert(0, Step(None, lost=f"no surviving span of this trace has {self.policy.episode}"))
        return episode

    def episodes(self) -> Iterator[Episode]:
        return (self.assemble(name, records) for name, records in self.records())


def audit_traces(
    paths: Paths,
    policy: PolicySource | Policy | None = None,
    *,
    strict: bool = False,
    roster: Iterable[object] | os.PathLike[str] | None = None,
    on_row: Callable[[dict[str, Any]], object] | None = None,
) -> Summary:
    """Judge real traces by a policy. With none, list what they hold.

    Args:
        paths: Trace files, or folders of them.
        policy: A path, the name of a shipped policy, or a mapping such as the file would hold.
        strict: Make a finding unknown if it rests on a record that is only assumed complete.
        roster: The ids of the episodes that were started, or a file of them. One with no record is then unjudgeable.
        on_row: Called with each episode's findings, the steps behind them and its trajectory labels.

    Raises:
        InputError: If the policy is wrong, or a file is in no known format.
    """
    if isinstance(roster, str | os.PathLike):
        roster = read_roster(Path(roster))
    listeners = [lambda case: on_row(case.row())] if on_row else []
    return audit_cases(Traces(paths, load_policy(policy)), strict, roster, listeners)


def audit_cases(
    traces: Traces, strict: bool, roster: Iterable[object] | None, listeners: Sequence[Listener]
) -> Summary:
    tally, unexpected = Tally(traces.policy, listeners), 0
    awaited = dict.fromkeys(map(str, roster or ()))
    for episode in traces.episodes():
        if (name := composed(episode.name)) in awaited:
            del awaited[name]
        elif roster is not None:
            unexpected += 1
        tally.add(Case(episode, traces.policy, strict))
    for name in awaited:
        tally.add(Case(vanished(name), traces.policy, strict))
    if not tally.episodes:
        raise bad_input(
            "traces",
            "no whole record could be read",
            "; ".join(traces.reading.damage.examples[:3]) or "Check the files.",
        )

    summary = tally.summary()
    summary.damage, summary.unread = traces.reading.damage, traces.reading.unread
    if unexpected:
        summary.warnings.append(
            f"Not on the roster: {count(unexpected, 'episode')}. Check that its ids are written alike."
        )
    if traces.shared_ids:
        summary.warnings.append(
            f"Kept apart as ID#2 and so on, having the id of a different run: {count(traces.shared_ids, 'episode')}."
        )
    for key in filter(None, (traces.policy.episode, *traces.policy.keys.values())):
        if key not in traces.reading.keys_found:
            warning = f"The policy's key {quote(key)} never occurs in these traces. Check its spelling."
            summary.add_blind_spot(BlindSpot(None, warning))
    return summary
