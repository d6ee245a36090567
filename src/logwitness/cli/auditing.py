"""The commands that read what survived."""

import shlex
from pathlib import Path

import logwitness
from logwitness.base.errors import bad_input
from logwitness.cli.common import (
    Assignments,
    Details,
    Json,
    PolicyName,
    Repeatable,
    ScenarioName,
    Switch,
    Workers,
    announce,
    gate_status,
    overrides,
    print_json,
    progress,
    row_writer,
    show_results,
    worker_count,
)


def audit(
    *paths: Path,
    policy: PolicyName | None = None,
    strict: Switch = False,
    roster: Path | None = None,
    fail_on: Repeatable = None,
    out: Path | None = None,
    report: Path | None = None,
    workers: Workers = None,
    json: Json = False,
) -> int:
    """Say for each duty in each episode whether the traces show it done, skipped or unknown.

    With no --policy, it lists the episodes, agents and tools that the traces hold.

    Args:
        paths: Give trace files (they may be .gz or .zst), folders of them, or one folder under cells/ of a run.
        strict: Make a finding unknown if it rests on a log that is only assumed, and not proven, to be complete.
        roster: Read the episodes that were started from this file, to reveal those that left no record at all.
        fail_on: Exit 1 if this holds, as in 'skipped>5%', 'DUTY.skipped>0' or just 'unknown'. You can repeat it.
        out: Write a row for each episode to this JSON Lines file.
        report: Write an HTML report to this file, with the episodes that a person should review.
    """
    from logwitness.auditor.cell_audit import audit_cell
    from logwitness.auditor.fields.manifest import MANIFEST, find_cell, read_manifest
    from logwitness.auditor.gate import failures, parse_gates
    from logwitness.auditor.policy.settings import load_policy
    from logwitness.auditor.readers.roster import read_roster
    from logwitness.auditor.tally import Listener
    from logwitness.auditor.trace_audit import Traces, audit_cases, files_among
    from logwitness.reporting.audit import show_audit

    listeners: list[Listener] = []
    if report:
        from logwitness.reporting.html.of_audit import Examples, audit_page
        from logwitness.reporting.html.page import require_replaceable

        if out and out.resolve() == report.resolve():
            raise bad_input(report, "is given to both --out and --report", "Name two files.")
        require_replaceable(report)
        listeners.append((examples := Examples()).consider)
    cell, rules = find_cell(paths, strict=strict, roster=roster), load_policy(policy)
    manifest = read_manifest(cell) if cell and not policy else None
    gates = parse_gates(fail_on or (), [*manifest.duties, *manifest.checkpoints] if manifest else rules.duties)
    evidence = [cell / part for part in ("stores", "truth", MANIFEST)] if cell else list(paths)
    settings = files_among(roster, policy)
    with row_writer(out, [*evidence, *settings]) as write:
        if cell is None:
            started = read_roster(roster) if roster else None
            with progress("file") as on_progress:
                traces = Traces(paths, rules, but=settings, workers=worker_count(workers), on_progress=on_progress)
            with progress() as on_progress:
                summary = audit_cases(traces, strict, started, write, listeners, on_progress)
        elif policy:
            if write:
                listeners.append(lambda case: write(case.row()))
            summary = audit_cell(cell).under(rules).step_summary(listeners)
        else:
            summary = (counted := audit_cell(cell)).summary()
            if write:
                for row in counted.rows():
                    write(row)
    if json:
        print_json(summary)
    else:
        print(show_audit(summary))
    if report:
        given: list[object] = list(paths)
        if policy:
            given += ["--policy", policy]
        if roster:
            given += ["--roster", roster]
        if strict:
            given.append("--strict")
        audit_page(summary, examples, shlex.join(["logwitness", "audit", *map(str, given)])).write(report)
    announce(report, json=json)
    return gate_status(failures(gates, summary))


def explain(
    path: Path,
    episode: str,
    /,
    *,
    policy: PolicyName | None = None,
    strict: Switch = False,
    all_steps: Switch = False,
    markdown: Switch = False,
    json: Json = False,
) -> None:
    """Show one episode's findings, the reason for each, and the steps that decide them.

    Args:
        path: Give a trace file, a folder of them, or one folder under cells/ of a run.
        episode: Give the episode's id, as `logwitness audit` lists it.
        strict: Make a finding unknown if it rests on a log that is only assumed, and not proven, to be complete.
        all_steps: Show every step of a long timeline, and the whole of the policy that the review proposes.
        markdown: Print Markdown, to paste into a ticket.
    """
    from logwitness.reporting.explanation import as_markdown, as_text

    told = logwitness.explain(path, episode, policy, strict=strict)
    if json:
        print_json({"format": 1, **vars(told)})
    else:
        print((as_markdown if markdown else as_text)(told, all_steps=all_steps))


def replay(
    *paths: Path,
    policy: PolicyName,
    scenario: ScenarioName,
    assignments: Assignments = None,
    report: Path | None = None,
    details: Details = False,
    json: Json = False,
) -> None:
    """Send real traces through a scenario's failing stores, and audit what survives.

    It does so twice, with and without seals: the stamps on records that prove a log complete.

    Args:
        paths: Give trace files, or folders of them.
        report: Write an HTML report to this file.
    """
    from logwitness.auditor.fields.manifest import find_cell

    if find_cell(paths):
        raise bad_input(paths[0], "is part of a simulated run", "Replay takes real traces.")
    if report:
        from logwitness.reporting.html.page import require_replaceable

        require_replaceable(report)
    changes = overrides(assignments)
    with progress() as on_progress:
        results = logwitness.replay(paths, policy, scenario, changes, on_progress=on_progress)
    show_results(results, json=json, details=details)
    if report:
        from logwitness.reporting.html.of_results import replay_page

        replay_page(results).write(report)
    announce(report, json=json)
