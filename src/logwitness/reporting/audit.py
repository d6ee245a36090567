"""An audit in the terminal."""

from pathlib import Path
from typing import NamedTuple

from logwitness.auditor.summary import Summary
from logwitness.base.text import count, listing
from logwitness.base.units import show_percent
from logwitness.reporting.figures import show_fit
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.trajectories import overview_sentences

_SHOWN = 10
_FILES_SHOWN = 3
_VERDICTS = "A rule calls each episode a gap (a duty was skipped) or clean, or leaves it to a person to review."


def audit_answer(summary: Summary) -> str:
    episodes = count(summary.episodes, "episode")
    if not summary.duties:
        return (
            f"Read {count(summary.records, 'record')} in {episodes}: {summary.sealed:,} sealed, and "
            f"{summary.with_holes:,} with a sign of loss. Nothing was judged: give a --policy with duties."
        )
    skipped, unknown = (show_percent(summary.share(finding)) for finding in ("skipped", "unknown"))
    caveat = " Given the warnings below, this is no all-clear." if summary.never_seen else ""
    verb = "shows" if summary.with_skips == 1 else "show"
    return (
        f"Of {episodes}, {summary.with_skips:,} ({skipped}%) {verb} a skipped duty and {summary.unjudgeable:,} "
        f"({unknown}%) cannot be fully judged.{caveat}"
    )


def basis_sentence(summary: Summary) -> str:
    totals = {basis: sum(bases.get(basis, 0) for bases in summary.bases.values()) for basis in ("assumed", "receipt")}
    told, findings = [], count(summary.episodes * len(summary.duties), "finding")
    if totals["assumed"]:
        told.append(f"In {totals['assumed']:,} of the {findings}, the log is only assumed complete (see --strict).")
    if totals["receipt"]:
        told.append(f"Receipts decided {totals['receipt']:,} of the {findings}.")
    if summary.bases and summary.with_holes:
        told.append(f"A sign of loss shows in {summary.with_holes:,} of the {count(summary.episodes, 'episode')}.")
    return " ".join(told)


def counts_as_rows(title: str, counts: dict[str, dict[str, int]]) -> tuple[list[str], list[list[str]]]:
    """Give the header and the rows of a table of each duty's findings, or of each rule's verdicts."""
    header = [title, *(name.replace("_", " ") for name in next(iter(counts.values()), ()))]
    return header, [[name, *(f"{n:,}" for n in row.values())] for name, row in counts.items()]


def unknown_findings(summary: Summary) -> int:
    return sum(counts["unknown"] for counts in summary.duties.values())


def _counts(title: str, counts: dict[str, dict[str, int]]) -> str:
    return table(*counts_as_rows(title, counts)) if counts else ""


def _list(title: str, items: list[str]) -> str:
    return lines(title, *(paragraph(item, "  ", "    ") for item in items)) if items else ""


def _first_of(items: list[str], total: int) -> list[str]:
    shown = items[:_SHOWN]
    return [*shown, f"... and {total - len(shown):,} more"] if shown and total > len(shown) else shown


def _inventory(summary: Summary) -> str:
    def named(counts: dict[str, int]) -> str:
        return listing([f"{name} ({n:,})" for name, n in counts.items()]) or "none named"

    episodes, signs = list(summary.first_episodes), [f"{name}: {why}" for name, why in summary.signs.items()]
    if summary.episodes > len(episodes):
        episodes.append(f"{summary.episodes - len(episodes):,} more (--out FILE lists them all)")
    return lines(
        paragraph(f"Episodes: {listing(episodes)}", hanging="  "),
        paragraph(f"Agents, with their steps: {named(summary.agents)}", hanging="  "),
        paragraph(f"Tools, with their calls: {named(summary.tools)}", hanging="  "),
        _list("Signs of loss:", _first_of(signs, summary.with_holes)),
    )


def first_skips(summary: Summary) -> list[str]:
    """Name, for each duty that was skipped, the first episodes in which it was."""
    items = []
    for duty, episodes in summary.first_skips.items():
        more = summary.duties[duty]["skipped"] - len(episodes)
        items.append(f"{duty}: {listing([*episodes, f'{more:,} more'] if more else episodes)}")
    return items


def _formats(summary: Summary) -> str:
    """Name the files of each format, unless they are all of one."""
    if len(summary.formats) == 1:
        [(name, files)] = summary.formats.items()
        return paragraph(f"Read {count(len(files), 'file')} as {name}.")
    items = [f"{name}: {listing(files, most=_FILES_SHOWN)}" for name, files in summary.formats.items()]
    return _list("Read as:", items)


class ToReview(NamedTuple):
    """An episode, and those of its duties that are unknown for one reason."""

    episode: str
    where: str
    why: str
    remedy: str
    duties: list[str]


def to_review(summary: Summary) -> list[ToReview]:
    duties: dict[tuple[str, str, str, str], list[str]] = {}
    for item in summary.review:
        duties.setdefault((item["episode"], item["where"], item["why"], item["remedy"]), []).append(item["duty"])
    return [ToReview(*reason, names) for reason, names in duties.items()]


def _queue(summary: Summary) -> str:
    """A remedy is given once."""
    items, told, shown = [], set(), to_review(summary)[:_SHOWN]
    for each in shown:
        where = f" ({each.where})" if Path(each.where).name not in each.why else ""
        remedy = "" if each.remedy in told else f" {each.remedy}"
        told.add(each.remedy)
        items.append(f"{each.episode}{where}, {listing(each.duties)}: {each.why.removesuffix('.')}.{remedy}")
    if more := unknown_findings(summary) - sum(len(each.duties) for each in shown):
        items.append(f"... and {count(more, 'more unknown finding')}")
    return _list("Review queue (--out writes all of it):", items)


def show_audit(summary: Summary) -> str:
    return sections(
        paragraph(audit_answer(summary)),
        lines(*map(paragraph, summary.warnings)),
        lines(_counts("duty", summary.duties), paragraph(basis_sentence(summary)))
        if summary.duties
        else _inventory(summary),
        _list("Skipped in (`logwitness explain` opens an episode):", first_skips(summary)),
        lines(_counts("rule", summary.verdicts), paragraph(_VERDICTS, "  ") if summary.verdicts else ""),
        *(lines(show_fit(rule, fit), paragraph(fit.note)) for rule, fit in summary.learned.items()),
        paragraph(" ".join(overview_sentences(summary.trajectory, with_missed=False))) if summary.trajectory else "",
        _queue(summary),
        _formats(summary),
        _list(
            f"Damage in {count(summary.damage.count, 'place')}; every whole record was kept:",
            _first_of(summary.damage.examples, summary.damage.count),
        ),
    )
