"""The report of an audit, with its review queue."""

from collections.abc import Iterator, Sequence
from functools import partial

from logwitness.auditor.explanation import explain_case
from logwitness.auditor.policy.case import Case
from logwitness.auditor.rules import Verdict
from logwitness.auditor.summary import Summary
from logwitness.reporting.audit import (
    audit_answer,
    basis_sentence,
    counts_as_rows,
    first_skips,
    to_review,
    unknown_findings,
)
from logwitness.reporting.explanation import for_reading
from logwitness.reporting.html.chart import Chart, stacks
from logwitness.reporting.html.page import Block, Code, EpisodeCard, Noted, Page, Table, TableCell
from logwitness.reporting.html.result_charts import label_values
from logwitness.reporting.terms import LABEL_TERMS
from logwitness.reporting.trajectories import overview_sentences

_OPENED = 3
_UNFOLDED_ROWS = 10
_REVIEW_HEADER = ["episode, and where it was read", "duties", "why they are unknown"]
_HEADINGS = {Verdict.REVIEW: "cannot be fully judged", Verdict.GAP: "has a skipped duty"}


class Examples:
    """Keeps the first few episodes that need a person, and the first few with a skipped duty."""

    def __init__(self) -> None:
        self.by_verdict: dict[Verdict, list[EpisodeCard]] = {verdict: [] for verdict in _HEADINGS}

    def consider(self, case: Case) -> None:
        if case.verdict in _HEADINGS and len(kept := self.by_verdict[case.verdict]) < _OPENED:
            told = for_reading(explain_case(case))
            kept.append(EpisodeCard(f"Episode {case.episode.name} {_HEADINGS[case.verdict]}", told))


def _counts(name: str, title: str, counts: dict[str, dict[str, int]]) -> Table | None:
    header, rows = counts_as_rows(title, counts)
    return Table(name, header, [*rows]) if rows else None


def _review_queue(summary: Summary) -> Iterator[Block]:
    """Give each remedy once, below its episodes. A file's path, which may be long, goes under the episode's id."""
    by_remedy: dict[str, list[Sequence[TableCell]]] = {}
    for each in to_review(summary):
        row: list[TableCell] = [Noted(each.episode, each.where), ", ".join(each.duties), each.why]
        by_remedy.setdefault(each.remedy, []).append(row)
    for remedy, rows in by_remedy.items():
        yield Table("review", _REVIEW_HEADER, rows[:_UNFOLDED_ROWS], labels=3)
        if rest := rows[_UNFOLDED_ROWS:]:
            yield Table("review", _REVIEW_HEADER, rest, labels=3, folded=f"{len(rest):,} more")
        yield f"To mend the above: {remedy}"


def audit_page(summary: Summary, examples: Examples, command: str) -> Page:
    page = Page("Audit of agent logs", [audit_answer(summary)], summary.warnings, terms=LABEL_TERMS)
    rows = [
        {"label": duty, "series": finding.replace("_", " "), "value": n}
        for duty, counts in summary.duties.items()
        for finding, n in counts.items()
    ]
    chart = Chart("findings", "What the records show of each duty.", partial(stacks, rows, "episodes", percent=False))
    intro = (
        "A duty is unknown when something that is lost or cannot be read could hide the deciding step. "
        + basis_sentence(summary)
    )
    page.add(
        "Findings",
        intro,
        chart if rows else None,
        _counts("duties", "duty", summary.duties),
        _counts("verdicts", "rule", summary.verdicts),
    )

    page.add("Skipped duties", "The first episodes in which each was skipped:", first_skips(summary))
    intro, unknown = "These need a person. They are grouped by what would mend them.", unknown_findings(summary)
    if unknown > len(summary.review):
        intro += f" The first {len(summary.review):,} of {unknown:,} unknown findings are listed; --out writes all."
    page.add("Review queue", intro, *_review_queue(summary))
    page.add("Episodes, opened up", "", *(each for kept in examples.by_verdict.values() for each in kept))
    if overview := summary.trajectory:
        told = [name for name in ("outcome", "evolution", "recovery") if set(overview.labels[name]) != {"undetermined"}]
        page.add(
            "Trajectories",
            "",
            overview_sentences(overview),
            *(label_values(name, {name: overview.labels[name]}) for name in told),
        )
    page.add(
        "Damage", f"Every whole record was kept. Places with damage: {summary.damage.count:,}.", summary.damage.examples
    )
    tools = Table(
        "tools", ["tool", "calls"], [[name, f"{n:,}"] for name, n in summary.tools.items()], folded="Tools called"
    )
    page.add("To reproduce it", "", Code(command), tools if tools.rows else None)
    return page
