"""The state of one audit's reading: where it has got to, and what it could not understand."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path
from typing import Any

from logwitness.auditor.readers.values import dig
from logwitness.base.jsonlines import Damage


class Reach(IntEnum):
    """What a damaged line may have held, and so which episodes it puts in doubt. Later ones reach further."""

    EPISODE = auto()
    """It held a whole episode, so no other line has any part of that one."""
    RECORD = auto()
    """It held one record, of any episode. A seal would show that."""
    ANYWHERE = auto()
    """It held any number of records, of any episodes."""


@dataclass
class UnattributedDamage:
    """Damage that cannot be pinned on one episode, by how much it puts in doubt. Each field names the first case."""

    line: str | None = None
    """One record may be missing from any episode that is spread over lines or files."""
    bulk: str | None = None
    """So much is missing that it could hold a whole sealed turn."""
    step: str | None = None
    """A tool call survived without its episode, and no seal knows of it."""

    def add(self, why: str, reach: Reach) -> None:
        if reach is not Reach.EPISODE:
            self.line = self.line or why
        if reach is Reach.ANYWHERE:
            self.bulk = self.bulk or why


@dataclass
class Reading:
    episode_key: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    attributes: frozenset[str] | None = None
    """The attributes worth keeping, or None to keep them all."""

    # What has been found so far

    damage: Damage = field(default_factory=Damage)
    unattributed: UnattributedDamage = field(default_factory=UnattributedDamage)
    unread: int = 0
    """The number of damaged lines and files that may each have held a whole episode."""
    keys_found: set[str] = field(default_factory=set)
    """The policy's own keys that some record has."""
    episode_by_trace: dict[str, str] = field(default_factory=dict)
    """For each trace, the episode that `episode_key` puts it in."""
    rootless: dict[str, bool] = field(default_factory=dict)
    """For each trace with a tool call or a root, whether it lacks its root. It is kept only with `episode_key`."""
    documents: int = 0

    # The file that is being read

    path: Path = field(default_factory=Path)
    line: int = 0
    source: int = 0
    not_understood: str = ""
    """The last thing that was lost of the value which is being read."""
    nameless: int = 0
    """The number of its documents that had no id."""
    file_key: str | None = None
    """The key under which its first event named its episode."""
    latest_time: float | None = None
    seen_at_latest_time: Counter[str] = field(default_factory=Counter)
    """How often each event has come since the time last changed."""

    def begin_file(self, path: Path, source: int) -> None:
        self.path, self.source, self.nameless = path, source, 0
        self.file_key, self.latest_time, self.seen_at_latest_time = None, None, Counter()

    def note(self, cause: str) -> str:
        """Report damage on this line, and give the reason with its place. The caller must put a hole where it is."""
        self.damage.note(f"{self.path}:{self.line}", cause)
        return f"{self.path.name}:{self.line}: {cause}"

    def lose(self, cause: str, reach: Reach = Reach.ANYWHERE) -> None:
        """Report that something on this line was not understood, and doubt whatever it may have been part of."""
        self.not_understood = self.note(cause)
        self.unattributed.add(self.not_understood, reach)

    def new_document(self) -> int:
        """Give a source number to a document that holds a whole episode. Those are positive, and files negative."""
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
