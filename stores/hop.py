"""The settings of a hop, and the presets that fill them in."""

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from logwitness.base.distributions import Distribution
from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import (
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
from logwitness.base.units import parse_bytes, parse_count, parse_number, parse_seconds
from logwitness.base.yamlfile import read_yaml
from logwitness.stores.routes import WrittenRoute
from logwitness.stores.routes.route import destinations, groups_in

LONGEST_WAIT_S = 1e9


@cache
def presets() -> dict[str, Any]:
    """Give each preset by name, with its `version`, `source`, `basis` (measured or read) and the `hop` settings."""
    return dict(read_yaml(Path(__file__).with_name("presets.yaml")).data)


def _limit(parse: Callable[[object], float]) -> tuple[Any, ...]:
    def parse_limit(value: object) -> float:
        if str(value).lower() in ("unlimited", "forever", "never", "none", "inf"):
            return math.inf
        if (limit := parse(value)) <= 0:
            raise Invalid(f"a limit of {quote(value)} allows nothing", "Use more than 0, or `unlimited`.")
        return limit

    return parsed_by(parse_limit, "string", "number")


def _growth(value: object) -> float | str:
    if value == "fibonacci":
        return "fibonacci"
    if (factor := parse_number(value)) < 1:
        raise Invalid("waits cannot shrink", "Use a factor of 1 or more, or `fibonacci`.")
    return factor


CountLimit = Annotated[float, *_limit(parse_count)]
RateLimit = Annotated[float, *_limit(parse_number)]
BytesLimit = Annotated[float, *_limit(parse_bytes)]
TimeLimit = Annotated[float, *_limit(parse_seconds)]


class Queue(Settings):
    """What waits to be sent. A batch that is being sent or retried is outside the queue."""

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

    @property
    def pushes_back(self) -> bool:
        """Whether the sender learns that it is full."""
        return self.when_full in ("block", "refuse")

    @property
    def blocks_for_good(self) -> bool:
        return self.when_full == "block" and self.block_for == math.inf


class Batch(Settings):
    """A batch goes when it is full or the delay is over. With nothing set, each write is passed on as it came."""

    model_config = also_written_as("string", "boolean")

    records: CountLimit = math.inf
    bytes: BytesLimit = math.inf
    delay: Seconds = 0.0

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

    @property
    def least_total_s(self) -> float:
        """A time that its attempts surely take, if no deadline cuts them short."""
        return (
            math.inf
            if self.attempts == math.inf
            else (self.attempts - 1) * min(self.first, self.cap) * (1 - self.jitter)
        )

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
    per: Literal["shared", "role", "replica"] = "shared"
    """One instance for all, for each role or for each replica."""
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
    def passes_refusals_on(self) -> bool:
        """Whether its senders can be refused because of what goes wrong behind it."""
        return self.ack == "delivered" or self.queue.pushes_back

    @property
    def fans_out(self) -> bool:
        """Whether it sends a record to several members at once, so that a retry can repeat what one has taken."""
        return any(sum(group.healthy_shares) > 1 for group in groups_in(self.to))

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if not isinstance(data, dict):
            return data
        merged = dict(presets().get(str(data["preset"]), {}).get("hop", {})) if "preset" in data else {}
        for key, value in data.items():
            if key in ("batch", "retry") and (value is False or value in ("off", "none")):
                merged.pop(key, None)
            elif isinstance(value, dict) and isinstance(merged.get(key), dict):
                merged[key] = merged[key] | value
            elif value is not None:
                merged[key] = value
        return merged
