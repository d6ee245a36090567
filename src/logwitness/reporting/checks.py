"""What `check` found, in the terminal."""

from collections.abc import Iterator

from logwitness.base.text import count, listing
from logwitness.base.units import show_percent
from logwitness.reporting.labels import assignments
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.sim.analysis.check import Check, TopologyCheck
from logwitness.sim.wiring.bounds.ranges import ANYTHING, Range
from logwitness.sim.wiring.tampering import DutyCheck
from logwitness.sim.wiring.weak_points import WeakPoint

_POINTS_SHOWN = 8


def show_range(bounds: Range) -> str:
    if bounds == ANYTHING:
        return "not bounded"
    low, high = show_percent(bounds.low), show_percent(bounds.high)
    if low == high:
        return f"{low}%"
    if bounds.high == 1:
        return f"at least {low}%"
    return f"{low}% to {high}%" if bounds.low > bounds.high / 1000 else f"at most {high}%"


def point_share(point: WeakPoint) -> str:
    return show_range(point.range) if point.range else "no downtime given"


def show_check(check: Check, *, details: bool) -> str:
    first = check.topologies[0].parameters
    swept = [name for name in first if any(each.parameters[name] != first[name] for each in check.topologies)]
    intro = (
        f"{check.name}: valid, with {count(check.settings, 'setting')}. Each range holds the share of episodes that "
        "runs leave unjudgeable on average. Where it is wide, only a run can tell more."
    )
    return sections(
        paragraph(intro),
        *(_topology(each, swept, details) for each in check.topologies),
        lines(*(paragraph(f"Warning: {warning}", hanging="  ") for warning in check.warnings)),
    )


def _topology(check: TopologyCheck, swept: list[str], details: bool) -> str:
    title = ", ".join([check.topology, *assignments(check.parameters, swept)])
    singles = sum(len(point.parts) == 1 for point in check.weak_points)
    shown = check.weak_points
    if not details:
        shown = [point for point in shown if len(point.parts) == 1 or point.share][: singles + _POINTS_SHOWN]
    rows = [["  " + " + ".join(point.parts), point_share(point)] for point in shown]
    hidden = len(check.weak_points) - len(shown)
    share = "no bound on what is" if check.range == ANYTHING else show_range(check.range)
    price = f"; price {check.price:g}" if check.price else ""
    return lines(
        paragraph(f"{title}: {share} unjudgeable; {count(singles, 'single point')} of failure{price}."),
        table(["  a duty is lost when these fail", "if only they fail"], rows) if rows else "",
        f"  ... and {hidden:,} more, rarer or with no downtime given (--details)" if hidden else "",
        *(paragraph(sentence, "  ", "    ") for sentence in duty_sentences(check.duties)),
    )


def duty_sentences(duties: list[DutyCheck]) -> Iterator[str]:
    """Name the duties with no independent witness, and say who could erase what."""

    def named(roles: list[str], everyone: str) -> str:
        return everyone if len(roles) == len(duties) else listing(roles)

    if alone := [each.duty for each in duties if not each.independent_witnesses]:
        yield f"No receipt reaches an independent store for: {named(alone, 'every duty')}."
    stores = dict.fromkeys(store for each in duties for store in each.erasable_stores)
    erasers = {store: [each.duty for each in duties if store in each.erasable_stores] for store in stores}
    if erasers:
        told = [f"{store} (by {named(roles, 'every role')})" for store, roles in erasers.items()]
        yield f"Open to tampering: {', '.join(told)}."
    if traceless := [each.duty for each in duties if each.can_erase_all]:
        yield f"Could erase every account of its own duty: {named(traceless, 'every role')}."
