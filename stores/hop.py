"""The settings of a hop, and the presets that fill them in."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from logwitness.base.distributions import Distribution
from logwitness.base.errors import Invalid
from logwitness.base.settings import (
    Count,
    Duration,
    Number,
    Probability,
    Seconds,
    Settings,
    also_written_as,
    between,
    check_known,
    parsed_by,
)
from logwitness.base.units import parse_number
from logwitness.base.yamlfile import read_yaml
from logwitness.stores.faults.harm import Erases, Harm
from logwitness.stores.limits import BytesLimit, CountLimit, RateLimit, TimeLimit
from logwitness.stores.routes import WrittenRoute
from logwitness.stores.routes.route import destinations, groups_in

LONGEST_WAIT_S = 1e9
MAX_POOL = 50
_KINDS_OF_JITTER = ("jitter", "jitter_from")


@cache
def presets() -> dict[str, Any]:
    """Give each preset by name, with its `version`, `source`, `basis` (measured or read) and the `hop` settings."""
    return dict(read_yaml(Path(__file__).with_name("presets.yaml")).data)


def _growth(value: object) -> float | str:
    if value == "fibonacci":
        return "fibonacci"
    if (factor := parse_number(value)) < 1:
        raise Invalid("waits cannot shrink", "Use a factor of 1 or more, or `fibonacci`.")
    return factor


class Queue(Settings):
    """What waits to be sent."""

    records: CountLimit = math.inf
    bytes: BytesLimit = math.inf
    batches: CountLimit = math.inf
    """The number of writes that it holds, counted as they arrived."""
    when_full: Literal["drop_oldest", "drop_newest", "refuse", "block"] = "drop_newest"
    """`drop_*` lose records silently; `refuse` tells the sender, which may retry; `block` makes it wait."""
    block_for: TimeLimit = math.inf
    """How long a blocked write waits before it is refused."""
    storage: Literal["memory", "disk"] = "memory"
    """A queue on disk outlives a crash."""
    max_age: TimeLimit = math.inf
    """Records expire this long after they entered, in the queue and in flight."""
    counts_in_flight: bool = False
    """Whether the batches that are being sent or retried count toward the limits."""

    @property
    def pushes_back(self) -> bool:
        """Whether the sender learns that it is full."""
        return self.when_full in ("block", "refuse")

    @property
    def blocks_for_good(self) -> bool:
        return self.when_full == "block" and self.block_for == math.inf

    def is_emptied_by(self, harm: Harm) -> bool:
        return harm.erases is Erases.DISK or (harm.erases is Erases.MEMORY and self.storage == "memory")


class Batch(Settings):
    """A batch goes when it is full or the delay is over. With nothing set, each write is passed on as it came."""

    model_config = also_written_as("string", "boolean")

    records: CountLimit = math.inf
    bytes: BytesLimit = math.inf
    delay: Seconds = 0.0
    starts_with_run: bool = False
    """Whether the delay's timer starts with the run. If not, where it stands is drawn wherever a fault could tell."""
    before_queue: bool = False
    """Whether batches form in memory, in front of the queue. A full queue then drops them, and refuses no write."""
    wake_at: Probability | None = None
    """If set, a full batch waits too, until the delay is over or the queue is this full. Then the whole queue goes."""

    @property
    def off(self) -> bool:
        return self.records == self.bytes == math.inf and not self.delay


class Retry(Settings):
    model_config = also_written_as("string", "boolean")

    attempts: CountLimit = math.inf
    """The number of attempts in all, counting the first."""
    deadline: TimeLimit = math.inf
    """A batch is given up when its next wait would end later than this after its first attempt."""
    first: Annotated[Seconds, between(0.01, LONGEST_WAIT_S)] = 1.0
    growth: Annotated[float | str, *parsed_by(_growth, "number", "string")] = 2.0
    """The factor from one wait to the next, or `fibonacci`."""
    cap: Annotated[TimeLimit, between(0.01, math.inf)] = math.inf
    jitter: Probability = 0.0
    """Each wait is off by up to this share, either way."""
    jitter_from: Seconds | None = None
    """In place of `jitter`: each wait is drawn evenly between this and its whole length."""
    when_throttled: Literal["wait", "ignore", "give_up"] = "wait"
    """What it does about an answer that says how long to stay away."""
    while_stopping: bool = True
    """Whether it still retries during the grace of a restart."""
    suspend: Seconds = 0.0
    """After it gives up on a batch, it gives up on all others for this long, without trying them."""

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if isinstance(data, dict) and None not in (data.get("jitter"), data.get("jitter_from")):
            raise Invalid("`jitter_from` takes the place of `jitter`", "Remove one of them.", ("jitter_from",))
        return data

    def jittered(self, wait_s: float, draw: float) -> float:
        """Give the length of a wait, which is shortest for a draw of 0 and longest for one of 1."""
        if self.jitter_from is None:
            return wait_s * (1 + self.jitter * (2 * draw - 1))
        least_s = min(self.jitter_from, wait_s)
        return least_s + (wait_s - least_s) * draw

    @property
    def least_total_s(self) -> float:
        """A time that its attempts surely take, if no deadline cuts them short."""
        if self.attempts == math.inf:
            return math.inf
        return (self.attempts - 1) * self.jittered(min(self.first, self.cap), 0)

    def waits(self) -> Iterator[float]:
        """Yield the waits between attempts, before jitter."""
        earlier, wait, attempt = 0.0, self.first, 1
        while attempt < self.attempts:
            wait = min(wait, self.cap, LONGEST_WAIT_S)
            yield wait
            following = earlier + wait if isinstance(self.growth, str) else wait * self.growth
            earlier, wait = wait, following
            attempt += 1


class Throughput(Settings):
    """What one sender moves in a second."""

    records: RateLimit = math.inf
    bytes: BytesLimit = math.inf


class Hop(Settings):
    """A queue with senders: an SDK's exporter, a sidecar, a collector or a broker's client."""

    preset: Annotated[str, AfterValidator(lambda name: check_known(name, "preset", presets()))] | None = None
    """The defaults of a real product. Any setting given beside it wins."""
    to: WrittenRoute
    per: Literal["shared", "role", "replica", "node"] = "shared"
    """One instance for all, for each role, for each replica, or for each node of the cluster."""
    replicas: Annotated[Count, between(1, MAX_POOL)] | None = None
    """Makes it a pool of this many instances, over which writes are balanced."""
    queue: Queue = Field(default_factory=Queue)
    batch: Batch = Field(default_factory=Batch)
    senders: CountLimit = 1
    latency: Duration = Distribution("fixed", 0.0)
    """What each attempt takes, besides its throughput."""
    throughput: Throughput = Field(default_factory=Throughput)
    timeout: TimeLimit = math.inf
    """How long a sender waits for an answer before it counts the attempt as failed."""
    retry: Retry = Field(default_factory=lambda: Retry(attempts=1))
    """Nothing is retried unless this is given."""
    ack: Literal["queued", "delivered"] = "queued"
    """When the hop acknowledges a write."""
    price: Number = 0.0
    """The price of each instance, in any one unit."""

    @cached_property
    def destinations(self) -> list[str]:
        return destinations(self.to)

    @property
    def batches_before_queue(self) -> bool:
        return self.batch.before_queue and not self.batch.off

    @property
    def passes_refusals_on(self) -> bool:
        """Whether its senders can be refused because of what goes wrong behind it."""
        return self.ack == "delivered" or self.queue.pushes_back

    @property
    def fans_out(self) -> bool:
        """Whether it sends a record to several members at once, so that a retry can repeat what one has taken."""
        return any(round(sum(group.healthy_shares), 9) > 1 for group in groups_in(self.to))

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if not isinstance(data, dict):
            return data
        merged = dict(presets().get(str(data["preset"]), {}).get("hop", {})) if "preset" in data else {}
        for key, value in data.items():
            if key in ("batch", "retry") and (value is False or value in ("off", "none")):
                merged.pop(key, None)
            elif isinstance(value, dict) and isinstance(merged.get(key), dict):
                replaced = _KINDS_OF_JITTER if any(each in value for each in _KINDS_OF_JITTER) else ()
                merged[key] = {name: each for name, each in merged[key].items() if name not in replaced} | value
            elif value is not None:
                merged[key] = value
        return merged

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.replicas and self.per != "shared":
            cause = f"a hop that is `per: {self.per}` cannot also be a pool"
            raise Invalid(cause, "Remove `replicas` or `per`.", ("replicas",))
        if any(group.splits_queue for group in groups_in(self.to)[1:]):
            cause = "a hop's queue can only be split for the whole of its route"
            raise Invalid(cause, "Make `each` the outermost route, or write [a, b] to mirror.", ("to",))
        return self
