"""Weak points, requirements, horizons and design searches in the terminal."""

from logwitness.base.text import count, listing
from logwitness.base.units import show_percent, show_seconds, show_value
from logwitness.reporting.figures import show_metric, with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.sim.analysis.check import Check, TopologyCheck
from logwitness.sim.analysis.design import Candidate, Search
from logwitness.sim.results.model import Results
from logwitness.sim.results.requirements import requirements_of
from logwitness.sim.wiring.weak_points import WeakPoint

_POINTS_SHOWN = 8
_USUAL_TARGETS = {1e-3, 1e-4}


def point_share(point: WeakPoint) -> str:
    return "no downtime given" if point.share is None else f"{show_percent(point.share)}%"


def _topology(check: TopologyCheck, swept: list[str], details: bool) -> str:
    title = ", ".join([check.topology, *(f"{name}={show_value(check.parameters[name])}" for name in swept)])
    singles = sum(len(point.parts) == 1 for point in check.weak_points)
    shown = check.weak_points
    if not details:
        shown = [point for point in shown if len(point.parts) == 1 or point.share][: singles + _POINTS_SHOWN]
    rows = [["  " + " + ".join(point.parts), point_share(point)] for point in shown]
    hidden = len(check.weak_points) - len(shown)
    return lines(
        paragraph(
            f"{title}: roughly {show_percent(check.estimate)}% unjudgeable; {count(singles, 'single point')} of failure"
            f"{f'; price {check.price:g}' if check.price else ''}."
        ),
        table(["  a duty goes dark when these fail", "share of episodes"], rows) if rows else "",
        f"  ... and {hidden:,} more, rarer or with no downtime given (--details)" if hidden else "",
    )


def show_check(check: Check, *, details: bool) -> str:
    first = check.topologies[0].parameters
    swept = [name for name in first if any(each.parameters[name] != first[name] for each in check.topologies)]
    return sections(
        paragraph(
            f"{check.name}: valid, with {count(check.settings, 'setting')}. Shares are rough; a run measures them."
        ),
        *(_topology(each, swept, details) for each in check.topologies),
        lines(*(paragraph(f"Warning: {warning}", hanging="  ") for warning in check.warnings)),
    )


def show_horizons(results: Results) -> str:
    outcomes = [(outcome, outcome.horizon) for outcome in results.outcomes if outcome.horizon]
    if not outcomes:
        return ""
    labels, (_, horizon) = RowLabels(results), outcomes[0]
    limits = {check.limit for check in results.requirements}
    asked = limits & {miss.target for miss in horizon.misses} or _USUAL_TARGETS
    targets = [miss.target for miss in horizon.misses if miss.target in asked]
    misses = [
        [*labels.of(outcome), *(with_interval(miss.share) for miss in each.misses if miss.target in asked)]
        for outcome, each in outcomes
    ]
    causes = []
    for outcome, each in outcomes:
        parts = [
            f"{part.kind} {show_percent(part.unjudgeable.value)}%"
            for part in each.contributions
            if part.unjudgeable.value
        ]
        causes.append(paragraph(f"{labels.sentence(outcome)}: {'; '.join(parts) or 'none was seen'}.", "  ", "    "))
    return sections(
        lines(
            f"Share of {show_seconds(horizon.seconds)} periods whose unjudgeable rate would reach:",
            table([*labels.header, *(f"{target * 100:g}%" for target in targets)], misses, len(labels.header)),
        ),
        lines("Unjudgeable episodes by the faults behind them:", *causes),
    )


def requirement_lines(results: Results) -> list[str]:
    labels, told = RowLabels(results), []
    advice = "; raise `sample`" if results.method == "weighted" else "; run more episodes, or use `horizon`"
    requirements = requirements_of(results)
    for check in results.requirements:
        shown = show_metric(requirements[check.requirement].scope.metric, check.estimate)
        line = f"{check.standing.upper()}: {labels.sentence(check)}, {check.requirement.rpartition(':')[2]}: {shown}"
        told.append(line + advice if check.standing == "cannot tell" else line)
    return told


def show_search(search: Search, written_to: str | None) -> str:
    target, winner = listing(search.requirements), search.winner
    unsure = [
        each.name
        for each in search.candidates
        if each.standing == "cannot tell" and (not winner or each.price < winner.price)
    ]
    if winner:
        lead = (
            f"The cheapest design that meets {target} is '{winner.name}', at a price of {winner.price:g}, with "
            f"{with_interval(winner.unjudgeable)} unjudgeable."
        )
    else:
        best = min(search.candidates, key=lambda each: each.rate)
        lead = f"Nothing {'is shown to meet' if unsure else 'meets'} {target}. "
        lead += f"The best is '{best.name}', at about {show_percent(best.rate)}%."
    tried = sum(each.standing is not None for each in search.candidates)
    intro = (
        f"The front of price against unjudgeable rate, and the finalists. Of "
        f"{count(len(search.candidates), 'candidate')}, {tried} were simulated on fresh seeds; ~ marks a rate that was "
        "only screened."
    )
    listed = [_candidate(each) for each in search.candidates if each.name in search.front or each.standing]
    too_close = f"Too close to the limit to tell, and no dearer: {'; '.join(unsure)}. A longer run would settle it."
    return sections(
        paragraph(lead),
        lines(paragraph(intro), *listed),
        paragraph(too_close) if unsure else "",
        lines(*map(paragraph, search.warnings)),
        paragraph(f"Wrote {written_to}. Try: logwitness run {written_to}") if written_to else "",
    )


def _candidate(candidate: Candidate) -> str:
    rate = with_interval(candidate.unjudgeable) if candidate.unjudgeable else f"~{show_percent(candidate.screened)}%"
    return paragraph(
        f"{candidate.name}: {rate} {(candidate.standing or '').upper()}", f"{candidate.price:>7g}  ", " " * 11
    )
