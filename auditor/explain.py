"""The way in to an explanation: finding one episode, in traces or in a cell."""

from dataclasses import replace
from pathlib import Path

from logwitness.auditor.cell_audit import audit_cell
from logwitness.auditor.cell_explanation import explain_episodes
from logwitness.auditor.explanation import Explanation, explain_case
from logwitness.auditor.fields.manifest import find_cell
from logwitness.auditor.given import Source, paths_or_data
from logwitness.auditor.policy.boundaries import Boundaries
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.settings import PolicySource, load_policy
from logwitness.auditor.policy.shell import ShellDoubts
from logwitness.auditor.trace_audit import Traces, files_among
from logwitness.base.errors import bad_input, quote, suggest
from logwitness.base.record import Record
from logwitness.base.spelling import close_names
from logwitness.base.text import composed

_MOST_CHOICES = 15
_SHORTEST_PREFIX = 6


def explain(
    paths: Source, episode: str | int, policy: PolicySource | None = None, *, strict: bool = False
) -> Explanation:
    """Open up one episode: its timeline and holes, each finding and verdict and why, and a review of its trajectory.

    Args:
        paths: Trace files, folders of them, traces in memory, or one folder under `cells/` of a run.
        episode: Its id, as an audit lists it.
        policy: What to judge the steps by. A cell has a policy of its own.
        strict: Make a finding unknown if it rests on a record that is only assumed complete.

    Raises:
        InputError: If there is no such episode, or the policy or the files cannot be read.
    """
    given = paths_or_data(paths)
    if isinstance(given, list) and (cell := find_cell(given, strict=strict)):
        return _in_cell(cell, str(episode), policy)
    return _in_traces(Traces(given, load_policy(policy), but=files_among(policy)), str(episode), strict)


def _in_traces(traces: Traces, episode: str, strict: bool) -> Explanation:
    names: list[str] = []
    for name, records in traces.records():
        if composed(name) == composed(episode):
            case = Case(traces.assemble(name, records), traces.policy, strict)
            return replace(explain_case(case), warnings=_warnings(traces, case, records))
        names.append(name)
    raise bad_input(f"episode {quote(episode)}", "no such episode in these traces", _how_to_choose(episode, names))


def _how_to_choose(episode: str, names: list[str]) -> str:
    starting_so = [name for name in names if name.startswith(episode)]
    if len(starting_so) == 1 and len(episode) >= _SHORTEST_PREFIX:
        return f"Did you mean {quote(starting_so[0])}?"
    if len(names) <= _MOST_CHOICES or close_names(episode, names):
        return suggest(episode, names)
    return f"They hold {len(names):,} episodes, such as {quote(names[0])}. `logwitness audit --out FILE` lists all."


def _warnings(traces: Traces, case: Case, records: list[Record]) -> list[str]:
    """Give the audit's warnings on the files and on this episode. Those that compare episodes are left to the audit."""
    boundaries, shell = Boundaries(), ShellDoubts()
    boundaries.add(case, records)
    shell.add(case)
    spots = [*traces.blind_spots(), *boundaries.spots.values(), *shell.spots.values()]
    warnings = [*(spot.warning for spot in spots), *traces.survey.seals.warnings(), boundaries.skew_warning]
    return list(filter(None, warnings))


def _in_cell(cell: Path, episode: str, policy: PolicySource | None) -> Explanation:
    audit = audit_cell(cell) if policy is None else audit_cell(cell).under(load_policy(policy))
    if not episode.isdecimal() or len(episode) > 12 or int(episode) >= len(audit.evidence):
        raise bad_input(f"episode {quote(episode)}", "is not on the roster", f"Use 0 to {len(audit.evidence) - 1}.")
    return explain_episodes(audit, [int(episode)])[0]
