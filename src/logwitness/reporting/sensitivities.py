"""What `sensitivity` found, in sentences and in the terminal."""

from logwitness.base.estimate import Estimate
from logwitness.base.text import listing
from logwitness.reporting.figures import show_share, show_span, with_interval
from logwitness.reporting.layout import lines, paragraph, sections
from logwitness.reporting.periods import CountedPeriod, with_period
from logwitness.reporting.words import Passage
from logwitness.sim.results.sensitivity import Sensitivity, Swing


def show_sensitivity(found: Sensitivity, periods: list[CountedPeriod]) -> str:
    ranked = [_ranked(number, each) for number, each in enumerate(found.inputs, start=1)]
    return sections(
        *(each.as_text() for each in sensitivity_passages(found, periods)),
        lines("The unjudgeable share with each input down and up, the largest swing first:", *ranked),
        lines(*map(paragraph, found.warnings)),
    )


def _ranked(number: int, swing: Swing) -> str:
    moves = (("down", swing.down_value, swing.down), ("up", swing.up_value, swing.up))
    width = max(len(swing.down_value), len(swing.up_value))
    return lines(
        paragraph(f"{swing.label}: {swing.key}, now {swing.value}", f"{number:>3}. ", " " * 7),
        *(f"     {way:<4}  {value:>{width}}  {show_moved(estimate)}" for way, value, estimate in moves),
        paragraph(f"{swing.why[:1].upper()}{swing.why[1:]}.", " " * 5) if swing.why else "",
    )


def show_moved(estimate: Estimate | None) -> str:
    return with_interval(estimate) if estimate else "unknown"


def sensitivity_passages(found: Sensitivity, periods: list[CountedPeriod]) -> list[Passage]:
    told = (
        f"Topology {found.topology} leaves {with_interval(found.base)} of episodes unjudgeable. Each uncertain input "
        f"was moved down and up by a factor of {found.factor:g}. {_largest(found)}"
    )
    return [Passage(told), *([_on_the_winner(found, periods)] if found.require or len(found.topologies) > 1 else [])]


def _largest(found: Sensitivity) -> str:
    unknown = [f"the {each.label}" for each in found.inputs if each.swing is None]
    caveat = f"It could not be run with {listing(unknown, 'or')} moved, so that may matter most." if unknown else ""
    for each in found.inputs:
        if each.down and each.up and _is_clear(found.base, each.down, each.up):
            span = show_span((each.down.value, found.base.value, each.up.value), show_share)
            return f"The {each.label} moves that most: from {span}. {caveat}".strip()
    return caveat or "None of them clearly moves that."


def _is_clear(*estimates: Estimate) -> bool:
    return min(each.high for each in estimates) < max(each.low for each in estimates)


def _on_the_winner(found: Sensitivity, periods: list[CountedPeriod]) -> Passage:
    now = f"As things stand, {_outcome(found, found.winners, with_period(found.require, periods))}."
    points, unsure = [], []
    for each in found.inputs:
        for way, value, contest in (
            ("down", each.down_value, each.down_contest),
            ("up", each.up_value, each.up_contest),
        ):
            move = f"the {each.label} {way} ({value})"
            if contest.winner == "changes":
                fails = len(found.topologies) == 1 and not contest.winners
                then = "it fails" if fails else _outcome(found, contest.winners, listing(found.require))
                points.append(f"With {move}, {then}.")
            elif contest.winner == "cannot tell":
                unsure.append(move)
    doubt = [f"It cannot be told whether that holds with {listing(unsure, 'or')}."] if unsure else []
    if points:
        return Passage(f"{now} That changes:", [*points, *doubt])
    return Passage(" ".join([now, "No move clearly changes that.", *doubt]))


def _outcome(found: Sensitivity, winners: list[str], target: str) -> str:
    if not found.require:
        if len(winners) > 1:
            return f"it is too close to call whether {listing(winners, 'or')} leaves the fewest unjudgeable"
        return f"{winners[0]} leaves the fewest unjudgeable"
    if not winners:
        return f"nothing is shown to meet {target}"
    if len(found.topologies) == 1:
        return f"{winners[0]} meets {target}"
    return f"the cheapest that meets {target} is {listing(winners, 'or')}"
