"""One episode's explanation, as text or Markdown."""

from collections.abc import Sequence

from logwitness.auditor.explanation import Explanation
from logwitness.auditor.policy.overview import ALL_LABELS
from logwitness.auditor.policy.trajectory import Labels
from logwitness.base.text import listing, printable
from logwitness.reporting.layout import lines, paragraph, sections
from logwitness.reporting.markdown import code_block, escape

_WIDEST_ROLE = 16


def show_labels(labels: Labels) -> str:
    def values(name: str) -> str:
        possible = getattr(labels, name)
        return (
            "cannot be listed"
            if possible is None
            else listing([*map(str, possible[:8]), *["..."] * (len(possible) > 8)], "or")
        )

    return "; ".join(f"{name}: {values(name)}" for name in ALL_LABELS)


def as_text(told: Explanation) -> str:
    step_width = max((len(moment.step) for moment in told.timeline), default=0)
    role_width = min(_WIDEST_ROLE, max((len(moment.role) for moment in told.timeline), default=0))
    timeline = []
    for moment in told.timeline:
        lead = printable(f"{'HOLE' if moment.hole else '':4} {moment.step:>{step_width}} {moment.role:{role_width}}  ")
        timeline.append(paragraph(moment.what, lead, " " * (step_width + role_width + 8), anywhere=True))

    def calls(title: str, rows: Sequence[tuple[str, str, str]]) -> str:
        return lines(
            title * bool(rows),
            *(paragraph(f"{name}: {call.upper()} ({why})", "  ", "    ") for name, call, why in rows),
        )

    points = [
        paragraph(f"{title}: {text}", f"  {n}. ", "     ") for n, (title, text) in enumerate(told.review, start=1)
    ]
    return sections(
        lines(printable(f"Episode {told.episode}"), *timeline),
        calls("Findings", told.findings),
        calls("Verdicts", told.verdicts),
        lines("Trajectory", paragraph(show_labels(told.trajectory), "  ")) if told.trajectory else "",
        lines("Review", *points),
        lines(*map(printable, (told.regression or "").split("\n"))),
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]) if rows else ""


def as_markdown(told: Explanation) -> str:
    timeline = [[escape(m.step), escape(m.role), "**HOLE:** " * m.hole + escape(m.what)] for m in told.timeline]
    return sections(
        f"# Episode {escape(told.episode)}",
        "## Timeline",
        _table(["Step", "Role", "What"], timeline),
        "## Findings and verdicts" * bool(told.findings),
        _table(["Duty", "Finding", "Why"], [[*map(escape, row)] for row in told.findings]),
        _table(["Rule", "Verdict", "Why"], [[*map(escape, row)] for row in told.verdicts]),
        "## Review",
        escape(show_labels(told.trajectory)) if told.trajectory else "",
        lines(*(f"{n}. **{title}:** {escape(text)}" for n, (title, text) in enumerate(told.review, start=1))),
        code_block(told.regression, "yaml") if told.regression else "",
    )
