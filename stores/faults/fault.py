"""What every fault has: targets and a timing. Each kind is a subclass that adds its settings, effect and harm."""

from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import model_validator

from logwitness.base.distributions import Distribution
from logwitness.base.errors import Invalid
from logwitness.base.settings import (
    Duration,
    MeanDuration,
    OneOrMany,
    Probability,
    Seconds,
    Settings,
    between,
    parsed_by,
    refers_to,
)
from logwitness.base.text import listing
from logwitness.base.units import parse_probability, show_percent, show_seconds
from logwitness.stores.faults.effect import Effect, FiringUnit, Site
from logwitness.stores.faults.harm import UNSTATED, Erases, Harm
from logwitness.stores.faults.moments import Moments
from logwitness.stores.faults.picks import Picks, Written
from logwitness.stores.faults.timing import DRAWN, SPELLINGS, STOPPING, TIMED, Timing


def _joint(value: object) -> float:
    return float(value) if isinstance(value, bool) else parse_probability(value)


class Fault(Settings):
    kind: str

    stores: Annotated[tuple[Annotated[str, refers_to("store")], ...], OneOrMany] = ()
    hops: Annotated[tuple[Annotated[str, refers_to("hop")], ...], OneOrMany] = ()
    """Each instance is a target of its own. `sdk/executor` and `sdk/executor/0` name only some."""
    agents: Annotated[tuple[Annotated[str, refers_to("role or replica")], ...], OneOrMany] = ()
    """Each replica is a target of its own. `executor/0` names one."""
    domains: Annotated[tuple[Annotated[str, refers_to("domain")], ...], OneOrMany] = ()
    """A domain is one target: all that it holds fails together."""

    per_episode: Probability | None = None
    """It affects all of an episode's records with this probability, for good."""
    per_record: Probability | None = None
    """It affects each record with this probability, for good."""
    per_write: Probability | None = None
    """It affects each attempt to write a batch with this probability."""
    per_turn: Probability | None = None
    """It begins with this probability as each turn ends, once the turn's records are written."""
    mtbf: MeanDuration | None = None
    """The mean time up between failures."""
    availability: Probability | None = None
    """The share of time up, in place of `mtbf`."""
    mttr: MeanDuration | None = None
    """The mean time down."""
    at: Moments | None = None
    """When it begins: one time or a list, each a duration from the start or a timestamp."""
    every: Annotated[Seconds, between(0.001, 1e15)] | None = None
    """The time from one firing to the next. The first is at `at`, or else at a time that each seed draws."""
    stagger: Seconds | None = None
    """With `at` or `every`, each target begins this long after the one before."""
    lasts: Duration | None = None
    joint: Annotated[float, *parsed_by(_joint, "boolean", "number", "string")] = 0.0
    """The share of each target's downtime that comes from a cause common to all."""

    # What each kind states

    timings: ClassVar[tuple[Timing, ...]] = TIMED
    """The timings that make sense for it."""
    counted_in: ClassVar[FiringUnit] = "record"
    """What its firings are counted in, where the timing leaves that open."""
    plural: ClassVar[str] = ""
    """A noun for its firings, like `outages`. If it caused all loss, the summary then just counts them."""

    def effect(self, site: Site) -> Effect:
        """Make the part that stands in front of one target in a run."""
        raise NotImplementedError(f"the kind `{self.kind}` has no effect")

    @property
    def harm(self) -> Harm:
        return UNSTATED

    def picks(self, written: Written) -> Picks:
        """Say which records it takes if its timing hits them. A selective kind that does not say may take any."""
        return Picks(surely=not self.harm.selective and self.harm is not UNSTATED, possibly=True)

    @property
    def stores_only(self) -> bool:
        """Whether it makes sense for stores alone. It then spares the rest of a domain."""
        return False

    @property
    def sides(self) -> tuple[tuple[str, ...], ...]:
        """If it stands on the links between two sets of parts, and not at any part, this names each set."""
        return ()

    # What follows from the settings

    @cached_property
    def timing(self) -> Timing:
        return next((timing for timing, spelling in SPELLINGS.items() if self._given(*spelling.keys)), "always")

    @property
    def down(self) -> Distribution:
        """How long each firing lasts."""
        return self.mttr or self.lasts or Distribution("fixed", 0.0)

    @property
    def targets(self) -> tuple[str, ...]:
        return (*self.stores, *self.hops, *self.agents, *self.domains, *(name for side in self.sides for name in side))

    @property
    def label(self) -> str:
        return f"{self.kind} of {', '.join(self.targets)}"

    @property
    def unit(self) -> FiringUnit:
        """What its firings are counted in."""
        if self.timing in STOPPING or self.counted_in == "time":
            return "time"
        if self.timing == "per_episode":
            return "episode"
        return "write" if self.timing == "per_write" else self.counted_in

    @property
    def timing_key(self) -> str:
        """The key that a message about its timing points to."""
        return next(iter(self._given(*DRAWN, "per_turn", "mttr", "mtbf", "every", "at")), "kind")

    @property
    def schedule(self) -> str:
        """Its timing in words."""
        down = show_seconds(self.down.mean)
        if self.timing in DRAWN:
            return f"{show_percent(getattr(self, self.timing))}% of {self.timing.removeprefix('per_')}s"
        if self.per_turn is not None:
            return f"as {show_percent(self.per_turn)}% of turns end, for {down}"
        apart = f", its targets {show_seconds(self.stagger)} apart" if self.stagger else ""
        times = listing([show_seconds(at_s) for at_s in self.at or ()])
        if self.every:
            return f"every {show_seconds(self.every)}{f' from {times}' if times else ''}, for {down}{apart}"
        if times:
            return f"at {times}, for {down}{apart}"
        if self.mtbf:
            return f"on average up for {show_seconds(self.mtbf.mean)}, then down for {down}"
        if self.availability is not None:
            return f"{self.availability * 100:g}% available, down for {down} on average"
        return "always"

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.targets:
            raise Invalid("the fault has no target", "Add `stores:`, `hops:`, `agents:` or `domains:`.")
        if self.stores_only and (self.hops or self.agents):
            raise Invalid("this fault can only target stores", "Use `stores:` or `domains:`.")
        self._check_timing()
        return self

    def _check_timing(self) -> None:
        given = self._given(*dict.fromkeys(key for each in SPELLINGS.values() for key in (*each.keys, *each.also)))
        spelling = SPELLINGS[self.timing]
        if not set(given) <= {*spelling.keys, *spelling.also} or self.timing not in self.timings:
            cause = f"cannot be timed by {listing(given)}" if given else "needs a timing"
            forms = listing([SPELLINGS[timing].example for timing in self.timings], "or")
            raise Invalid(f"`{self.kind}` {cause}", f"Use one of {forms}.")
        if self.joint and self.timing not in (*DRAWN, "random"):
            raise Invalid("this timing already says which targets fail together", "Remove `joint`.", ("joint",))
        must_last = self.harm.erases is Erases.NOTHING
        if self.timing == "scripted" and (self.at is None or (must_last and self.lasts is None)):
            raise Invalid("a scripted fault needs `at` and `lasts`", f"Write {SPELLINGS['scripted'].example}.")
        if "lasts" in spelling.also and must_last and self.lasts is None:
            raise Invalid("the key 'lasts' is missing", "Add how long each firing lasts, like `lasts: 30s`.")
        if self.every and len(self.at or ()) > 1:
            raise Invalid("with `every`, `at` is the time of the first firing", "Give one time.", ("at",))
        if self.every and self.down.mean > self.every:
            raise Invalid("it lasts longer than the time between its firings", "Shorten `lasts`.", ("lasts",))
        if self.timing != "random":
            return
        if len(self._given("mtbf", "availability")) != 1:
            raise Invalid("give exactly one of `mtbf` and `availability`", f"Write {SPELLINGS['random'].example}.")
        if self.mttr is None and (must_last or self.mtbf is None):
            raise Invalid("the key 'mttr' is missing", "Add the mean time down, like `mttr: 1m`.")
        if not self.down.mean and not (self.mtbf and self.mtbf.mean):
            raise Invalid("the fault has no time up and no time down", "Give `mttr` a length.")
