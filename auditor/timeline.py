"""An episode's steps as a person reads them. A long episode is folded around the steps that decide its findings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.breach import Breach
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.wording import excerpt, gist, main_arguments
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import MESSAGE, RECEIPT, RESULT
from logwitness.base.text import count, listing
from logwitness.base.units import show_value

NEVER_FOLDED = 40
"""An episode of up to this many steps is shown whole."""
_MOST_SHOWN = 20
_NAMES_LISTED = 4
_SHORT_ARGUMENTS = 60


@dataclass(frozen=True)
class Moment:
    step: str
    role: str
    what: str
    hole: bool = False
    name: str = ""
    """The tool or the event, or else the kind of step, such as `message`."""
    failed: bool = False
    decides: tuple[str, ...] = ()
    """The duties that it breaks, meets or leaves unknown."""
    folded: bool = False
    """Whether the short form of the timeline leaves it out."""


def deciding_steps(case: Case, name: str) -> list[Step]:
    """List the steps that break a duty, that meet it, or that cannot be read well enough to judge it."""
    judgement, duty, redaction = case.judgements[name], case.policy.duties[name], case.episode.redaction
    if judgement.finding is Finding.DONE and judgement.basis != "receipt":
        return [step for step in judgement.steps if duty.subject.test(step, redaction)]
    if judgement.finding is Finding.UNKNOWN:
        matches = duty.subject_and_trigger
        unread = [s for s in judgement.steps if s.lost or any(m.test(s, redaction) is None for m in matches)]
        return unread or judgement.steps
    return judgement.steps


def timeline_of(
    case: Case, deciding: dict[str, list[Step]], breaches: list[Breach], onset: Step | None
) -> list[Moment]:
    steps = [step for step in case.considered.steps if step.kind != RESULT or step.lost]
    decides: dict[Step, list[str]] = defaultdict(list)
    for name, own in deciding.items():
        for step in own:
            decides[step].append(name)
    shown = _shown(steps, _by_importance(case, deciding, breaches, onset))
    return [_moment(case, step, decides.get(step, []), index not in shown) for index, step in enumerate(steps)]


def _by_importance(
    case: Case, deciding: dict[str, list[Step]], breaches: list[Breach], onset: Step | None
) -> Iterator[tuple[Step | None, int]]:
    """Yield the steps worth showing, each with the number of its neighbours to show on either side."""
    open_ = [deciding[each.name] for each in breaches] + [deciding[name] for name in case.unknown]
    firsts = [onset, *(steps[0] for steps in open_ if steps)]
    yield from ((step, 0) for step in firsts)
    yield next((step for step in case.episode.steps if step.kind == MESSAGE and step.name == "user"), None), 0
    for each in breaches:
        yield from ((step, 0) for step in (each.last_met, each.met_late, each.escalation, each.claim))
        yield each.earlier_doubt, 0
    yield from ((steps[-1], 0) for steps in (*open_, *deciding.values()) if steps)
    yield onset, 2
    yield from ((step, 1) for step in firsts)


def _shown(steps: list[Step], wanted: Iterator[tuple[Step | None, int]]) -> set[int]:
    if len(steps) <= NEVER_FOLDED:
        return set(range(len(steps)))
    places = {step: index for index, step in enumerate(steps)}
    shown = {len(steps) - 1}
    for step, reach in wanted:
        if step in places and len(shown) < _MOST_SHOWN:
            shown.update(range(places[step] - reach, places[step] + reach + 1))
    # To fold a single step would save nothing.
    return shown | {index + 1 for index in (-1, *shown) if index + 2 in shown}


def _moment(case: Case, step: Step, decides: list[str], folded: bool) -> Moment:
    if step.lost:
        is_sealed = step.kind is not None and not step.remedy
        what = f"{step.title} (its record is lost)" if is_sealed else step.lost
    else:
        # Looking for the part of a command that a duty is about takes time, so it is done only for what is shown.
        duty = case.policy.duties[decides[0]] if decides and not folded and main_arguments(step) else None
        what = _what(step, gist(step, duty, case.episode.redaction))
    name = MESSAGE if step.kind == MESSAGE else step.title if step.kind else ""
    failed = step.ok is False and step.kind != RECEIPT
    return Moment(str(step.number or ""), step.role or "", what, bool(step.lost), name, failed, (*decides,), folded)


def _what(step: Step, about: str) -> str:
    details = [f"`{about}`"] if about else []
    main = main_arguments(step)
    if others := {key: value for key, value in (step.args or {}).items() if key not in main}:
        written = show_value(others)
        if not about or len(written) <= _SHORT_ARGUMENTS:
            details.append(excerpt(written))
    if step.text:
        details.append(("-> " if step.args is not None else "") + excerpt(step.text))
    title = "says:" if step.kind == MESSAGE and details else step.title
    if step.kind == RECEIPT:
        title += ": done" if step.ok else ": not done"
    elif step.ok is False:
        title += " FAILED"
    return " ".join([title, *details]).strip()


def fold(timeline: Sequence[Moment]) -> list[Moment]:
    """Give the short form. Each run of folded steps becomes one folded moment, which says what the run holds."""
    short: list[Moment] = []
    for folded, moments in groupby(timeline, key=lambda moment: moment.folded):
        run = list(moments)
        short += [Moment("...", "", _left_out(run), folded=True)] if folded else run
    return short


def _left_out(run: list[Moment]) -> str:
    steps = [moment for moment in run if not moment.hole]
    amounts = [count(n, noun) for n, noun in ((len(steps), "step"), (len(run) - len(steps), "hole")) if n]
    tools = Counter(moment.name for moment in steps).most_common()
    kinds = [count(n, name) if name == MESSAGE else f"{n:,} {name}" for name, n in tools[:_NAMES_LISTED]]
    if rest := sum(n for _, n in tools[_NAMES_LISTED:]):
        kinds.append(count(rest, "other"))
    notes = [f"{listing(amounts)} left out{': ' if kinds else ''}{', '.join(kinds)}"]
    if failed := sum(moment.failed for moment in steps):
        notes.append(f"{failed:,} failed")
    duties = Counter(name for moment in run for name in moment.decides).most_common()
    if duties:
        notes.append(listing([f"{n:,} deciding {name}" for name, n in duties], most=_NAMES_LISTED))
    return "; ".join(notes)
