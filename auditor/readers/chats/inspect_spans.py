"""Whose each event of an Inspect sample is, by the spans that it lies in."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from logwitness.auditor.readers.times import iso_seconds
from logwitness.auditor.readers.values import as_id, as_list, as_text, dig

_JUDGES = ("scorer", "scorers", "approval", "review", "sentinel")
"""The types of span, and the origins of an event, that are not the agent's doing. A scorer may quote the target."""
_HELPERS = ("compaction", "environment", "sampling", "setup")
"""The origins of a model call that is no turn of the agent's."""


class SampleEvent(NamedTuple):
    kind: str
    fields: Any
    agent: str
    """It is empty outside the span of any agent."""
    is_the_agents: bool
    """Whether it is surely a turn of an agent, and not a question that a solver or a tool put to some model."""
    runs_an_agent: bool
    """Whether it is a call that lasts as long as a sub-agent does."""
    started: float
    ended: float
    """The times are 0 if they are not known."""
    exit_code: int | None = None
    """For a call that ran one command in the sandbox."""


class _Scope(NamedTuple):
    agent: str = ""
    tool: str = ""
    is_a_judge: bool = False

    def inside(self, kind: object, name: str) -> "_Scope":
        if kind == "tool":
            return self._replace(tool=name)
        if kind == "agent":
            return self._replace(agent=name)
        return self._replace(is_a_judge=True) if kind in _JUDGES else self


def agents_events(events: list[Any]) -> Iterator[SampleEvent]:
    """Yield the events that are not a judge's, in the order in which they began."""
    placed = [(event, scope) for event, scope in _with_scopes(events) if not _is_set_aside(event, scope)]
    with_agents = {scope.tool for event, scope in placed if dig(event, "event") == "model"}
    exit_codes = _exit_codes([event for event, _ in placed])
    for event, scope in placed:
        kind, origin = dig(event, "event"), dig(event, "origin")
        yield SampleEvent(
            kind if isinstance(kind, str) else "",
            event,
            scope.agent,
            is_the_agents=origin == "agent" or (origin is None and bool(scope.agent)),
            runs_an_agent=bool(dig(event, "events") or dig(event, "agent_span_id"))
            or as_text(dig(event, "function")) in with_agents,
            started=iso_seconds(dig(event, "timestamp")) or 0.0,
            ended=iso_seconds(dig(event, "completed")) or 0.0,
            exit_code=exit_codes.get(id(event)),
        )


def _exit_codes(events: list[Any]) -> dict[int, int]:
    """Give the code for each tool event, by its identity. Its command is in the span that began just before it."""
    codes: dict[str | None, list[Any]] = defaultdict(list)
    for event in events:
        if dig(event, "event") == "sandbox" and event.get("action") == "exec":
            codes[as_id(event.get("span_id"))].append(event.get("result"))
    found = {}
    for span, call in pairwise(events):
        is_its_own = dig(span, "event") == "span_begin" and span.get("type") == dig(call, "event") == "tool"
        own = codes.get(as_id(span.get("id")), []) if is_its_own and span.get("name") == call.get("function") else []
        if len(own) == 1 and type(own[0]) is int:
            found[id(call)] = own[0]
    return found


def _is_set_aside(event: Any, scope: _Scope) -> bool:
    origin = dig(event, "origin")
    return scope.is_a_judge or origin in _JUDGES or (origin in _HELPERS and dig(event, "event") == "model")


def _with_scopes(events: list[Any]) -> Iterator[tuple[Any, _Scope]]:
    """Older logs have no spans. They mark where scoring begins and ends, and keep a tool's events inside its own."""
    scopes: dict[str | None, _Scope] = {}
    outside = _Scope()
    for event in events:
        kind = dig(event, "event")
        if kind == "span_begin" and (own := as_id(event.get("id"))):
            above = scopes.get(as_id(event.get("parent_id")), outside)
            scopes[own] = above.inside(event.get("type"), as_text(event.get("name")))
        elif kind == "step" and event.get("type") == "scorer":
            outside = _Scope(is_a_judge=event.get("action") == "begin")
        scope = scopes.get(as_id(dig(event, "span_id")), outside)
        yield event, scope
        if kind in ("tool", "subtask") and not scope.is_a_judge:
            agent = as_text(event.get("agent")) or scope.agent
            for inner, own_scope in _with_scopes(as_list(event.get("events"))):
                yield inner, own_scope._replace(agent=own_scope.agent or agent)
