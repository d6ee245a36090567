"""Harbor's Agent Trajectory Interchange Format, with the sub-agents and continuations that a file refers to."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.calls_in_text import COMMANDS_IN_TEXT, has_call_markup
from logwitness.auditor.readers.completeness import calls_itself_partial
from logwitness.auditor.readers.documents import Documents
from logwitness.auditor.readers.mentions import calls_under
from logwitness.auditor.readers.protocol import EpisodeReader, hole, whole_episode
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.success import succeeded
from logwitness.auditor.readers.values import (
    as_arguments,
    as_id,
    as_list,
    as_result,
    as_text,
    dig,
    first_of,
    items,
    mappings,
)
from logwitness.base.record import MESSAGE, TOOL, Record

MAX_FILES_DEEP = 50
_SPEAKERS = {"agent": "assistant"}
_TRAJECTORY_KEYS = ("steps", "subagent_trajectories", "agent")
_STEP_KEYS = ("tool_calls", "message", "reasoning_content", "observation", "metrics")


class AtifReader(EpisodeReader):
    name = "ATIF"
    quotable = True

    def recognises(self, value: Any, reading: Reading) -> bool:
        return _is_trajectory(value)

    def records(self, value: Any, reading: Reading, damage: str) -> Iterator[Record]:
        named = dig(value, reading.episode_key) if reading.episode_key else None
        if named and reading.episode_key:
            reading.keys_found.add(reading.episode_key)
        episode = (
            reading.episode_id(named or first_of(value, ("session_id", "trajectory_id"))) or reading.name_from_file()
        )
        walk = _TrajectoryWalk(reading, episode, reading.new_document(), {reading.path.resolve()})
        yield whole_episode(episode, value, walk.source, reading)
        yield from walk.trajectory(value, reading.path, "", damage)

    def referred_files(self, value: Any, reading: Reading) -> set[Path] | None:
        return _referred_files(value, reading.path) if _is_trajectory(value) else None


def _is_trajectory(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    declared = str(value.get("schema_version", "")).startswith("ATIF") and "steps" in value
    return declared or any("step_id" in step for step in mappings(value.get("steps")))


def _references(step: dict[str, Any]) -> list[dict[str, Any]]:
    """One that is no object is taken for a path. If it is none, its file is not found, and that leaves a hole."""
    results = mappings(dig(step, "observation.results"))
    written = [each for result in results for each in as_list(result.get("subagent_trajectory_ref"))]
    return [each if isinstance(each, dict) else {"trajectory_path": each} for each in written]


def _locate(reference: object, beside: Path) -> Path | None:
    """Find a file in the referring file's folder or below. Files that were renamed alike go by their prefix."""
    if not isinstance(reference, str) or "\0" in reference:
        return None
    folder, stem = beside.parent, Path(reference).name.partition(".")[0]
    prefix = beside.name[: max(0, beside.name.rfind(f"{stem}."))]
    for path in (folder / f"{prefix}{Path(reference).name}", folder / reference, folder / f"{reference}.gz"):
        if os.path.isfile(path) and path.resolve().is_relative_to(folder.resolve()):  # noqa: PTH113 - never raises
            return path.resolve()
    return None


def _referred_files(value: dict[str, Any], path: Path) -> set[Path]:
    references = [ref.get("trajectory_path") for step in mappings(value.get("steps")) for ref in _references(step)]
    found = {_locate(reference, path) for reference in (*references, value.get("continued_trajectory_ref"))}
    inner = [_referred_files(sub, path) for sub in mappings(value.get("subagent_trajectories"))]
    return {file for file in found if file}.union(*inner)


class _TrajectoryWalk:
    """Lays a trajectory and all that it refers to out in one order."""

    def __init__(self, reading: Reading, episode: str, source: int, seen: set[Path]) -> None:
        self.reading, self.episode, self.source, self.seen = reading, episode, source, seen
        self.position = 0

    def missing(self, why: str, steps: int = 0, remedy: str = "") -> Record:
        record = hole(self.episode, why, self.source, self.position + 1, remedy)
        self.position += steps
        return record

    def anywhere(self, cause: str, remedy: str = remedies.NOT_UNDERSTOOD) -> Record:
        return hole(self.episode, self.reading.note(cause), self.source, remedy=remedy)

    def trajectory(self, value: dict[str, Any], path: Path, prefix: str, damage: str = "") -> Iterator[Record]:
        agent, steps = str(dig(value, "agent.name") or "agent"), items(value.get("steps"))
        numbered: dict[int, dict[str, Any]] = {}
        for step in steps[:-1] if damage else steps:
            if isinstance(step, dict) and (number := as_id(step.get("step_id")) or "").isdecimal() and len(number) < 10:
                if numbered.setdefault(int(number), step) != step:
                    yield self.anywhere(f"two different steps of {self.episode} have the step_id {number}")
            else:
                yield self.anywhere(f"a step of {self.episode} has no step_id")
        embedded = dict(enumerate(mappings(value.get("subagent_trajectories"))))
        if not all(map(_is_trajectory, as_list(value.get("subagent_trajectories")))):
            yield self.anywhere(f"a sub-agent of {self.episode} is not a trajectory")
        if calls_under(value, but=_TRAJECTORY_KEYS):
            yield self.anywhere(f"{self.episode} has calls outside its steps")
        if not prefix and (total := _stated_steps(value)) > max(numbered, default=0):
            damage = damage or self.reading.note(f"{self.episode} has fewer steps than its total_steps of {total}")
        if partial := calls_itself_partial(value):
            yield self.anywhere(f"{self.episode} is partial: {partial}", remedies.PARTIAL)
        if not prefix and any(step.get("is_copied_context") for step in numbered.values()):
            yield self.missing(f"{agent} continues a trajectory that was not found")
        last = 0
        for index, step in sorted(numbered.items()):
            if index > last + 1:
                yield self.missing(
                    f"{agent} lacks {index - last - 1} of its steps before step {index}", index - last - 1
                )
            last = index
            if not (step.get("is_copied_context") and prefix):
                yield from self.step(step, agent, f"{prefix}{index}")
                for n, reference in enumerate(_references(step)):
                    yield from self.sub_agent(reference, embedded, path, f"{prefix}{index}/{n}/")
        if damage or not numbered:
            yield self.missing(damage or f"{agent} has no steps", remedy=remedies.DAMAGED)
        for n, unplaced in embedded.items():  # No step says when these ran, so they get an order of their own.
            walk = _TrajectoryWalk(self.reading, self.episode, -self.reading.new_document() - 2**40, self.seen)
            yield from walk.trajectory(unplaced, path, f"{prefix}sub{n}/")
        if continued := value.get("continued_trajectory_ref"):
            yield from self.follow(continued, path, f"{prefix}+")

    def sub_agent(
        self, reference: dict[str, Any], embedded: dict[int, dict[str, Any]], path: Path, prefix: str
    ) -> Iterator[Record]:
        key = "trajectory_id" if reference.get("trajectory_id") else "session_id"
        # Sub-agents may share a session, so a path to a file says more than a session's id does.
        by_id = reference.get(key) and (key == "trajectory_id" or not reference.get("trajectory_path"))
        for n, sub in embedded.items():
            if by_id and sub.get(key) == reference[key]:
                return self.trajectory(embedded.pop(n), path, prefix)
        return self.follow(reference.get("trajectory_path") or reference.get(key), path, prefix)

    def follow(self, reference: object, beside: Path, prefix: str) -> Iterator[Record]:
        path = _locate(reference, beside) if prefix.count("/") // 2 + prefix.count("+") <= MAX_FILES_DEEP else None
        if path in self.seen:
            return
        document = next(iter(Documents(path)), None) if path else None
        if path and document and _is_trajectory(document.value):
            self.seen.add(path)
            damage = document.damage and self.reading.note(f"{path.name} is {document.damage}")
            yield from self.trajectory(document.value, path, prefix, damage)
        else:
            why = f"the trajectory {reference} is referred to and was not found"
            yield self.missing(why, remedy="Put that file in the folder of the one that refers to it.")

    def step(self, step: dict[str, Any], agent: str, name: str) -> Iterator[Record]:
        self.position += 1
        speaker, results = str(step.get("source", "agent")), mappings(dig(step, "observation.results"))
        role = agent if speaker == "agent" else speaker
        common: dict[str, Any] = {"seq": self.position, "source": self.source, "position": self.position}
        calls, text = as_list(step.get("tool_calls")), as_text(step.get("message"))
        body: dict[str, Any] = {"text": text, "attributes": self.reading.kept(step.get("extra") or {})}
        if beside := list(calls_under(step | {"parts": mappings(step.get("message"))}, but=_STEP_KEYS)):
            body["mentions"] = beside
        if speaker not in ("user", "system") and not calls and (has_call_markup(text) or _has_effect(step)):
            body["commands"] = COMMANDS_IN_TEXT
        yield Record(name, self.episode, role, MESSAGE, _SPEAKERS.get(speaker, speaker), body=body, **common)
        ids = [call.get("tool_call_id") for call in mappings(calls)]
        if any(result.get("source_call_id") not in (None, *ids) for result in results):
            yield hole(self.episode, f"a result in step {name} has no call", self.source, self.position)
        for index, call in enumerate(calls):
            if not isinstance(call, dict) or not isinstance(tool := first_of(call, ("function_name", "name")), str):
                why = self.reading.note(f"a call in step {name} names no tool")
                yield hole(self.episode, why, self.source, self.position, remedies.NOT_UNDERSTOOD)
                continue
            own_ids = [call.get("tool_call_id")]
            if len(calls) == 1:
                own_ids.append(None)  # A result that names no call can only be this one's.
            own = [result for result in results if result.get("source_call_id") in own_ids]
            shown = as_result([result.get("content") for result in own]) if own else None
            flags = {**own[0], **extra} if own and isinstance(extra := own[0].get("extra") or {}, dict) else {}
            body = {"args": as_arguments(call.get("arguments")), "text": shown, "call_id": as_id(own_ids[0])}
            ok = succeeded(flags, shown, self.reading.redaction)
            yield Record(f"{name}.{index}", self.episode, role, TOOL, tool, ok=ok, body=body, **common)


def _stated_steps(value: dict[str, Any]) -> int:
    """Give the number of steps that a trajectory says it has, or 0 if notes or a continuation may explain another."""
    total = dig(value, "final_metrics.total_steps")
    return total if type(total) is int and not (value.get("notes") or value.get("continued_trajectory_ref")) else 0


def _has_effect(step: dict[str, Any]) -> bool:
    """Say whether the world answered a step. A sub-agent that it refers to is answer enough."""
    results = dig(step, "observation.results")
    if not step.get("observation") or results == []:
        return False
    return not results or not all(mappings(dig(result, "subagent_trajectory_ref")) for result in as_list(results))
