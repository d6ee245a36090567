"""One episode's explanation, as text or Markdown: the findings, the warnings, the review and then the timeline."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from logwitness.auditor.explanation import Conclusion, Explanation
from logwitness.auditor.policy.overview import ALL_LABELS
from logwitness.auditor.policy.trajectory import Labels
from logwitness.auditor.timeline import Moment, fold
from logwitness.base.text import listing, printable
from logwitness.reporting.layout import lines, paragraph, sections
from logwitness.reporting.markdown import code_block, escape, table

_WIDEST_ROLE = 16
_MOST_VALUES = 12
_LONGEST_POLICY = 1000
_LABEL_NAMES = {"onset": "step of the first problem of any kind"}
"""The review has an onset of its own, which belongs to a duty."""
_URGENCY = {"skipped": 0, "unknown": 1}
_SHORT_CODE = re.compile(r"`[^`]{1,60}`")
_PLAIN_CODE = re.compile(r"(?<!`)(`[^`|<\\]+`)(?!`)")
"""A command that is only text between backticks in any Markdown, and in a table too."""
_UNBROKEN = "\N{NO-BREAK SPACE}"
_WHOLE_EPISODE = "Trajectory of the whole episode"


def show_labels(labels: Labels) -> str:
    def values(name: str) -> str:
        possible = getattr(labels, name)
        if possible is None:
            return "cannot be listed"
        if len(possible) > _MOST_VALUES:
            return f"one of {len(possible):,} values, which `explain --json` lists"
        return listing([str(value) for value in possible], "or")

    return "; ".join(f"{_LABEL_NAMES.get(name, name)}: {values(name)}" for name in ALL_LABELS)


def for_reading(told: Explanation, *, all_steps: bool = False) -> Explanation:
    """Put skipped and unknown duties first, fold the timeline, and say beside each step what it decides."""
    results = {each.name: each.result for each in told.findings}

    def marked(moment: Moment) -> Moment:
        marks = [f"{name}: {results[name]}" for name in moment.decides]
        return replace(moment, what=f"{moment.what} [{listing(marks, most=3)}]") if marks else moment

    timeline = [replace(moment, folded=False) for moment in told.timeline] if all_steps else fold(told.timeline)
    findings = sorted(told.findings, key=lambda each: _URGENCY.get(each.result, len(_URGENCY)))
    return replace(told, findings=findings, timeline=[*map(marked, timeline)])


def review_rows(told: Explanation) -> list[tuple[str, str]]:
    """List the review's titles and texts. Points in a row that say the same are said once."""
    rows = []
    for text, points in groupby(told.review, key=lambda point: point.text):
        first, *others = (point.title for point in points)
        title = listing([first, *(each[0].lower() + each[1:] for each in others)])
        rows.append((title, text.replace("this point", "these points") if others else text))
    return rows


def _result(row: Conclusion) -> str:
    return row.result.upper()


def _timeline_title(told: Explanation) -> str:
    return "Timeline (--all-steps shows every step)" if any(each.folded for each in told.timeline) else "Timeline"


def _wrapped(text: str, indent: str, hanging: str, *, anywhere: bool = False) -> str:
    """Wrap text, and keep each short command on one line."""
    joined = _SHORT_CODE.sub(lambda code: code[0].replace(" ", _UNBROKEN), text)
    return paragraph(joined, indent, hanging, anywhere=anywhere).replace(_UNBROKEN, " ")


def _timeline_as_text(timeline: list[Moment]) -> list[str]:
    step_width = max((len(moment.step) for moment in timeline), default=0)
    role_width = min(_WIDEST_ROLE, max((len(moment.role) for moment in timeline), default=0))
    rows = []
    for moment in timeline:
        sign = "HOLE" if moment.hole else "  >>" if moment.decides else ""
        lead = printable(f"{sign:4} {moment.step:>{step_width}} {moment.role:{role_width}}  ")
        rows.append(_wrapped(moment.what, lead, " " * (step_width + role_width + 8), anywhere=True))
    return rows


def _policy_as_text(policy: str, all_steps: bool) -> str:
    if len(policy) > _LONGEST_POLICY and not all_steps:
        return paragraph("(The policy is long. --all-steps, --markdown and --json print it.)", "     ")
    return lines(*map(printable, policy.split("\n")))


def as_text(told: Explanation, *, all_steps: bool = False) -> str:
    told = for_reading(told, all_steps=all_steps)

    def part(title: str, items: Sequence[str]) -> str:
        return lines(title, *(_wrapped(item, "  ", "    ") for item in items)) if items else ""

    def calls(rows: Sequence[Conclusion]) -> list[str]:
        return [f"{row.name}: {_result(row)} ({row.why})" for row in rows]

    points = [_wrapped(f"{title}: {text}", f"  {n}. ", "     ") for n, (title, text) in enumerate(review_rows(told), 1)]
    return sections(
        printable(f"Episode {told.episode}"),
        part("Findings", calls(told.findings)),
        part("Verdicts", calls(told.verdicts)),
        part("Warnings", told.warnings),
        lines("Review", *points),
        _policy_as_text(told.regression or "", all_steps),
        lines(_WHOLE_EPISODE, paragraph(show_labels(told.trajectory), "  ")) if told.trajectory else "",
        lines(_timeline_title(told), *_timeline_as_text(told.timeline)),
    )


def _marked_up(text: str) -> str:
    """Escape a text, but for its commands, which stay code."""
    parts = _PLAIN_CODE.split(text)
    return "".join(printable(part) if index % 2 else escape(part) for index, part in enumerate(parts))


def _conclusion_as_markdown(row: Conclusion) -> list[str]:
    return [escape(row.name), f"**{escape(_result(row))}**", _marked_up(row.why)]


def _moment_as_markdown(moment: Moment) -> list[str]:
    step, what = escape(moment.step), _marked_up(moment.what)
    if moment.hole:
        what = f"**HOLE:** {what}"
    return [f"**{step}**" if moment.decides and step else step, escape(moment.role), what]


def as_markdown(told: Explanation, *, all_steps: bool = False) -> str:
    told = for_reading(told, all_steps=all_steps)
    points = [f"{n}. **{escape(title)}:** {_marked_up(text)}" for n, (title, text) in enumerate(review_rows(told), 1)]
    return sections(
        f"# Episode {escape(told.episode)}",
        "## Findings and verdicts" if told.findings else "",
        table(["Duty", "Finding", "Why"], [*map(_conclusion_as_markdown, told.findings)]),
        table(["Rule", "Verdict", "Why"], [*map(_conclusion_as_markdown, told.verdicts)]),
        *(f"**Warning:** {escape(warning)}" for warning in told.warnings),
        "## Review",
        lines(*points),
        code_block(told.regression, "yaml") if told.regression else "",
        f"**{_WHOLE_EPISODE}:** {escape(show_labels(told.trajectory))}" if told.trajectory else "",
        f"## {_timeline_title(told)}",
        table(["Step", "Role", "What"], [*map(_moment_as_markdown, told.timeline)]),
    )
