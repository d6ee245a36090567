"""The sub-agents of a coding agent's session: which call started which thread, and which threads are missing."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from logwitness.auditor.readers.protocol import hole
from logwitness.auditor.readers.sessions.session import MAIN
from logwitness.base.errors import quote
from logwitness.base.record import HOLE, MESSAGE, TOOL, Id, Record
from logwitness.base.text import count

_REMEDY = "Audit the whole folder of sessions, since a session and its sub-agents each have a file there."


def named_threads(steps: list[Record], notes: list[Record]) -> dict[Id, str | None]:
    """Give each sub-agent's steps its type as their agent. For each call that starts one, give its thread if found."""
    first_steps: dict[str, Record] = {}
    for step in filter(_is_first_hand, steps):
        first_steps.setdefault(step.body["thread"], step)
    names = {thread: thread for thread in first_steps}
    names |= {note.body["alias"]: note.body["thread"] for note in notes if note.body.get("alias")}
    calls = [step for step in steps if "starts" in step.body or step.body.get("agent")]
    threads = {call.id: names.get(call.body.get("agent")) or names.get(call.body.get("call_id")) for call in calls}

    # Where nothing gives the sub-agent's id, its thread begins with the call's prompt.
    claimed = {MAIN, *threads.values()}
    by_prompt: dict[str, deque[str]] = defaultdict(deque)
    for thread, first in first_steps.items():
        if thread not in claimed and first.kind == MESSAGE:
            by_prompt[first.body["text"].strip()].append(thread)
    types = {}
    for call in calls:
        asked = call.body.get("starts", {})
        if not threads[call.id] and (unclaimed := by_prompt.get(asked.get("prompt"))):
            threads[call.id] = unclaimed.popleft()
        if asked.get("type"):
            types[threads[call.id] or call.body.get("agent")] = asked["type"]
    types |= {note.body["thread"]: note.body["type"] for note in notes if note.body.get("type")}
    for step in steps:
        step.role = step.role or types.get(step.body["thread"], "")
    return threads


def missing_threads(steps: list[Record], notes: list[Record], threads: dict[Id, str | None]) -> Iterator[Record]:
    own = list(filter(_is_first_hand, steps))
    present = {step.body["thread"] for step in own} | ({note.body["thread"] for note in notes} & {MAIN})
    counts = Counter(step.body["thread"] for step in steps if step.kind == TOOL)
    for record in {each.body["thread"]: each for each in (*steps, *notes) if each.kind != HOLE}.values():
        if (thread := record.body["thread"]) not in present:
            yield _hole(record, f"the lines of the sub-agent {quote(thread)} are missing")
    if MAIN not in present and own:
        yield _hole(own[0], "only sub-agents were found, and the session's own lines are missing")
    for call in (step for step in steps if step.id in threads):
        thread, told = threads[call.id], call.body.get("agent_calls")
        if thread is None and told != 0:
            agent = call.body.get("agent")
            name = f"the sub-agent {quote(agent)}" if agent else f"a sub-agent that {call.name} may have started"
            yield _hole(call, f"the lines of {name} are missing")
        elif told and counts[thread] < told:
            made = count(told, "call")
            yield _hole(call, f"the sub-agent {quote(thread)} made {made}, and its lines show {counts[thread]:,}")


def _is_first_hand(step: Record) -> bool:
    return step.kind != HOLE and "echo" not in step.body


def _hole(beside: Record, why: str) -> Record:
    return hole(str(beside.episode), why, beside.source, remedy=_REMEDY)
