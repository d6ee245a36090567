"""The `agents:` part of a scenario."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from logwitness.base.distributions import SHAPES, Distribution
from logwitness.base.errors import Invalid, inside
from logwitness.base.role_graph import RoleGraph, check_flow, covered_receipts, role_graph
from logwitness.base.roles import Accuracy, RolesByRole, SkipRate, Skips, check_skip_rate, one_or_by_role
from logwitness.base.settings import (
    Count,
    Distinct,
    Name,
    Number,
    OneOrMany,
    Probability,
    Settings,
    Size,
    also_written_as,
    between,
    check_between,
    refers_to,
)
from logwitness.base.units import parse_count, parse_distribution, parse_seconds

DEFAULT_ROLES = ("planner", "executor", "verifier")
MAX_ROLES = 32
MAX_REPLICAS = 100
_KILOBYTE = Distribution("fixed", 1000.0)
_WORK = Distribution("fixed", 2.0)


def parse_replicas(value: object) -> int:
    return check_between(parse_count(value), 1, MAX_REPLICAS)


def _work(value: object) -> Distribution:
    return parse_distribution(value, parse_seconds, "fixed")


class Chatter(Settings):
    """Records that say nothing about a duty but take up room."""

    model_config = also_written_as("integer", "string")

    records: Annotated[Count, between(0, 10_000)]
    """How many a role writes as it begins each turn."""
    size: Size = _KILOBYTE

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        return data if isinstance(data, dict) else {"records": data}


class Trajectory(Settings):
    """How errors begin, spread and are mended when the roles work in steps."""

    model_config = also_written_as("boolean")

    steps: Annotated[Count, between(1, 100)] = 3
    """The number of planning or working steps in each turn but the verifier's."""
    error_rate: Probability = 0.06
    """The chance that the episode's error begins at each of them."""
    skip_penalty: Number = 3.0
    """What a missed checkpoint multiplies that chance by."""
    spread: Probability = 0.3
    """The chance that a live error affects each later step."""
    luck: Probability = 0.05
    """The chance that each later step mends it unawares."""
    visible: Probability = 0.8
    """The chance that an affected step's own record shows it."""
    catch: Probability = 0.8
    """The chance that the validator finds a live error."""
    escalate: Probability = 0.2
    """The chance that the verifier then goes to a person instead of sending the work back."""
    repair: Probability = 0.8
    """The chance that a rework mends it."""
    reworks: Annotated[Count, between(0, 20)] = 2
    """After this many the verifier escalates."""
    hide: Probability = 0.5
    """The chance that success is claimed for faulty work."""
    outlines: bool = True
    """Whether the seal's ends outline the steps, and a later record carries a copy of that."""

    @property
    def most_steps(self) -> int:
        """The most steps that one role can take in an episode."""
        return self.steps + self.reworks + 4


class CoverUp(Settings):
    """How a role that skips its duty hides that."""

    lies: Probability = 0.0
    """The chance that all its fields say done."""
    erases: Probability = 0.0
    """The chance that, as the episode ends, it removes the records about its duty from the stores that it can reach."""


class Agents(Settings):
    roles: Annotated[tuple[Name, ...], OneOrMany, Field(min_length=2, max_length=MAX_ROLES), Distinct] = DEFAULT_ROLES
    """An episode starts at the first."""
    flow: RolesByRole | None = None
    """Whom each role hands its work to; by default, the next. One that hands it to nobody reports back to the first."""
    work: Annotated[Distribution | dict[str, Distribution], *one_or_by_role(_work, also=SHAPES)] = _WORK
    """What a turn takes, for all roles or for each."""
    skip_rate: SkipRate = 0.35
    """The share of episodes in which one role skips its duty, or a share for each role."""
    skips: Skips = "one"
    """Whether at most one role skips in an episode, or each does so at its own rate, whatever the others do."""
    fields: Annotated[Count, between(1, 50)] = 3
    """How many records a role writes about its own duty."""
    accuracy: Accuracy = 0.9
    """How often a field or receipt is right, for all writers or for each."""
    receipts: bool = False
    """Whether each role also reports on the duty of each role that handed it work."""
    withhold: Probability = 0.0
    """The chance that each record of a role that skipped is kept back."""
    cover_up: CoverUp = Field(default_factory=CoverUp)
    covers_for: RolesByRole = Field(default_factory=dict)
    """For a role, those on which its receipt always says done."""
    replicas: Annotated[int | dict[str, int], *one_or_by_role(parse_replicas)] = 1
    """The number of instances, for all roles or for each. Each turn goes to one at random."""
    size: Size = _KILOBYTE
    """The modelled size of a record."""
    chatter: dict[Annotated[str, refers_to("role")], Chatter] = Field(default_factory=dict)
    """The background records that each role writes."""
    seals: bool = False
    """Whether fields and receipts are sealed, so that `explain` can prove a log complete. No rule reads seals."""
    trajectory: Trajectory | None = None
    """If set, even to `true`, the roles also work in sealed steps and pass five checkpoints."""

    @property
    def graph(self) -> RoleGraph:
        return role_graph(self.roles, self.flow)

    @property
    def work_times(self) -> list[Distribution]:
        """What a turn takes, in the order of the roles."""
        return [self.work.get(role, _WORK) if isinstance(self.work, dict) else self.work for role in self.roles]

    @property
    def replica_counts(self) -> dict[str, int]:
        replicas = self.replicas
        return {role: replicas.get(role, 1) if isinstance(replicas, dict) else replicas for role in self.roles}

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if misplaced := [key for key in CoverUp.model_fields if isinstance(data, dict) and key in data]:
            raise Invalid("unknown key", f"Write it as `cover_up: {{{misplaced[0]}: 0.5}}`.", (misplaced[0],))
        if isinstance(data, dict) and isinstance(switch := data.get("trajectory"), bool):
            return data | {"trajectory": {} if switch else None}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.trajectory and len(self.roles) < 3:
            raise Invalid("a trajectory needs roles to plan, execute and verify", "Name three or more.", ("roles",))
        with inside("skip_rate"):
            check_skip_rate(self.skip_rate, self.skips)
        if self.flow is not None:
            with inside("flow"):
                check_flow(self.roles, self.flow)
        if self.trajectory and not self.graph.is_chain:
            cause = "agents that work in steps must form a chain, in the order of `roles`"
            raise Invalid(cause, "Remove `flow`, or `trajectory`.", ("flow",))
        with inside("covers_for"):
            covered_receipts(self.roles, self.graph, self.covers_for)
        return self
