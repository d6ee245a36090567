"""An audit in the terminal."""

from logwitness.auditor.summary import Summary
from logwitness.base.text import count
from logwitness.base.units import show_percent
from logwitness.report.figures import show_fit
from logwitness.report.layout import lines, paragraph, sections, table


def audit_answer(summary: Summary) -> str:
    share = show_percent(summary.unjudgeable / max(summary.episodes, 1))
    return (
        f"{summary.unjudgeable:,} of {count(summary.episodes, 'episode')} ({share}%) cannot be judged; "
        f"in {summary.blackout:,} of them two or more duties are unknown."
    )


def _counts(title: str, counts: dict[str, dict[str, int]]) -> str:
    if not counts:
        return ""
    header = [title, *(name.replace("_", " ") for name in next(iter(counts.values())))]
    return table(header, [[name, *(f"{n:,}" for n in row.values())] for name, row in counts.items()])


def _damage(summary: Summary) -> str:
    damage = summary.damage
    if not damage.count:
        return ""
    more = damage.count - len(damage.examples)
    return lines(
        f"Damage in {count(damage.count, 'place')}; every whole record was kept:",
        *(paragraph(example, "  ", "    ") for example in damage.examples),
        f"  ... and {more:,} more" if more else "",
    )


def show_audit(summary: Summary) -> str:
    return sections(
        paragraph(audit_answer(summary)),
        _counts("duty", summary.duties),
        _counts("rule", summary.verdicts),
        *(lines(show_fit(rule, fit), paragraph(fit.note)) for rule, fit in summary.learned.items()),
        _damage(summary),
        lines(*map(paragraph, summary.warnings)),
    )
