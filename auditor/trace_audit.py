"""The audit of real traces."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from logwitness.auditor.assembler import Assembler
from logwitness.auditor.collecting import Collected, OnProgress
from logwitness.auditor.given import InMemory, Source, paths_or_data
from logwitness.auditor.judging import Judged, Judging, OnRow, judge_in_pool
from logwitness.auditor.policy.settings import Policy, PolicySource, load_policy
from logwitness.auditor.readers.roster import read_roster
from logwitness.auditor.summary import BlindSpot, Summary
from logwitness.auditor.tally import Listener
from logwitness.auditor.traces.episode import vanished
from logwitness.base.errors import bad_input
from logwitness.base.record import Record
from logwitness.base.text import composed, count, listing

_DAMAGE_NAMED = 3


def files_among(*sources: object) -> list[Path]:
    """Pick the paths out of settings that may also be given as data, such as a policy and a roster."""
    return [Path(each) for each in sources if isinstance(each, str | os.PathLike)]


class Traces(Assembler):
    """Files read and grouped by episode. They can be gone through once.

    `but` names files that are no traces even if they lie among them, such as the policy and the roster.
    """

    def __init__(
        self,
        source: Source,
        policy: Policy,
        *,
        but: Iterable[Path] = (),
        workers: int = 1,
        on_progress: OnProgress | None = None,
    ) -> None:
        collected, given = Collected(policy), paths_or_data(source)
        if isinstance(given, InMemory):
            collected.add_value(given.value)
        else:
            collected.add_files(given, but, workers, on_progress)
        super().__init__(policy, collected.reading, collected.survey)
        self.grouper = collected.grouper
        self.workers = workers if collected.is_worth_workers else 1

    def __len__(self) -> int:
        """About how many episodes there are."""
        return len(self.grouper)

    def records(self) -> Iterator[tuple[str, list[Record]]]:
        for name, records in self.grouper.episodes(self.reading.episode_by_trace):
            yield from self.separated(name, records)


def audit_traces(
    paths: Source,
    policy: PolicySource | Policy | None = None,
    *,
    strict: bool = False,
    roster: Iterable[object] | os.PathLike[str] | None = None,
    on_row: Callable[[dict[str, Any]], object] | None = None,
    workers: int = 1,
) -> Summary:
    """Judge real traces by a policy. With none, list what they hold.

    Args:
        paths: Trace files or folders of them; or, in memory, spans, messages, or any data that such a file would hold.
        policy: A path, the name of a shipped policy, or a mapping such as the file would hold.
        strict: Make a finding unknown if it rests on a record that is only assumed complete.
        roster: The ids of the episodes that were started, or a file of them. One with no record is then unjudgeable.
        on_row: Called with each episode's findings, the steps behind them and its trajectory labels.
        workers: The most processes to read and judge with.

    Raises:
        InputError: If the policy is wrong, or a file is in no known format.
    """
    settings = files_among(roster, policy)
    if isinstance(roster, str | os.PathLike):
        roster = read_roster(Path(roster))
    return audit_cases(Traces(paths, load_policy(policy), but=settings, workers=workers), strict, roster, on_row)


def audit_cases(
    traces: Traces,
    strict: bool,
    roster: Iterable[object] | None,
    on_row: OnRow | None = None,
    listeners: Sequence[Listener] = (),
    on_progress: OnProgress | None = None,
) -> Summary:
    """The `listeners` are given each case itself, so with any of them all the judging is done in this process."""
    total = len(traces)
    traces.survey.seals.roster = awaited = dict.fromkeys(map(str, roster or ()))
    judging = Judging(traces, strict, on_row, listeners, keeps_names=roster is not None)

    def report(done: int) -> None:
        if on_progress:
            on_progress(done, total)

    if traces.workers > 1 and not listeners:
        judge_in_pool(judging, traces.grouper, traces.workers, report)
    else:
        judging.add_all(traces.grouper.episodes(traces.reading.episode_by_trace), report)
    unexpected = 0
    for name in map(composed, judging.found.names):
        if name in awaited:
            del awaited[name]
        else:
            unexpected += 1
    for name in awaited:
        judging.add(vanished(name), [])
    tally = judging.found.tally
    if not tally.episodes:
        damage = listing(traces.reading.damage.examples[:_DAMAGE_NAMED])
        cause = f"no whole record could be read{f' ({damage})' if damage else ''}"
        raise bad_input("traces", cause, "Check that these are the agent's traces, or restore them from a copy.")

    summary = tally.summary()
    summary.damage, summary.unread = traces.reading.damage, traces.reading.unread
    summary.unread_files = {str(path): why for path, why in traces.reading.unread_files.items()}
    summary.formats = traces.reading.files_by_format()
    if unexpected:
        summary.warnings.append(
            f"Not on the roster: {unexpected:,} of {count(summary.episodes, 'episode')}. Check that its ids are "
            "written alike."
        )
    _add_warnings(summary, traces, judging.found)
    judging.found.boundaries.report(summary)
    for spot in judging.found.shell.spots.values():
        summary.add_blind_spot(spot)
    return summary


def _add_warnings(summary: Summary, traces: Traces, found: Judged) -> None:
    judged = count(summary.episodes, "episode")
    for spot in traces.blind_spots():
        summary.add_blind_spot(spot)
    summary.warnings += traces.survey.seals.warnings()
    if found.only_outlined:
        summary.warnings.append(
            f"Known only by an outline: {found.only_outlined:,} of {judged}. Their records were lost, or lie in "
            "files that were not given."
        )
    if found.before_the_log:
        summary.warnings.append(
            f"Left out, since they were over before the first record here: {count(found.before_the_log, 'episode')} "
            f"that later records outline, besides the {summary.episodes:,} judged. If this log should hold them, put "
            "them on a --roster."
        )
    if found.shared_ids:
        summary.warnings.append(
            f"Kept apart as ID#2 and so on, having the id of a different run: {found.shared_ids:,} of {judged}. "
            "If they are one conversation, join their messages, or name the id's key as the policy's `episode`."
        )
    if found.set_up_only:
        summary.warnings.append(
            f"Left out, since they only create an agent: {count(found.set_up_only, 'trace')}, besides the {judged} "
            "judged."
        )
    for duty, steps in traces.unseen.items():
        if steps and summary.duties[duty]["unknown"] and not any(spot.duty == duty for spot in summary.blind_spots):
            summary.add_blind_spot(BlindSpot(duty, f"{duty}: {steps[0].lost}. {steps[0].remedy}"))
