"""A fault as written: a kind, a timing and targets."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from logwitness.base.distributions import Distribution
from logwitness.base.errors import Invalid
from logwitness.base.settings import (
    Bytes,
    Duration,
    MeanDuration,
    OneOrMany,
    Probability,
    Seconds,
    Settings,
    between,
    check_known,
    parsed_by,
    refers_to,
)
from logwitness.base.text import listing
from logwitness.base.units import parse_probability

Timing = Literal["per_episode", "per_record", "per_write", "random", "scripted", "always"]
DRAWN: tuple[Timing, ...] = ("per_episode", "per_record", "per_write")
TIMED: tuple[Timing, ...] = ("random", "scripted")

_TIMING_KEYS: dict[Timing, tuple[str, ...]] = {
    "per_episode": ("per_episode",),
    "per_record": ("per_record",),
    "per_write": ("per_write",),
    "random": ("mtbf", "availability", "mttr"),
    "scripted": ("at", "lasts"),
}
_TIMING_HELP: dict[Timing, str] = {
    "per_episode": "`per_episode: 0.1`",
    "per_record": "`per_record: 0.1`",
    "per_write": "`per_write: 0.1`",
    "random": "`mtbf: 9m, mttr: 1m`",
    "scripted": "`at: 100s, lasts: 30s`",
    "always": "no timing, for always",
}


@dataclass(frozen=True)
class Kind:
    timings: tuple[Timing, ...]
    key: str | None = None
    """The setting that only this kind takes."""
    key_optional: bool = False
    instant: bool = False
    """It does its harm as it begins, so it need not last."""
    halts: bool = False
    """While it lasts a hop neither takes nor sends."""
    stores_only: bool = False
    by_record: bool = True
    """What happens to a record does not depend on which others it arrived with, or after."""


# In the order in which a write meets them.
KINDS = {
    "stuck": Kind((*TIMED, "per_write", "always"), "restart_every", by_record=False),
    "slow": Kind((*TIMED, "per_write", "always"), "delay", by_record=False),
    "outage": Kind((*DRAWN, *TIMED), halts=True),
    "crash": Kind(TIMED, instant=True, halts=True),
    "wipe": Kind(TIMED, instant=True, halts=True),
    "poison": Kind(("per_record", "per_episode", *TIMED), by_record=False),
    "size_limit": Kind((*TIMED, "always"), "max_size"),
    "sampling": Kind((*DRAWN, *TIMED)),
    "disk_full": Kind((*TIMED, "always"), "capacity", key_optional=True, by_record=False),
    "lost_ack": Kind((*TIMED, "per_write"), by_record=False),
    "torn_write": Kind((*TIMED, "per_write"), stores_only=True, by_record=False),
    "retention": Kind(("always",), "keep", stores_only=True),
}


def _joint(value: object) -> float:
    return float(value) if isinstance(value, bool) else parse_probability(value)


class Fault(Settings):
    kind: Annotated[str, AfterValidator(lambda kind: check_known(kind, "kind of fault", KINDS))]

    stores: Annotated[tuple[Annotated[str, refers_to("store")], ...], OneOrMany] = ()
    hops: Annotated[tuple[Annotated[str, refers_to("hop")], ...], OneOrMany] = ()
    """Each instance is a target of its own. `sdk/executor` and `sdk/executor/0` name only some."""
    agents: Annotated[tuple[Annotated[str, refers_to("role or replica")], ...], OneOrMany] = ()
    """Each replica is a target of its own. `executor/0` names one."""
    domains: Annotated[tuple[Annotated[str, refers_to("domain")], ...], OneOrMany] = ()
    """A domain is one target: all that it holds fails together."""

    per_episode: Probability | None = None
    """Strikes all of an episode's records with this probability, for good."""
    per_record: Probability | None = None
    """Strikes each record with this probability, for good."""
    per_write: Probability | None = None
    """Strikes each attempt to write a batch with this probability."""
    mtbf: MeanDuration | None = None
    """Mean time up between failures."""
    availability: Probability | None = None
    """The share of time up, in place of `mtbf`."""
    mttr: MeanDuration | None = None
    """Mean time down."""
    at: Seconds | None = None
    lasts: Duration | None = None
    joint: Annotated[float, *parsed_by(_joint, "boolean", "number", "string")] = 0.0
    """The share of each target's downtime that comes from a cause common to all."""

    delay: Duration | None = None
    """slow: how late each write arrives."""
    capacity: Bytes | None = None
    """disk_full: the store refuses what would take it past this size."""
    keep: Seconds | None = None
    """retention: records older than this at the audit are gone."""
    max_size: Bytes | None = None
    """size_limit: larger records are discarded."""
    restart_every: Annotated[Seconds, between(0.001, 1e15)] | None = None
    """stuck: the time between the restarts that clear it."""

    @property
    def timing(self) -> Timing:
        return next(iter(self._timings()), "always")

    @property
    def down(self) -> Distribution:
        return self.mttr or self.lasts or Distribution("fixed", 0.0)

    @property
    def targets(self) -> tuple[str, ...]:
        return (*self.stores, *self.hops, *self.agents, *self.domains)

    @property
    def label(self) -> str:
        return f"{self.kind} of {', '.join(self.targets)}"

    @property
    def unit(self) -> str:
        """What its firings are counted in."""
        if self.timing in TIMED or self.kind == "stuck":
            return "time"
        if self.timing == "per_episode":
            return "episode"
        return "write" if self.timing == "per_write" or self.kind in ("poison", "slow") else "record"

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def _timings(self) -> list[Timing]:
        return [timing for timing, keys in _TIMING_KEYS.items() if self._given(*keys)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind = KINDS[self.kind]
        if not self.targets:
            raise Invalid("the fault has no target", "Add `stores:`, `hops:`, `agents:` or `domains:`.")
        for name, other in KINDS.items():
            if other.key and other is not kind and self._given(other.key):
                raise Invalid(f"only `{name}` takes this key", "Remove it, or change the kind.", (other.key,))
        if kind.key and not self._given(kind.key) and (not kind.key_optional or self.timing == "always"):
            raise Invalid(f"`{self.kind}` needs `{kind.key}`", f"Add `{kind.key}:`.")
        if (kind.stores_only or self.capacity is not None) and (self.hops or self.agents):
            raise Invalid("this fault can only strike stores", "Use `stores:` or `domains:`.")
        self._check_timing(kind)
        return self

    def _check_timing(self, kind: Kind) -> None:
        if len(self._timings()) > 1 or self.timing not in kind.timings:
            given = self._given(*(key for keys in _TIMING_KEYS.values() for key in keys))
            cause = f"cannot be timed by {listing(given)}" if given else "needs a timing"
            forms = listing([_TIMING_HELP[timing] for timing in kind.timings], "or")
            raise Invalid(f"`{self.kind}` {cause}", f"Use one of {forms}.")
        if self.joint and self.timing in ("scripted", "always"):
            raise Invalid("this fault already hits all its targets together", "Remove `joint`.", ("joint",))
        if self.timing == "scripted" and (self.at is None or (self.lasts is None and not kind.instant)):
            raise Invalid("a scripted fault needs `at` and `lasts`", f"Write {_TIMING_HELP['scripted']}.")
        if self.timing != "random":
            return
        if len(self._given("mtbf", "availability")) != 1:
            raise Invalid("give exactly one of `mtbf` and `availability`", f"Write {_TIMING_HELP['random']}.")
        if self.mttr is None and (self.mtbf is None or not kind.instant):
            raise Invalid("the key 'mttr' is missing", "Add the mean time down, like `mttr: 1m`.")
        if not self.down.mean and not (self.mtbf and self.mtbf.mean):
            raise Invalid("the fault has no time up and no time down", "Give `mttr` a length.")
