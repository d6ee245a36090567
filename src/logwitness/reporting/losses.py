"""Lost records by their cause, and how often each fault fired, in the terminal."""

from collections import Counter
from collections.abc import Sequence

from logwitness.base.text import count, listing
from logwitness.base.units import show_percent, show_seconds
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph
from logwitness.reporting.periods import RunPeriods, over_all
from logwitness.reporting.words import LISTED_APART, by_setting, by_trail
from logwitness.sim.results.model import Outcome, Results
from logwitness.stores.faults import FAULT_KINDS

_CAUSES_SHOWN = 3


def show_losses(results: Results, periods: RunPeriods, *, details: bool) -> str:
    outcomes = [outcome for outcome in results.outcomes if outcome.written]
    if not outcomes:
        return ""
    if not details and (brief := _in_one_line(outcomes, periods)):
        return paragraph(brief)
    labels, apart = RowLabels(results), details or len(by_setting(results)) <= LISTED_APART
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        name = labels.sentence(outcome) if apart else f"{outcome.topology}, all settings together"
        groups.setdefault(name, []).append(outcome)
    title, overs = "Records lost by cause, and how often each fault fired", {}
    for name, group in groups.items():
        settings = f", in {len(group)} settings, each run" if len(group) > 1 else ""
        overs[name] = f" in total{settings} {over_all(periods.of(*group))}"
    if len(groups) > 1 and len(shared := set(overs.values())) == 1:  # Then it is said once, in the title.
        title, overs = title + shared.pop(), dict.fromkeys(groups, "")
    told = [f"{name}: {_sentence(results, group, overs[name], details)}" for name, group in groups.items()]
    return lines(paragraph(f"{title}:"), *(paragraph(each, "  ", "    ") for each in told))


def _in_one_line(outcomes: list[Outcome], periods: RunPeriods) -> str | None:
    """Sum it up, if one kind of fault is the whole story and each topology met the same firings in every setting."""
    causes = {loss.cause for outcome in outcomes for loss in outcome.losses}
    firings = [firing for outcome in outcomes for firing in outcome.faults]
    if len(causes) != 1 or causes != {firing.kind for firing in firings}:
        return None
    kind = FAULT_KINDS.get(causes.pop())
    if not kind or not kind.plural or any(firing.unit != "time" for firing in firings):
        return None
    distinct = dict.fromkeys((outcome.topology, tuple(outcome.faults)) for outcome in outcomes)
    if len(distinct) > len({outcome.topology for outcome in outcomes}):
        return None
    counts = [f"{sum(firing.fired for firing in faults):,} in {topology}" for topology, faults in distinct]
    over = over_all(periods.of(*outcomes))
    return f"{kind.plural.capitalize()} caused all loss. Their number {over} was {listing(counts)}."


def _sentence(results: Results, outcomes: Sequence[Outcome], over: str, details: bool) -> str:
    episodes = sum(results.first_row(outcome).episodes for outcome in outcomes)
    written = sum(outcome.written for outcome in outcomes)
    losses = by_trail(loss for outcome in outcomes for loss in outcome.losses)
    fired: Counter[tuple[str, str]] = Counter()
    for outcome in outcomes:
        for firing in outcome.faults:
            fired[firing.fault, firing.unit] += firing.fired
    shown = losses.most_common(None if details else _CAUSES_SHOWN)
    if len(shown) < len(losses):
        shown.append(("from other causes", losses.total() - sum(records for _, records in shown)))
    parts = [f"{'; '.join(f'{show_percent(records / written)}% {cause}' for cause, records in shown) or 'none'}."]
    if fired:
        faults = [f"{fault} {'' if unit == 'time' else 'on '}{count(n, unit)}" for (fault, unit), n in fired.items()]
        parts.append(f"Fired{over}: {'; '.join(faults)}.")
    if waited_s := sum(outcome.agents_waited_s for outcome in outcomes):
        parts.append(f"Blocking held up the mean episode by {show_seconds(waited_s / episodes)}.")
    return " ".join(parts)
