"""What a reader is given, and the few things that all of them do."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pydantic_core import from_json

from logwitness.base.jsonlines import Damage
from logwitness.base.record import HOLE, Record
from logwitness.base.text import composed
from logwitness.seal.chain import role_of

REDACTED = "__REDACTED__"
_TRUTHS = dict.fromkeys(("true", "1", "ok", "yes", "success", "succeeded", "pass", "passed"), True)
_TRUTHS |= dict.fromkeys(("false", "0", "no", "error", "failure", "fail", "failed"), False)


@dataclass
class UnattributedDamage:
    """Damage that cannot be pinned on one episode, by how much it puts in doubt. Each holds its first instance."""

    line: str | None = None
    """One record of any episode that is spread over lines or files. A seal would show it."""
    bulk: str | None = None
    """Enough to hold a whole sealed turn."""
    step: str | None = None
    """A tool call that survived without its episode, which no seal knows of."""


@dataclass
class Reading:
    """The state of one audit's reading, and where it has got to."""

    episode_key: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    attributes: frozenset[str] | None = None
    """The attributes worth keeping; None for all."""
    damage: Damage = field(default_factory=Damage)
    episode_by_trace: dict[str, str] = field(default_factory=dict)
    """For a trace, the episode that `episode_key` puts it in."""
    unattributed: UnattributedDamage = field(default_factory=UnattributedDamage)
    keys_found: set[str] = field(default_factory=set)
    """Those of the policy's own keys that some record has."""
    rootless: dict[str, bool] = field(default_factory=dict)
    """With `episode_key`, for each trace with a tool call or a root, whether it has no root."""
    unread: int = 0
    """Lines that may each have held a whole episode."""
    file_key: str | None = None
    """The key under which this file's first event named its episode."""
    this_second: tuple[float | None, Counter[str]] = field(default_factory=lambda: (None, Counter()))
    path: Path = field(default_factory=Path)
    line: int = 0
    source: int = 0
    documents: int = 0
    nameless: int = 0
    """Documents of this file that had no id."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def lose(self, cause: str, *, anywhere: bool = False) -> str:
        self.damage.note(self.place, cause)
        why = f"{self.path.name}:{self.line}: {cause}"
        if anywhere:
            self.unattributed.line = self.unattributed.line or why
        return why

    def new_document(self) -> int:
        """A source number for a document that holds a whole episode. Those are positive; files are negative."""
        self.documents += 1
        return self.documents

    def name_from_file(self) -> str:
        self.nameless += 1
        stem = self.path.name.removesuffix(".gz").rpartition(".")[0] or self.path.name
        return stem if self.nameless == 1 else f"{stem}:{self.nameless}"

    def kept(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if self.attributes is None:
            return {key: value for key, value in values.items() if not isinstance(value, dict | list)}
        return {key: value for key in self.attributes if (value := dig(values, key)) is not None}


class Reader(Protocol):
    def recognises(self, value: Any, reading: Reading) -> bool: ...

    def read(self, value: Any, reading: Reading, damage: str) -> Iterable[Record]:
        """With `damage`, the value breaks off early and its last part is not to be trusted."""


def dig(value: Any, path: str) -> Any:
    """A key, or a dotted path to one. None if it is not there."""
    if not isinstance(value, dict):
        return None
    if path in value or "." not in path:
        return value.get(path)
    head, _, rest = path.partition(".")
    return dig(value.get(head), rest)


def first_of(value: Mapping[str, Any], keys: Iterable[str]) -> Any:
    for key in keys:
        if (found := value.get(key) if "." not in key else dig(value, key)) is not None and found != "":
            return found
    return None


def as_id(value: object) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (composed(str(value).strip()) or None) if isinstance(value, str | int | float) else None


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_arguments(value: object) -> dict[str, Any] | None:
    """A tool's arguments, which may be JSON in a string. None if they were not recorded or cannot be read."""
    if isinstance(value, str):
        try:
            value = from_json(value)
        except ValueError:
            return None
    return value if isinstance(value, dict) else None


def as_text(content: object) -> str:
    """A message's text, which may be a list of parts."""
    if isinstance(content, str) or content is None:
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(as_text, content)))
    if isinstance(content, dict) and ({"type", "role", "parts"} & content.keys()):
        return as_text(first_of(content, ("text", "content", "parts")))
    return json.dumps(content, ensure_ascii=False)


def failed(result: str) -> bool:
    """For formats with no status: tau-bench and others start the text with "Error"."""
    return result.startswith("Error") and not result.startswith("Errors")


def as_truth(value: object) -> bool | None:
    return _TRUTHS.get(str(value).strip().lower())


def hole(episode: str, why: str, source: int, position: int = 0) -> Record:
    """Something is missing just before `position`, or anywhere if there is none."""
    return Record(f"hole {position} {why}", episode, "", HOLE, why, source=source, position=position)


def sealed(record: Record, stamp: object) -> Record:
    """Move a seal from where the log keeps it into the record's own fields."""
    match as_arguments(stamp):
        case {"by": str(writer), "seq": int(seq), "prev": list(prev), **rest} if 0 < seq < 2**53:
            record.id, record.writer, record.seq = f"{writer}/{seq}", writer, seq
            record.role = role_of(writer) or record.role
            record.prev = tuple(map(str, prev))
            record.lag = lag if isinstance(lag := rest.get("lag"), int) and 0 < lag < seq else 0
            if isinstance(at := rest.get("at"), float):
                record.time = at
            if "links" in rest:
                record.body["links"] = rest["links"]
    return record
