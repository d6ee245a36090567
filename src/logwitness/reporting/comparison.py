"""The results of `run` and `exact` in the terminal."""

from collections import Counter
from collections.abc import Callable, Sequence

from logwitness.base.estimate import Estimate
from logwitness.base.text import count
from logwitness.base.units import show_percent, show_seconds
from logwitness.reporting.decisions import requirement_lines, show_horizons
from logwitness.reporting.figures import show_fit, signed, with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.measures import show_replay, show_trajectories
from logwitness.reporting.sweeps import manageable
from logwitness.reporting.words import answer, by_setting, cause_of_loss, spelled_out
from logwitness.sim.results.model import Outcome, Results

_CAUSES_SHOWN = 3
_LISTED_APART = 4  # Up to this many settings have their losses and estimates listed one by one.


def show_results(results: Results, *, details: bool = False) -> str:
    shown = results if details else manageable(results)
    hidden = len(results.outcomes) - len(shown.outcomes)
    losses = _losses(results, details=details) if details or results.method != "weighted" else ""
    return sections(
        paragraph(answer(results)),
        lines(_evidence(shown, details=details), f"--details shows the other {hidden:,} rows." * bool(hidden), losses),
        show_horizons(shown),
        show_trajectories(shown, details=details),
        show_replay(shown),
        _rules_in_full(shown) if details else _rules_in_brief(shown),
        _learned(results, details=details),
        lines(*map(paragraph, results.warnings)),
        lines(*(paragraph(line, hanging="  ") for line in requirement_lines(results))),
    )


def _evidence(results: Results, *, details: bool) -> str:
    labels, rows = RowLabels(results), [results.rows_of(outcome)[0] for outcome in results.outcomes]
    columns = {
        f"unjudgeable{'' if results.method == 'exact' else ' (95%)'}": [with_interval(r.unjudgeable) for r in rows]
    }
    baseline = next((outcome.baseline for outcome in results.outcomes if outcome.baseline), None)
    if baseline and not spelled_out(results):
        changes = [outcome.difference.get("unjudgeable") for outcome in results.outcomes]
        columns[f"points vs {baseline}"] = [with_interval(change, "", signed) if change else "" for change in changes]
    columns["blackout"] = [with_interval(row.blackout) for row in rows]
    columns["records lost"] = [with_interval(row.lost) for row in rows]
    body = [[*labels.of(row), *cells] for row, *cells in zip(rows, *columns.values(), strict=True)]
    return table([*labels.header, *columns], body, len(labels.header), spare=0 if details else 1)


def _losses(results: Results, *, details: bool) -> str:
    outcomes = [outcome for outcome in results.outcomes if outcome.written]
    if not outcomes:
        return ""
    causes = {loss.cause for outcome in outcomes for loss in outcome.losses}
    groups: dict[str, list[Outcome]] = {}
    if not details and causes == {"outage"} and (brief := _outages_in_brief(outcomes)):
        return paragraph(brief)
    for outcome in outcomes:
        apart = details or len(by_setting(results)) <= _LISTED_APART
        name = RowLabels(results).sentence(outcome) if apart else f"{outcome.topology}, all settings together"
        groups.setdefault(name, []).append(outcome)
    told = [
        paragraph(f"{name}: {_loss_sentence(results, group, details)}", "  ", "    ") for name, group in groups.items()
    ]
    return "\n".join(["", "Records lost by cause, and how often each fault fired:", *told])


def _outages_in_brief(outcomes: list[Outcome]) -> str | None:
    """One line, if each topology met the same outages in every setting."""
    fired = {(outcome.topology, tuple(outcome.faults)): outcome for outcome in outcomes}
    kinds = {(firing.fault.split()[0], firing.unit) for outcome in outcomes for firing in outcome.faults}
    if len(fired) > len({outcome.topology for outcome in outcomes}) or kinds != {("outage", "time")}:
        return None
    counts = [f"{topology} had {sum(firing.fired for firing in faults):,}" for topology, faults in fired]
    return f"Outages caused all loss: {', '.join(counts)}."


def _loss_sentence(results: Results, outcomes: Sequence[Outcome], details: bool) -> str:
    episodes = sum(results.rows_of(outcome)[0].episodes for outcome in outcomes)
    written = sum(outcome.written for outcome in outcomes)
    losses: Counter[str] = Counter()
    fired: Counter[tuple[str, str]] = Counter()
    for outcome in outcomes:
        for loss in outcome.losses:
            losses[cause_of_loss(loss.place, loss.cause)] += loss.records
        for firing in outcome.faults:
            fired[firing.fault, firing.unit] += firing.fired
    shown = losses.most_common(None if details else _CAUSES_SHOWN)
    if len(shown) < len(losses):
        shown.append(("otherwise", losses.total() - sum(records for _, records in shown)))
    parts = [f"{', '.join(f'{show_percent(records / written)}% {cause}' for cause, records in shown) or 'none'}."]
    if fired:
        faults = [f"{fault} {'' if unit == 'time' else 'on '}{count(n, unit)}" for (fault, unit), n in fired.items()]
        parts.append(f"Fired: {'; '.join(faults)}.")
    if waited_s := sum(outcome.agents_waited_s for outcome in outcomes):
        parts.append(f"Blocking held up the mean episode by {show_seconds(waited_s / episodes)}.")
    return " ".join(parts)


def _cost(cost: float) -> str:
    return f"{cost:.2f}".removeprefix("0") if cost < 0.995 else f"{cost:.1f}"


def _whole(share: float) -> str:
    return f"{share * 100:.0f}"


def _rules_in_brief(results: Results) -> str:
    labels, columns, titles = RowLabels(results), [], []
    for rule in dict.fromkeys(row.rule for row in results.results):
        rows = results.rows(rule=rule)
        figures: list[tuple[Callable[[float], str], list[Estimate | None]]] = [
            (_whole, [row.recall for row in rows]),
            (_whole, [row.fpr for row in rows]),
            (_cost, [row.cost for row in rows]),
        ]
        texts = [[show(each.value) if each else "-" for each in estimates] for show, estimates in figures]
        if any(row.review and row.review.value for row in rows):
            texts.append([f"({_whole(row.review.value if row.review else 0)})" for row in rows])
        aligned = [[text.rjust(max(map(len, column))) for text in column] for column in texts]
        columns.append([" ".join(cells) for cells in zip(*aligned, strict=True)])
        titles.append(rule.replace("_", "_\n", 1) if len(rule) > 11 else rule)
    body = [[*labels.of(outcome), *cells] for outcome, *cells in zip(results.outcomes, *columns, strict=True)]
    reviews = " (% sent to review)" if any("(" in column[0] for column in columns) else ""
    return lines(
        f"Each rule's recall %, false alarms % and cost per episode{reviews}:",
        table([*labels.header, *titles], body, len(labels.header)),
        _margins(results),
    )


def _margins(results: Results) -> str:
    def widest(estimates: list[Estimate | None]) -> float:
        return max((max(e.high - e.value, e.value - e.low) for e in estimates if e), default=0.0)

    rates = widest([estimate for row in results.results for estimate in (row.recall, row.fpr, row.review)])
    costs = widest([row.cost for row in results.results])
    within = f"Rates are within ±{rates * 100:.1f} points and costs ±{costs:.2f}. " if rates else ""
    return f"{within}--details shows more."


def _rules_in_full(results: Results) -> str:
    labels, parts = RowLabels(results), []
    for outcome in results.outcomes:
        rows = results.rows_of(outcome)
        scores = [
            [row.rule, with_interval(row.recall), with_interval(row.fpr), with_interval(row.cost, "", "{:.3f}".format)]
            for row in rows
        ]
        blame = [[row.rule, *map(with_interval, (row.review, row.blame_right, row.innocent_blamed))] for row in rows]
        parts.append(
            lines(
                paragraph(f"{labels.sentence(outcome)}; threshold {outcome.threshold:.3g}"),
                table(["rule", "recall", "false alarms", "cost per episode"], scores),
                table(["", "sent to review", "blame is right", "innocent blamed"], blame),
            )
        )
    return sections(*parts)


def _learned(results: Results, *, details: bool) -> str:
    rows = [row for row in results.results if row.learned]
    labels, told = RowLabels(results), []
    for row in rows[: None if details else _LISTED_APART]:
        seed, fit = next(iter(row.learned.items()))
        told.append(show_fit(f"{row.rule} on {labels.sentence(row)}, seed {seed}", fit, by_role=details))
    notes = [fit.note for row in rows for fit in row.learned.values() if fit.note]
    if notes:
        fits = sum(len(row.learned) for row in rows)
        told.append(paragraph(f"In {len(notes)} of {count(fits, 'cell')}: {notes[0]}"))
    return lines(*told)
