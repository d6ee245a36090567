"""The state of one audit's reading: where it has got to, and what it could not understand."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import lru_cache
from pathlib import Path
from typing import Any

from logwitness.auditor.readers.redaction import USUAL_REDACTION, Redaction
from logwitness.auditor.readers.values import as_id, dig, first_of
from logwitness.base.jsonlines import KEPT_EXAMPLES, Damage
from logwitness.base.spelling import close_names

_ATTRIBUTE_HOLDERS = frozenset(["attributes", "context", "extra", "fields", "labels", "metadata", "tags"])


NameTest = Callable[[str], object]


def no_name(_: str) -> bool:
    return False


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

    def take_in(self, later: "UnattributedDamage") -> None:
        self.line, self.bulk, self.step = self.line or later.line, self.bulk or later.bulk, self.step or later.step

    def add(self, why: str, reach: Reach) -> None:
        if reach is not Reach.EPISODE:
            self.line = self.line or why
        if reach is Reach.ANYWHERE:
            self.bulk = self.bulk or why


@dataclass
class Reading:
    episode_key: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    attributes: frozenset[str] = frozenset()
    """The attributes that the policy reads. No other is kept."""
    matched_attributes: frozenset[str] = field(default=frozenset(), kw_only=True)
    """Those of them that a match tests, so that a slip in their spelling would hide steps."""
    redaction: Redaction = USUAL_REDACTION
    argument_heads: frozenset[str] = frozenset()
    """The first key of each argument's path in the policy, which may name what the arguments are wrapped in."""
    is_tool_of_a_duty: NameTest = no_name
    """A span or an event that bears the name of such a tool may be its call, whatever its format."""
    is_event_of_a_duty: NameTest = no_name
    """A span of such a name stays an event, even if its convention says that it is a call."""
    is_role_of_a_duty: NameTest | None = None
    """Whether some duty names this agent. It is None if no duty names any."""
    is_no_call: NameTest = no_name
    """Whether the policy vouches that spans or events of this name are no calls."""
    is_no_trace: NameTest = no_name
    """Whether the policy vouches that a file in a folder holds no traces, by its name or its path there."""

    # What has been found so far

    damage: Damage = field(default_factory=Damage)
    unattributed: UnattributedDamage = field(default_factory=UnattributedDamage)
    unread: int = 0
    """The number of damaged lines and files that may each have held a whole episode."""
    unread_files: dict[Path, str] = field(default_factory=dict)
    """Why each file was not read, or not all of it."""
    formats: dict[str, dict[Path, None]] = field(default_factory=dict)
    """The files that were taken for each format."""
    wrappers: dict[Path, str] = field(default_factory=dict)
    """What each file's values were wrapped in, if anything."""
    doubts_about_order: dict[str, str] = field(default_factory=dict)
    """The first warning of each kind."""
    keys_found: set[str] = field(default_factory=set)
    """The policy's own keys that some record has."""
    episode_by_trace: dict[str, str] = field(default_factory=dict)
    """For each trace, the episode that `episode_key` puts it in."""
    placed_by_root: set[str] = field(default_factory=set)
    """The traces whose root span, or its seal, names the episode. A span inside may name a sub-agent's own."""
    rootless: dict[str, bool] = field(default_factory=dict)
    """For each trace with a tool call or a root, whether it lacks its root. It is kept only with `episode_key`."""
    documents: int = 0
    files: list[Path] = field(default_factory=list)
    """The first has the source -1, the second -2, and so on."""
    requests: set[int] = field(default_factory=set)
    """A digest of each call that a model asked for in a span."""

    # The file that is being read

    path: Path = field(default_factory=Path)
    file_name: str = ""
    """What an episode is called that has no id of its own."""
    line: int = 0
    printed_at: str = ""
    """The time that a container's log gives this line."""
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

    def begin_file(self, path: Path, source: int, file_name: str) -> None:
        self.path, self.source, self.file_name, self.nameless = path, source, file_name, 0
        self.file_key, self.latest_time, self.seen_at_latest_time = None, None, Counter()

    def take_in(self, later: "Reading") -> None:
        """Add what another process found in later files, as if they had been read here."""
        self.damage.count += later.damage.count
        self.damage.examples = [*self.damage.examples, *later.damage.examples][:KEPT_EXAMPLES]
        self.unattributed.take_in(later.unattributed)
        self.unread += later.unread
        self.unread_files |= later.unread_files
        self.wrappers |= later.wrappers
        self.keys_found |= later.keys_found
        self.requests |= later.requests
        for name, files in later.formats.items():
            self.formats.setdefault(name, {}).update(files)
        for kind, warning in later.doubts_about_order.items():
            self.doubts_about_order.setdefault(kind, warning)
        for trace, episode in later.episode_by_trace.items():
            self.place_trace(trace, episode, by_root=trace in later.placed_by_root)
        for trace, rootless in later.rootless.items():
            self.rootless[trace] = self.rootless.get(trace, True) and rootless

    def picklable(self) -> "Reading":
        """Give a copy without the tests of names, which cannot be sent to another process."""
        return Reading(**{key: value for key, value in vars(self).items() if not callable(value)})

    def place_trace(self, trace: str, episode: str, *, by_root: bool = False) -> None:
        if by_root == (trace in self.placed_by_root):
            self.episode_by_trace[trace] = min(episode, self.episode_by_trace.get(trace, episode))
        elif by_root:
            self.episode_by_trace[trace] = episode
            self.placed_by_root.add(trace)

    @property
    def place(self) -> str:
        return f"{self.path.name}:{self.line}"

    def note(self, cause: str) -> str:
        """Report damage on this line, and give the reason with its place. The caller must put a hole where it is."""
        self.damage.note(f"{self.path}:{self.line}", cause)
        return f"{self.place}: {cause}"

    def lose(self, cause: str, reach: Reach = Reach.ANYWHERE) -> None:
        """Report that something on this line was not understood, and doubt whatever it may have been part of."""
        self.not_understood = self.note(cause)
        self.unattributed.add(self.not_understood, reach)

    def note_format(self, name: str) -> None:
        """Say what this file was taken for. It may hold several formats."""
        self.formats.setdefault(name, {})[self.path] = None

    def files_by_format(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for name, paths in self.formats.items():
            for path in paths:
                title = f"{name} in {self.wrappers[path]}" if path in self.wrappers else name
                files.setdefault(title, []).append(str(path))
        return {title: sorted(files[title]) for title in sorted(files)}

    def doubt_traces_without_an_episode(self) -> None:
        """Once all is read, a trace that lost the span with its `episode_key` may be part of any episode."""
        placed, unattributed = self.episode_by_trace, self.unattributed
        lost = [trace for trace, rootless in self.rootless.items() if rootless and trace not in placed]
        if placed and lost:
            unattributed.step = unattributed.step or f"trace {lost[0]} has lost the span that names its episode"

    def new_document(self) -> int:
        """Give a source number to a document that holds a whole episode. Those are positive, and files negative."""
        self.documents += 1
        return self.documents

    def name_from_file(self) -> str:
        self.nameless += 1
        return self.file_name if self.nameless == 1 else f"{self.file_name}:{self.nameless}"

    def episode_id(self, value: object) -> str | None:
        """An id that was scrubbed is none, or else all the episodes that lost theirs would become one."""
        return None if (name := as_id(value)) is None or self.redaction.hides(name) else name

    def kept(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Give the attributes that the policy reads. A key that is spelt like a missing one is kept with no value."""
        kept = {
            key: value for key in self.attributes if (value := _attribute(values, key)) is not None or key in values
        }
        if kept.keys() >= self.matched_attributes:
            return kept
        alike = (key for key in values if _is_spelt_like(self.matched_attributes, key) and key not in self.attributes)
        return dict.fromkeys(alike) | kept


@lru_cache(maxsize=4096)
def _is_spelt_like(wanted: frozenset[str], key: str) -> bool:
    return any(close_names(each, [key]) for each in wanted)


def _attribute(values: Mapping[str, Any], key: str) -> Any:
    """Loggers often keep their attributes together, one level down."""
    if (value := dig(values, key)) is not None or _ATTRIBUTE_HOLDERS.isdisjoint(values):
        return value
    return first_of(values, [f"{holder}.{key}" for holder in sorted(_ATTRIBUTE_HOLDERS)])
