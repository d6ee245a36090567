"""What `solve` found, in the terminal."""

from logwitness.base.text import count, listing, printable
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.periods import CountedPeriod, counts_episodes, in_each, with_period
from logwitness.reporting.requirements import show_against
from logwitness.sim.analysis.probes import Probe
from logwitness.sim.analysis.solve import Solution
from logwitness.sim.collector.origin import ConfigChange
from logwitness.sim.results.model import RequirementCheck
from logwitness.sim.results.requirements import requirement_of

_NOT_MONOTONE = (
    "The response is not monotone: it gets better in one part of the range and worse in another. So a value that was "
    "not tried may not do what its neighbours do. Sweep it with --set to see more."
)


def show_solution(solution: Solution, periods: list[CountedPeriod]) -> str:
    rows = [[each.written, each.standing, _figure(each)] for each in solution.probes]
    over = f" {in_each(periods)}" if any(map(counts_episodes, solution.require)) else ""
    title = paragraph(f"The values that the search tried on its own seeds, and what they gave{over}:")
    return sections(
        paragraph(_no_answer(solution, periods) if solution.value is None else _answer(solution, periods)),
        "" if solution.monotone else paragraph(_NOT_MONOTONE),
        *map(_change, solution.config),
        lines(title, table(["value", "standing", "worst figure"], rows, labels=3)),
        lines(*map(paragraph, solution.warnings)),
    )


def _answer(solution: Solution, periods: list[CountedPeriod]) -> str:
    value = f"of {solution.side} {solution.written}" if solution.side else f"at {solution.written}"
    figures = [
        f"{_shown(check)} {in_each(periods)}" if counts_episodes(check.requirement) else _shown(check)
        for check in solution.requirements
    ]
    told = (
        f"With {solution.key} {value}, {listing(solution.require)} passes. On "
        f"{count(len(solution.seeds), 'fresh seed')} that gives {listing(figures, most=3)}."
    )
    failing = next((each for each in solution.probes if each.value == solution.fails_at), None)
    return f"{told} At {failing.written} it fails." if failing else told


def _no_answer(solution: Solution, periods: list[CountedPeriod]) -> str:
    target = with_period(solution.require, periods)
    whole = f"{solution.key} from {solution.range[0]} to {solution.range[1]}"
    if solution.standing == "passes":
        return f"The range holds no threshold: {target} passes at every value tried of {whole}. Widen it to find one."
    if solution.standing == "fails":
        return f"The range holds no answer: {target} fails at every value tried of {whole}. {_what_to_try(solution)}"
    return f"No value of {whole} is shown to meet {target}. It cannot be told: {solution.why}."


def _what_to_try(solution: Solution) -> str:
    """If the figure improves and then stays the same, the key has stopped helping."""
    figures = [_figure(each) for each in sorted(solution.probes, key=lambda each: each.excess)]
    if len(figures) > 1 and figures[0] == figures[1] != figures[-1]:
        return "The figure has stopped improving, so something else causes the rest. `logwitness run` lists the causes."
    return "Widen it, or try another key."


def _change(change: ConfigChange) -> str:
    parent = change.key.rpartition(".")[0]
    if change.is_new:
        told = f"At {change.place}, add this under {parent}:"
    else:
        told = f"At {change.place}, change {change.key} to:"
    return lines(paragraph(told), f"    {printable(change.line)}")


def _figure(probe: Probe) -> str:
    if probe.worst is None:
        return "could not be run"
    return _shown(probe.worst) if probe.simulated else f"{_shown(probe.worst)}, by check"


def _shown(check: RequirementCheck) -> str:
    return show_against(requirement_of(check), check.estimate)
