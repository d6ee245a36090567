"""The `agents:` part of a scenario."""

from typing import Annotated, Any

from pydantic import Field

from logwitness.base.distributions import Distribution
from logwitness.base.roles import Accuracy, SkipRate
from logwitness.base.settings import (
    Count,
    Distinct,
    Duration,
    Name,
    OneOrMany,
    Probability,
    Settings,
    Size,
    between,
    refers_to,
)

DEFAULT_ROLES = ("planner", "executor", "verifier")
MAX_ROLES = 32
MAX_REPLICAS = 100
_KILOBYTE = Distribution("fixed", 1000.0)


class Chatter(Settings):
    """Records that say nothing about a duty but take up room."""

    records: Annotated[Count, between(0, 10_000)]
    """How many a role writes as it begins each turn."""
    size: Size = _KILOBYTE

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        return data if isinstance(data, dict) else {"records": data}


class Agents(Settings):
    roles: Annotated[tuple[Name, ...], OneOrMany, Field(min_length=2, max_length=MAX_ROLES), Distinct] = DEFAULT_ROLES
    """The chain that an episode passes along. The last role reports back to the first."""
    work: Duration = Distribution("fixed", 2.0)
    """What a role's turn takes."""
    skip_rate: SkipRate = 0.35
    """The share of episodes in which one role skips its duty, or a share for each role."""
    fields: Annotated[Count, between(1, 50)] = 3
    """How many records a role writes about its own duty."""
    accuracy: Accuracy = 0.9
    """How often a field or receipt is right, for all writers or for each."""
    receipts: bool = False
    """Whether each role also reports on the duty of the role that handed it work."""
    withhold: Probability = 0.0
    """The chance that each record of a role that skipped is kept back."""
    replicas: Annotated[Count, between(1, MAX_REPLICAS)] = 1
    """Instances of each role. Each turn goes to one at random."""
    size: Size = _KILOBYTE
    """The modelled size of a record."""
    chatter: dict[Annotated[str, refers_to("role")], Chatter] = Field(default_factory=dict)
    """Background records, by role."""
