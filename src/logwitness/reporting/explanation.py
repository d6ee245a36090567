"""One episode's explanation, as text or Markdown."""

from collections.abc import Sequence

from logwitness.auditor.explanation import Conclusion, Explanation
from logwitness.auditor.policy.overview import ALL_LABELS
from logwitness.auditor.policy.trajectory import Labels
from logwitness.base.text import listing, printable
from logwitness.reporting.layout import lines, paragraph, sections
from logwitness.reporting.markdown import code_block, escape

_WIDEST_ROLE = 16
_VALUES_SHOWN = 8


def show_labels(labels: Labels) -> str:
    def values(name: str) -> str:
        possible = getattr(labels, name)
        if possible is None:
            return "cannot be listed"
        shown = [str(value) for value in possible[:_VALUES_SHOWN]]
        return listing([*shown, "..."] if len(possible) > len(shown) else shown, "or")

    return "; ".join(f"{name}: {values(name)}" for name in ALL_LABELS)


def as_text(told: Explanation) -> str:
    step_width = max((len(moment.step) for moment in told.timeline), default=0)
    role_width = min(_WIDEST_ROLE, max((len(moment.role) for moment in told.timeline), default=0))
    timeline = []
    for moment in told.timeline:
        lead = printable(f"{'HOLE' if moment.hole else '':4} {moment.step:>{step_width}} {moment.role:{role_width}}  ")
        timeline.append(paragraph(moment.what, lead, " " * (step_width + role_width + 8), anywhere=True))

    def calls(title: str, rows: Sequence[Conclusion]) -> str:
        listed = [paragraph(f"{row.name}: {row.result.upper()} ({row.why})", "  ", "    ") for row in rows]
        return lines(title, *listed) if listed else ""

    points = [
        paragraph(f"{title}: {text}", f"  {n}. ", "     ") for n, (title, text) in enumerate(told.review, start=1)
    ]
    return sections(
        lines(printable(f"Episode {told.episode}"), *timeline),
        calls("Findings", told.findings),
        calls("Verdicts", told.verdicts),
        lines("Warnings", *(paragraph(each, "  ", "    ") for each in told.warnings)) if told.warnings else "",
        lines("Trajectory", paragraph(show_labels(told.trajectory), "  ")) if told.trajectory else "",
        lines("Review", *points),
        lines(*map(printable, (told.regression or "").split("\n"))),
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]) if rows else ""


def as_markdown(told: Explanation) -> str:
    timeline = [
        [escape(moment.step), escape(moment.role), f"{'**HOLE:** ' if moment.hole else ''}{escape(moment.what)}"]
        for moment in told.timeline
    ]
    return sections(
        f"# Episode {escape(told.episode)}",
        "## Timeline",
        _table(["Step", "Role", "What"], timeline),
        "## Findings and verdicts" if told.findings else "",
        _table(["Duty", "Finding", "Why"], [[*map(escape, row)] for row in told.findings]),
        _table(["Rule", "Verdict", "Why"], [[*map(escape, row)] for row in told.verdicts]),
        *(f"**Warning:** {escape(warning)}" for warning in told.warnings),
        "## Review",
        escape(show_labels(told.trajectory)) if told.trajectory else "",
        lines(*(f"{n}. **{title}:** {escape(text)}" for n, (title, text) in enumerate(told.review, start=1))),
        code_block(told.regression, "yaml") if told.regression else "",
    )
