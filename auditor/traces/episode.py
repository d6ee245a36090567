"""One episode put together from its records: copies merged, calls paired with results, and every sign of loss."""

from dataclasses import dataclass, field, replace
from itertools import filterfalse
from operator import attrgetter
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.redaction import USUAL_REDACTION, Redaction
from logwitness.auditor.traces.agents import Ancestry, ancestry, disputed
from logwitness.auditor.traces.from_records import body_keys, doubt_empty_texts, number_steps, step_of
from logwitness.auditor.traces.halves import doubt_nested_successes, join_halves
from logwitness.auditor.traces.holes import Found, noted_hole, unnoticed_loss, with_holes
from logwitness.auditor.traces.pairing import paired
from logwitness.auditor.traces.seals import Chains, chains_of, doubt_of, is_a_copy
from logwitness.auditor.traces.signs import broken_seals, clashing_ids, damage_elsewhere, missing_parents
from logwitness.auditor.traces.stated_times import stretch_to_stated_times
from logwitness.auditor.traces.steps import Step
from logwitness.auditor.traces.threads import is_of_a_thread, joined_threads
from logwitness.auditor.traces.unread import SIGNS, doubtful_calls
from logwitness.auditor.traces.wrapped import wrapped_calls
from logwitness.base.record import CHATTER, END, HOLE, META, TOOL, Record, body_of
from logwitness.seal.conditions import conditions_broken_by
from logwitness.seal.ties import Ties
from logwitness.seal.verify import contradicted, holes_in

_NOTHING_READ = Reading()
_NO_STEPS = frozenset([META, HOLE])
_SOURCE = attrgetter("source")


@dataclass
class Episode:
    name: str
    steps: list[Step]
    """They are in the best order known. `steps.before` says what is certain."""
    doubts: list[Step] = field(default_factory=list)
    """Where records could have been lost without a sign. Empty if the episode is sealed."""
    attributes: dict[str, Any] = field(default_factory=dict)
    records: int = 0
    redaction: Redaction = USUAL_REDACTION
    where: str = ""
    """The file that it was read from, or the first of them."""
    ties: Ties | None = None
    """What the seals show of its turns."""
    may_hide_turns: bool = False
    """Whether a role may have taken turns that the seals do not show, and of which no receipt speaks."""

    @property
    def holes(self) -> list[Step]:
        """The signs of loss."""
        return [step for step in self.steps if step.lost and not step.intact]

    def doubted(self) -> "Episode":
        """Give the same episode with a hole wherever records could have been lost without a sign."""
        tail = [each for each in self.doubts if each.lane is not None]
        steps = [*(each for each in self.doubts if each.lane is None), *self.steps, *tail]
        return replace(self, steps=steps, doubts=[])


def vanished(name: str) -> Episode:
    remedy = "Find its records, or take it off the roster if it never started."
    return Episode(name, [Step(None, lost="it is on the roster, and none of its records survived", remedy=remedy)])


def assemble(
    name: str,
    records: list[Record],
    reading: Reading = _NOTHING_READ,
    *,
    one_turn_each: bool = False,
    in_halves: bool = False,
) -> Episode:
    as_read, keys = records, body_keys(records)
    if "thread" in keys:
        records = [*joined_threads(list(filter(is_of_a_thread, records))), *filterfalse(is_of_a_thread, records)]
    ordered = in_order(records)
    chains = chains_of(ordered)
    if altered := {record.id: record for chain in chains.values() for record in contradicted(chain)}:
        rest = [record for record in (as_read if "thread" in keys else ordered) if record.id not in altered]
        episode = assemble(name, rest, reading, one_turn_each=one_turn_each, in_halves=in_halves)
        episode.steps += [_contradicted_call(record) for record in altered.values() if record.kind == TOOL]
        return episode
    if len(chains) == 1 and all(record.writer or record.kind in _NO_STEPS for record in ordered):
        ordered.sort(key=lambda record: record.seq or 0)

    counted = [record for record in ordered if record.kind not in _NO_STEPS]
    if "copy" in keys:
        counted = list(filterfalse(is_a_copy, counted))
    unsealed = [record for record in counted if record.writer is None] if chains else counted
    notes = [record for record in ordered if record.kind == META]
    episode = Episode(name, [], records=len(counted), redaction=reading.redaction, where=_where(records, reading))
    for note in notes:
        episode.attributes |= body_of(note).get("attributes") or {}
    family = ancestry(ordered)
    found = _found(ordered, family, reading, is_sealed=bool(chains) and not unsealed)
    holes = [hole for writer, chain in chains.items() for hole in holes_in(writer, chain)]
    if chains:
        episode.ties = ties = Ties.of(chains, name)
        holes += ties.holes()
        episode.doubts = _doubts_about_turns(chains, ties, reading, one_turn_each)
        episode.may_hide_turns = bool(episode.doubts) or (any(hole.open for hole in holes) and not one_turn_each)
    if holes:
        found = with_holes(found, chains, holes, one_turn_each)

    episode.steps = [
        *missing_parents(name, family.orphans, unsealed if "link" in keys else []),
        *(clashing_ids(as_read) if "thread" in keys or len(ordered) < len(records) else ()),
        *(broken_seals(unsealed) if "broken_seal" in keys else ()),
        *damage_elsewhere(ordered, unsealed, reading.unattributed),
        *paired(found),
    ]
    if unsealed or not chains or (family.orphans and not holes and not episode.doubts):
        episode.doubts = [unnoticed_loss(unsealed)]
    number_steps(episode.steps, is_sealed=bool(chains))
    if "lasted" in keys:
        stretch_to_stated_times(found)
    if family.spans:
        doubt_nested_successes(found, family.spans)
    if in_halves or (records and min(map(_SOURCE, records)) < 0):
        episode.steps = join_halves(episode.steps, found, expected=in_halves)
    episode.steps += list(wrapped_calls(episode.steps, reading))
    if reading.redaction.blanks:
        doubt_empty_texts(episode.steps)
    if not SIGNS.isdisjoint(keys):
        episode.steps += doubtful_calls(found, notes, family.spans, reading)
    return episode


def _doubts_about_turns(chains: Chains, ties: Ties, reading: Reading, one_turn_each: bool) -> list[Step]:
    """Give the first reason, if there is any, why the seals could have missed something."""
    for condition in conditions_broken_by(chains, ties, one_turn_each=one_turn_each):
        return [doubt_of(condition)]
    for why, remedy in ties.doubts(after_bulk_loss=bool(reading.unattributed.bulk)):
        return [Step(None, lost=why, remedy=remedy)]
    return []


def _found(ordered: list[Record], family: Ancestry, reading: Reading, *, is_sealed: bool) -> list[Found]:
    unsure = disputed(family, reading.is_role_of_a_duty) if family.spans and reading.is_role_of_a_duty else set()
    found: list[Found] = []
    for record in ordered:
        if record.kind not in _NO_STEPS and record.kind != END:
            role = family.agents.get(record.id, record.role) if record.start else record.role
            step = step_of(record, body_of(record), None if record.id in unsure else role, reading.redaction)
            found.append((record, step))
        elif record.kind == HOLE and (not is_sealed or record.source > 0):  # A seal tells its own holes, more exactly.
            found.append((record, noted_hole(record)))
    return found


def _contradicted_call(call: Record) -> Step:
    """A call that the next record's seal describes otherwise counts as lost. Yet the seal may be the one in error."""
    why = f"the seal of {call.writer} contradicts its record {call.seq}, a call of {call.name}"
    return Step(TOOL, call.name, args=body_of(call).get("args"), lost=why, remedy=remedies.DAMAGED, doubtful=True)


def _where(records: list[Record], reading: Reading) -> str:
    if not records:
        return ""
    first = records[0]
    if where := body_of(first).get("where"):
        return str(where)
    return str(reading.files[-first.source - 1]) if 0 < -first.source <= len(reading.files) else ""


def in_order(records: list[Record]) -> list[Record]:
    """Drop copies, and sort by time and then by place in the source, so that the order of arrival does not matter."""
    unique = {record.id: record for record in reversed(records) if record.kind != CHATTER}
    return sorted(
        unique.values(),
        key=lambda r: (
            r.time or 0.0,
            r.source,
            r.position,
            r.kind != HOLE,
            r.seq or 0,
            r.kind == TOOL and not r.position,
            str(r.id),
        ),
    )
