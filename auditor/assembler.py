"""Puts each episode together, in the light of what all the traces and their reading have shown."""

from collections.abc import Iterator
from itertools import product

from logwitness.auditor.policy.optional_arguments import OptionalArguments
from logwitness.auditor.policy.settings import Policy
from logwitness.auditor.policy.shown import KindsShown
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.summary import BlindSpot
from logwitness.auditor.traces.documents import separate_documents, separate_repeats
from logwitness.auditor.traces.episode import Episode, assemble
from logwitness.auditor.traces.hand_offs import add_hand_offs
from logwitness.auditor.traces.related_spans import completed
from logwitness.auditor.traces.seals import doubt_of
from logwitness.auditor.traces.steps import Step
from logwitness.auditor.traces.survey import Survey
from logwitness.base.errors import quote
from logwitness.base.record import END, EVENT, MESSAGE, TOOL, Record, body_of
from logwitness.seal.chain import TEAM


class Assembler:
    def __init__(self, policy: Policy, reading: Reading, survey: Survey) -> None:
        self.policy, self.reading, self.survey = policy, reading, survey
        shown, self._optional = KindsShown(), OptionalArguments(policy)
        self._optional.add(examples := survey.examples())
        shown.add([*examples, *survey.outlined_examples()])
        self.unseen = {
            name: [step for match in duty.matches for step in shown.blind_to(match)]
            for name, duty in policy.duties.items()
        }
        """For each duty, doubtful steps of the kinds that it is about and that no trace shows."""
        self._unseen_of_any_duty = list({step.lost: step for steps in self.unseen.values() for step in steps}.values())
        self._joins_episodes = any(trace != episode for trace, episode in reading.episode_by_trace.items())

    def separated(self, name: str, records: list[Record]) -> list[tuple[str, list[Record]]]:
        """Give the episodes among the records of one id: none if they are no run of an agent, and several if many."""
        if _only_creates_agents(records) or self.survey.seals.leaves_out(name, records):
            return []
        join = self.policy.episode in self.reading.keys_found
        return list(separate_documents(name, separate_repeats(records), join=join))

    def assemble(self, name: str, records: list[Record]) -> Episode:
        one_turn_each, in_halves = self.policy.one_turn_each, self.survey.halves.shows_any
        episode = assemble(name, completed(records), self.reading, one_turn_each=one_turn_each, in_halves=in_halves)
        if episode.ties and episode.ties.turns[0].writer != TEAM:
            self._doubt_seals(episode, of_lines=all(record.start is None for record in records))
        if (kinds := self.survey.hand_off_kinds) or (episode.ties and self.survey.seeks_hand_offs):
            add_hand_offs(episode, are_events=EVENT in kinds)
        self._optional.mark(episode.steps)
        if episode.doubts or any(step.kind in (TOOL, MESSAGE, EVENT) for step in episode.steps):
            episode.steps += (
                self._unseen_of_any_duty
            )  # Otherwise a seal proves that it holds nothing that could go unread.
        if (key := self.policy.episode) and any(record.start is not None for record in records):
            remedy = f"Seal the spans with `conversation_key` set to {key}, or leave out --strict."
            self._doubt_conversation(episode, records, key, ("span", "trace"), remedy)
        elif key and episode.ties and self._joins_episodes:
            remedy = f"Give `turn` the {key} as its episode, or leave out --strict."
            self._doubt_conversation(episode, records, key, ("line", "turn"), remedy)
        return episode

    def _doubt_conversation(
        self, episode: Episode, records: list[Record], key: str, words: tuple[str, str], remedy: str
    ) -> None:
        """The policy's key joins what was sealed apart. `words` are those for a record, and for what is joined."""
        record, whole = words
        if not (episode.ties and episode.ties.proves_conversation):
            episode.doubts = [Step(None, lost=f"nothing proves that no whole {whole} is missing", remedy=remedy)]
        if self.reading.episode_by_trace and str(records[0].episode) not in self.reading.episode_by_trace:
            why = f"no surviving {record} of this {whole} has {key}"
            episode.steps.insert(0, Step(None, lost=why, remedy=f"Set {key} on every {record}."))

    def _doubt_seals(self, episode: Episode, *, of_lines: bool) -> None:
        seals = self.survey.seals
        if seals.broken:
            episode.doubts, episode.may_hide_turns = [doubt_of(next(iter(seals.broken)))], True
        if of_lines and (seals.has_false_calls or self.policy.not_calls):
            for step in episode.steps:  # A seal takes any line that names a tool for a call.
                step.doubtful |= bool(step.lost) and step.kind == TOOL

    def blind_spots(self) -> Iterator[BlindSpot]:
        """Yield what the reading of the files leaves in doubt for every episode."""
        ordered_duties = [name for name, duty in self.policy.duties.items() if duty.trigger]
        for warning, duty in product(self.reading.doubts_about_order.values(), ordered_duties):
            yield BlindSpot(duty, f"{duty}: {warning}")
        for key in filter(None, (self.policy.episode, *self.policy.keys.values())):
            if key not in self.reading.keys_found:
                warning = f"The policy's key {quote(key)} never occurs in these traces. Check its spelling."
                yield BlindSpot(None, warning)
        if unread := self.reading.unread_files:
            path, why = next(iter(unread.items()))
            others = f", and {len(unread) - 1:,} more" if len(unread) > 1 else ""
            warning = (
                f"Not read, or not all of it: {path} ({why}){others}. Convert or restore it; if it holds no traces, "
                "list it under `not_traces` in the policy."
            )
            yield BlindSpot(None, warning)


def _only_creates_agents(records: list[Record]) -> bool:
    """Such a trace is no run of an agent, and would count as one that did nothing."""
    spans = [record for record in records if record.kind != END]
    return bool(spans) and all(
        "set_up" in body_of(span) and span.parent is None and span.seq in (None, 1) for span in spans
    )
