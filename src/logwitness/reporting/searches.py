"""What `design` found, in the terminal."""

from logwitness.base.text import count
from logwitness.reporting.checks import show_range
from logwitness.reporting.figures import show_wait, with_interval
from logwitness.reporting.layout import lines, paragraph, sections
from logwitness.reporting.periods import CountedPeriod, over_all, with_period
from logwitness.reporting.requirements import show_against
from logwitness.sim.analysis.design import Candidate, Search
from logwitness.sim.results.requirements import requirement_of


def show_search(search: Search, periods: list[CountedPeriod], written_to: str | None) -> str:
    winner = search.winner
    unsure = [
        each
        for each in search.candidates
        if each.standing == "cannot tell" and (not winner or each.price < winner.price)
    ]
    tried = sum(each.standing is not None for each in search.candidates)
    intro = (
        f"Of {count(len(search.candidates), 'candidate')}, {tried} had to be simulated, {over_all(periods)}. The "
        "others surely fail, or cost more than one that passes. Below are the simulated ones, and each other one "
        "that does better than all cheaper ones:"
    )
    listed = [_candidate(each) for each in search.candidates if each.name in search.front or each.standing]
    reasons = [paragraph(f"{each.name}: {each.why}.", "  ", "    ") for each in unsure]
    return sections(
        paragraph(_lead(search, periods, any_unsure=bool(unsure))),
        lines(paragraph(intro), "  price  design: unjudgeable share; the mean episode's wait", *listed),
        lines("These are cheaper, and may pass too:" if winner else "These may pass:", *reasons) if unsure else "",
        lines(*map(paragraph, search.warnings)),
        paragraph(f"Wrote {written_to}. Try: logwitness run {written_to}") if written_to else "",
    )


def _lead(search: Search, periods: list[CountedPeriod], *, any_unsure: bool) -> str:
    target, winner = with_period(search.requirements, periods), search.winner
    if winner is None:
        best = min(search.candidates, key=lambda each: each.rate)
        verb = "is shown to meet" if any_unsure else "meets"
        return f"Nothing {verb} {target}. '{best.name}' leaves the fewest unjudgeable: {_rate(best)}."
    lead = (
        f"The cheapest design that meets {target} is '{winner.name}', at a price of {winner.price:g}, with "
        f"{_rate(winner)} unjudgeable."
    )
    if winner.waited and winner.waited.value:
        lead += f" It makes the agents wait: the mean episode is held up by {show_wait(winner.waited)}."
        if not any(text.startswith("waited") for text in search.requirements):
            lead += " To rule that out, add --require 'waited<1s'."
    return lead


def _rate(candidate: Candidate) -> str:
    return with_interval(candidate.unjudgeable) if candidate.unjudgeable else show_range(candidate.range)


def _candidate(candidate: Candidate) -> str:
    parts = [_rate(candidate)]
    if candidate.waited:
        parts.append(f"waits {show_wait(candidate.waited)}" if candidate.waited.high else "no wait")
    parts.append(candidate.standing.upper() if candidate.standing else "not simulated")
    if unmet := candidate.unmet:
        parts[-1] += f" on {unmet.requirement}, with {show_against(requirement_of(unmet), unmet.estimate)}"
    return paragraph(f"{candidate.name}: {'; '.join(parts)}", f"{candidate.price:>7g}  ", " " * 11)
