"""The sections of a report that results alone are enough for."""

from collections.abc import Sequence

from logwitness.base.estimate import Estimate
from logwitness.base.units import show_seconds, write_number
from logwitness.reporting.conclusion import conclusion
from logwitness.reporting.drills import drill_note, drill_table
from logwitness.reporting.figures import show_count, show_metric, show_share, signed, with_interval
from logwitness.reporting.html import result_charts as charts
from logwitness.reporting.html.findings_chart import findings_chart
from logwitness.reporting.html.grid_chart import grid_chart
from logwitness.reporting.html.operations import add_operations
from logwitness.reporting.html.page import Figure, Page, Table, TableCell
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.measures import cost_of_seals, pass_fail_sentence
from logwitness.reporting.periods import RunPeriods, in_each, over_all
from logwitness.reporting.sweeps import break_evens, manageable
from logwitness.reporting.terms import LABEL_TERMS
from logwitness.reporting.trajectories import overview_sentences
from logwitness.reporting.words import by_trail
from logwitness.sim.results.measures import duty_keys, replayed_duties
from logwitness.sim.results.metrics import METRICS, UNJUDGEABLE, Metric, finding_metrics, loss_metrics, rule_metrics
from logwitness.sim.results.model import Outcome, Results, Row
from logwitness.stores.ledger import GAVE_UP, UNDELIVERED

_UNFOLDED_ROWS = 12
_METHODS = {
    "simulation": "Ranges in brackets are 95% intervals, which allow for outages hitting runs of episodes.",
    "weighted": "These are long-run rates, weighted up from simulated samples. Ranges in brackets are 95% intervals.",
    "replay": "Ranges in brackets are 95% intervals over the chance in the losses, for these traces.",
    "drill": "These figures are from real servers. Ranges in brackets are 95% intervals over the seeds and episodes.",
    "exact": "These figures are exact.",
}


def _figure(estimate: Estimate | None) -> Figure:
    return Figure(with_interval(estimate), estimate)


def _figures(row: Row, metrics: Sequence[Metric]) -> list[Figure]:
    estimates = [row.metrics.get(metric.name) for metric in metrics]
    return [Figure(show_metric(metric, each), each) for metric, each in zip(metrics, estimates, strict=True)]


def _rates(results: Results) -> Table:
    labels, baseline = RowLabels(results), next((each.baseline for each in results.outcomes if each.baseline), None)
    others = [metric for metric in loss_metrics() if metric is not UNJUDGEABLE]
    against = [f"points against {baseline}"] if baseline else []
    counted = ["episodes"] if any(each.unjudgeable_episodes for each in results.outcomes) else []
    header = [*labels.header, UNJUDGEABLE.label, *against, *counted, *(metric.label for metric in others)]
    folded = "All the figures" if len(results.outcomes) > _UNFOLDED_ROWS else ""
    table = Table("rates", header, [], len(labels.header), folded)
    for outcome in results.outcomes:
        row, change = results.first_row(outcome), outcome.difference.get(UNJUDGEABLE.name)
        cells: list[TableCell] = [*labels.of(row), _figure(row.unjudgeable)]
        if baseline:
            cells.append(Figure(with_interval(change, "", signed), change) if change else "")
        if counted:
            episodes = outcome.unjudgeable_episodes
            cells.append(Figure(with_interval(episodes, "", show_count), episodes) if episodes else "")
        table.rows.append([*cells, *_figures(row, others)])
    return table


def _findings(results: Results) -> Table | None:
    labels, metrics = RowLabels(results), finding_metrics()
    rows = [results.first_row(outcome) for outcome in results.outcomes]
    if not any(row.metrics.get(metric.name) for row in rows for metric in metrics):
        return None
    header = [*labels.header, *(metric.label for metric in metrics)]
    cells: list[Sequence[TableCell]] = [[*labels.of(row), *_figures(row, metrics)] for row in rows]
    return Table("findings", header, cells, len(labels.header), "All the figures" if len(rows) > _UNFOLDED_ROWS else "")


def start(results: Results, periods: RunPeriods) -> Page:
    page = Page(results.name, [], [*results.warnings])
    for passage in conclusion(results, periods):
        page.answer += [passage.text, [*passage.points]] if passage.points else [passage.text]
    page.terms = {metric.label: metric.meaning for metric in METRICS if metric.meaning}
    if results.method == "drill":
        header, rows = drill_table(results)
        table = Table("drill", header, [*rows], len(RowLabels(results).header))
        page.add("Real servers against the prediction", drill_note(results, periods), table)
    intro = (
        "An episode is unjudgeable when what survived cannot say whether some duty was done, and a blackout when "
        "that holds for two or more. "
    )
    if scripted := [each for each in results.outcomes if each.unjudgeable_episodes]:
        intro += f"Under “episodes” is the number that are unjudgeable {in_each(periods.of(*scripted))}. "
    page.add(
        "What cannot be judged",
        intro + _METHODS[results.method],
        charts.rates(manageable(results)),
        _rates(results),
    )
    intro = (
        "An episode that can be judged can still be judged wrongly, above all where a duty rests on one receipt. Wrong "
        "findings also rise with the number of episodes that can be judged at all, so compare “wholly right” too."
    )
    page.add("How reliable the findings are", intro, findings_chart(manageable(results)), _findings(results))
    grid = grid_chart(results)
    page.add("Sweeps", "", grid, *charts.sweeps(results))
    if (grid or break_evens(results)) and "Sweeps" in page.sections:  # Then they are what the conclusion is about.
        page.sections = {"Sweeps": page.sections["Sweeps"], **page.sections}
    _horizons(page, results)
    return page


def _horizons(page: Page, results: Results) -> None:
    labels, outcomes = RowLabels(results), [(each, each.horizon) for each in results.outcomes if each.horizon]
    if not outcomes:
        return
    _, first = outcomes[0]
    period, width = show_seconds(first.seconds), len(labels.header)
    targets = [f"{miss.target * 100:g}%" for miss in first.misses]
    misses = Table("horizons", [*labels.header, *targets], [], width)
    kinds = Table("contributions", [*labels.header, "during", "unjudgeable"], [], width + 1)
    for outcome, horizon in outcomes:
        misses.rows.append([*labels.of(outcome), *(_figure(miss.share) for miss in horizon.misses)])
        kinds.rows += [
            [*labels.of(outcome), part.kind, _figure(part.unjudgeable)]
            for part in horizon.contributions
            if part.unjudgeable.value
        ]
    kinds.folded = "All the figures" if len(kinds.rows) > _UNFOLDED_ROWS else ""
    page.add(
        f"Periods of {period}",
        (
            "Rare outages make most periods better than the long-run rate, and a few much worse. The share of "
            f"{period} periods whose unjudgeable rate would reach:"
        ),
        misses,
        "The long-run rate by the faults behind it:" if kinds.rows else None,
        kinds if kinds.rows else None,
    )


def add_rules(page: Page, results: Results) -> None:
    labels, shown = RowLabels(results), manageable(results)
    header = [*labels.header, "rule", *(metric.label for metric in rule_metrics())]
    table = Table("rules", header, [], len(labels.header) + 1, "All the figures")
    for row in results.results:
        table.rows.append([*labels.of(row), row.rule, *_figures(row, rule_metrics())])
    intro = (
        "A rule must call each episode from what survived. Recall is the share of real skips that it finds; false "
        "alarms are the share of sound episodes that it flags. The rules are described under Terms."
    )
    together = charts.rule_curves(results)
    drawn = [together] if together else [charts.trade_off(shown), *charts.by_rule(shown)]
    page.add("Audit rules", intro, *drawn, table)


def _counted(outcome: Outcome, total: int) -> str:
    """A total over the thousands of horizons that were drawn would say little, so that gives the mean in one."""
    number = total / outcome.horizon.drawn if outcome.horizon else total
    return show_count(number) if number >= 100 else write_number(float(f"{number:.3g}"))


def add_losses(page: Page, results: Results, periods: RunPeriods) -> None:
    labels = RowLabels(results)
    causes = Table("losses", [*labels.header, "cause", "records", "share"], [], len(labels.header) + 1)
    fired = Table(
        "faults", [*labels.header, "fault", "fired"], [], len(labels.header) + 1, "How often each fault fired"
    )
    for each in results.outcomes:
        for cause, records in by_trail(each.losses).most_common():
            causes.rows.append([*labels.of(each), cause, _counted(each, records), show_share(records / each.written)])
        for firing in each.faults:
            times = _counted(each, firing.fired)
            fired.rows.append([*labels.of(each), firing.fault, f"{times} {firing.unit}{'' if times == '1' else 's'}"])
    causes.folded = "All the figures" if len(causes.rows) > _UNFOLDED_ROWS else ""
    intro = "“Gave up” means that a sender ran out of retries; “undelivered”, that the run ended first."
    told = any(loss.cause in (GAVE_UP, UNDELIVERED) for each in results.outcomes for loss in each.losses)
    behind = periods.of(*results.outcomes)
    totals = (
        f"Counts are means {in_each(behind)}."
        if results.method == "weighted"
        else f"Counts are totals {over_all(behind)}."
    )
    page.add(
        "Loss by cause",
        f"{totals} {intro}" if told else totals,
        charts.losses(manageable(results)),
        *(each for each in (causes, fired) if each.rows),
    )


def add_measures(page: Page, results: Results) -> None:
    labels, shown = RowLabels(results), manageable(results)
    overviews = {labels.short(each): each.trajectory for each in shown.outcomes if each.trajectory}
    if overviews:
        page.terms |= LABEL_TERMS
        name, overview = next(iter(overviews.items()))
        page.add(
            "Trajectories",
            pass_fail_sentence(results.outcomes[0]),
            *charts.label_shares(shown),
            *(
                charts.label_values(label, {bar: each.labels[label] for bar, each in overviews.items()})
                for label in ("evolution", "recovery")
            ),
            f"From the logs of {name}:",
            overview_sentences(overview),
        )
    table = Table("replay", [*labels.header, "duty", "decided", "wrong"], [], len(labels.header) + 1)
    for each in results.outcomes:
        for duty in replayed_duties(each.measures):
            keys = duty_keys(duty)
            table.rows.append(
                [*labels.of(each), duty, _figure(each.measures[keys.decided]), _figure(each.measures[keys.wrong])]
            )
    intro = "The share of episodes with a definite finding, and with one that differs from the intact trace's."
    page.add("Findings on the replayed traces", intro, table if table.rows else None, cost_of_seals(results))


def replay_page(results: Results) -> Page:
    periods = RunPeriods(results)
    page = start(results, periods)
    add_measures(page, results)
    add_losses(page, results, periods)
    add_operations(page, results, periods)
    add_rules(page, results)
    return page
