"""Where a line of a log keeps each thing: under the key that the policy names, or else under a usual one."""

import re
from typing import Any

from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.times import seconds
from logwitness.auditor.readers.values import embedded_json, first_of, items
from logwitness.seal.kinds import COPY, SEAL

USUAL_KEYS = {
    "episode": ("episode", "episode_id", "conversation_id", "session_id", "run_id", "trace_id", "task_id"),
    "role": ("role", "agent", "agent_name"),
    "tool": ("tool", "tool_name"),
    "time": ("time", "timestamp", "ts", "@timestamp"),
    "args": ("args", "arguments"),
    "ok": ("ok", "success", "status"),
    "text": ("text",),
    "result": ("result", "output"),
    "id": ("event_id",),
}
_NO_ID = re.compile(r"None|null|undefined|-|[0-]{16,}")  # What loggers write where there is none.
_JOINT = re.compile(r"\.|(?=\[)")
_INDEX = re.compile(r"(?:\[(-?\d{1,9})\]|(-?\d{1,9}))(?:\.|(?=\[)|\Z)")
_INTO_A_LIST = re.compile(r"(?P<list>.+?)[.\[](?P<index>-?\d{1,9})\]?\.(?P<rest>.+)")


def look_up(event: dict[str, Any], what: str, reading: Reading) -> Any:
    if key := reading.keys.get(what) or (what == "episode" and reading.episode_key):
        if (found := reach(event, key)) is not None:
            reading.keys_found.add(key)
        return found
    if what == "episode":  # Of a session and a run, say, only one is the episode throughout a file.
        reading.file_key = reading.file_key or next(
            (key for key in USUAL_KEYS[what] if event.get(key) is not None), None
        )
        return event.get(reading.file_key or "")
    return first_of(event, USUAL_KEYS[what])


def reach(value: Any, path: str) -> Any:
    """Follow a path such as `calls.0.name` or `calls[0].name`, also into JSON that is held in a string."""
    if isinstance(value, str):
        value = embedded_json(value)
    if isinstance(value, dict) and path in value:
        return None if value[path] == "" else value[path]
    if isinstance(value, list) and (index := _INDEX.match(path)):
        place, rest = int(index[1] or index[2]), path[index.end() :]
        item = value[place] if -len(value) <= place < len(value) else None
        return reach(item, rest) if rest else item
    for joint in _JOINT.finditer(path) if isinstance(value, dict) else ():  # A key may have dots of its own.
        if (head := path[: joint.start()]) in value and (found := reach(value[head], path[joint.end() :])) is not None:
            return found
    return None


def tools_beside(event: dict[str, Any], reading: Reading) -> list[str]:
    """Where the policy takes the tool from one item of a list, give those that the other items name."""
    if not (path := _INTO_A_LIST.fullmatch(reading.keys.get("tool", ""))):
        return []
    listed = reach(event, path["list"])
    calls = items(embedded_json(listed) if isinstance(listed, str) else listed)
    names = (reach(call, path["rest"]) for place, call in enumerate(calls) if place != int(path["index"]) % len(calls))
    return [name for name in names if isinstance(name, str)]


def episode_of(event: dict[str, Any], reading: Reading) -> str | None:
    is_ours = SEAL in event or COPY in event
    name = reading.episode_id(event.get("episode") if is_ours else look_up(event, "episode", reading))
    return None if name and _NO_ID.fullmatch(name) and names_a_tool(event, reading) else name


def time_of(event: dict[str, Any], reading: Reading) -> float | None:
    """Give the time in seconds. One that cannot be read raises ValueError or OverflowError."""
    return seconds(look_up(event, "time", reading))


def names_a_tool(value: Any, reading: Reading) -> bool:
    return isinstance(value, dict) and value.get("role") != "tool" and isinstance(look_up(value, "tool", reading), str)
