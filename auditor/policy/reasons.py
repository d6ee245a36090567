"""Why a finding is unknown: what could not be read, and what would mend it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from logwitness.auditor.policy.commands.calls import status_of
from logwitness.auditor.policy.commands.pattern import doubt_about, has_run
from logwitness.auditor.policy.findings import Judgement
from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.patterns import plain, whole_value
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.redaction import BY_POSITION, CUT, Redaction
from logwitness.auditor.readers.values import dig, is_blank
from logwitness.auditor.traces.steps import Step, may_hand_off
from logwitness.base.errors import quote
from logwitness.base.record import MESSAGE
from logwitness.base.text import listing

_AGENT = "Record the agent with each step: `gen_ai.agent.name` on a span, `name` on a message, `role` on a line."


class Reason(NamedTuple):
    why: str
    remedy: str


def why_unknown(judgement: Judgement, duty: Duty, redaction: Redaction) -> Reason:
    if judgement.note:
        return Reason(judgement.note, "Find out which of the two is right. A sealed log would settle it.")
    # A hole that says where something lies comes before one that only says what the traces never show.
    if hole := min((step for step in judgement.steps if step.lost), key=_is_vague, default=None):
        named = hole.kind is not None and hole.name and not hole.doubtful
        return Reason(f"{hole.lost} ({hole.title})" if named else hole.lost, hole.remedy or remedies.LOST)
    for step in judgement.steps:
        if reason := next(_doubts_of(step, duty, redaction), None):
            return reason
    overlapping = listing([step.in_words for step in judgement.steps[:2]])
    return Reason(
        f"the order of {overlapping} cannot be told",
        "Have the agent wait for one to end before it starts the other. If it does, log both in one chat, or in one "
        "file with a time on each line, and check any start and end times that the lines give.",
    )


def _is_vague(hole: Step) -> bool:
    return hole.intact and hole.lane is None


def _doubts_of(step: Step, duty: Duty, redaction: Redaction) -> Iterator[Reason]:
    for match in duty.subject_and_trigger:
        yield from _doubts_of_name_or_match(step, match, redaction)
        if duty.same and match.test(step, redaction):
            key = duty.same.requires if match is duty.subject else duty.same.trigger
            if whole_value(step.args, key, redaction) is None:
                yield _about_argument(step, key, redaction)
    # A call may surely match both, and hold a further command that leaves their order open.
    if duty.trigger and duty.subject.test(step, redaction) and duty.trigger.test(step, redaction):
        for each in duty.trigger.alternatives + duty.subject.alternatives:
            yield from _doubts_of_commands(step, each, redaction)


def _doubts_of_name_or_match(step: Step, match: Match, redaction: Redaction) -> Iterator[Reason]:
    named, answer = match.by_name(step.kind, step.name, False), match.test(step, redaction)
    for each in match.any_of if not answer else ():
        if answer is None or each.kind != step.kind:
            yield from _doubts_of_name_or_match(step, each, redaction)
    if named is False and match.handoff and may_hand_off(step.name):
        yield Reason(f"{step.in_words} may be a hand-off", remedies.HAND_OFF)
    elif named is False and match.kind == MESSAGE and step.may_talk:
        yield Reason(f"{step.in_words} may hold a message that was not read", remedies.NO_MESSAGES)
    elif named is None and step.kind == MESSAGE:
        yield Reason(f"the speaker of {step.in_words} is of no known kind", "Name it under `from` in the policy.")
    elif named is None and answer is None:
        remedy = "If it is the same tool, add its name to the policy. If not, write the name as a glob, such as [b]ash."
        yield Reason(f"{step.in_words} is named like {listing(list(match.tool), 'or')}", remedy)
    elif answer is None:
        yield from _doubts_of_match(step, match, redaction)


def _doubts_of_commands(step: Step, match: Match, redaction: Redaction) -> Iterator[Reason]:
    for _, command, fits in match.commands(step, redaction) if match.shell else ():
        status = status_of(step)
        if not (fits and has_run(command, status)):
            why, remedy = doubt_about(command, fits)
            yield Reason(f"{step.in_words} {why}", remedy)
        elif step.ok and match.by_status(status) is None:
            remedy = 'Judge the command by its `result`, or have the tool return JSON with an "exit_code".'
            yield Reason(f"{step.in_words} gave a result, but no exit status", remedy)
        elif status is not None and match.by_status(command.succeeded(status)) is None:
            why = f"the status of {step.in_words} is not that of {quote(command.source)} in it"
            yield Reason(why, "Judge the command by its `result`, or have it run last and without a pipe.")


def _doubts_of_match(step: Step, match: Match, redaction: Redaction) -> Iterator[Reason]:
    for key in match.args:
        if match.by_argument(step, key, redaction) is None:
            yield _about_argument(step, key, redaction)
    if match.shell and match.by_shell(step, redaction) is None:
        yield from _doubts_of_commands(step, match, redaction)
    if match.unless:
        yield from _doubts_of_name_or_match(step, match.unless, redaction)
    for key in match.attribute:
        if match.by_attribute(step, key, redaction) is None:
            what, attributes = f"the attribute {quote(key)} of {step.in_words}", step.attributes or {}
            if key in attributes or dig(attributes, key) is not None:
                yield _about_value(what, dig(attributes, key), redaction)
            else:
                yield Reason(f"{what} may have been dropped", "Raise the limit, OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.")
    if match.by_text(step, redaction) is None:
        what = f"the {'text' if match.message else 'result'} of {step.in_words}"
        unrecorded = Reason(f"{what} was not recorded", remedies.RECORD_CONTENT)
        yield unrecorded if step.text is None else _about_value(what, step.text, redaction)
    if match.by_role(step) is None:
        yield Reason(f"the agent of {step.in_words} cannot be told", _AGENT)
    if match.ok is not None and step.ok is None and (not match.shell or status_of(step) is None):
        yield Reason(f"nothing says whether {step.in_words} succeeded", "Record `ok` or a status with each call.")


def _about_argument(step: Step, key: str, redaction: Redaction) -> Reason:
    what = f"the argument {quote(key)} of {step.in_words}"
    if step.args is None:
        return Reason(f"the arguments of {step.in_words} were not recorded as a JSON object", remedies.RECORD_CONTENT)
    if not step.args:
        return Reason(f"the arguments of {step.in_words} are empty", remedies.BLANK)
    if step.args.get(CUT) == BY_POSITION:
        return Reason(f"some arguments of {step.in_words} were recorded without their names", "Pass them by keyword.")
    if CUT in step.args:
        return Reason(f"the arguments of {step.in_words} are cut short", remedies.HIDDEN)
    if key in step.args or dig(step.args, key) is not None:
        return _about_value(what, dig(step.args, key), redaction)
    keys = listing([quote(name) for name in step.args])
    holder = next((name for name, value in step.args.items() if dig(value, key) is not None), None)
    remedy = f"Name it {holder}.{key} in the policy." if holder else "Name it in the policy as these calls do."
    return Reason(f"{what} is not among {keys}, and may be wrapped or renamed", remedy)


def _about_value(what: str, value: Any, redaction: Redaction) -> Reason:
    if is_blank(value):
        return Reason(f"{what} is empty", remedies.BLANK)
    if isinstance(value, dict | list) and len(redaction.known_parts(plain(value))) == 1:
        return Reason(
            f"{what} is {quote(value)}, of which only a part fits", "Name that part by its path, or use stars."
        )
    return Reason(f"{what} is cut or scrubbed: it reads {quote(plain(value))}", remedies.HIDDEN)
