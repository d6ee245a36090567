"""A scenario once its parameters have their values."""

import math
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from logwitness.agents.arrivals import Arrivals
from logwitness.agents.script import Workload
from logwitness.agents.settings import DEFAULT_ROLES, MAX_ROLES, Agents, parse_replicas
from logwitness.agents.traffic import Traffic
from logwitness.agents.workflow import Workflow
from logwitness.auditor.fields.beliefs import Beliefs
from logwitness.auditor.fields.manifest import MAX_EPISODES
from logwitness.auditor.policy.patterns import Globs
from logwitness.auditor.settings import Audit, Seeds
from logwitness.base.distributions import Distribution
from logwitness.base.errors import Invalid
from logwitness.base.settings import (
    Count,
    Distinct,
    Duration,
    Name,
    Probability,
    Seconds,
    Settings,
    between,
    names_in,
    refers_to,
)
from logwitness.sim.scenario.beliefs import beliefs_of, check_learnable
from logwitness.sim.scenario.options import Design
from logwitness.stores.causes import expand
from logwitness.stores.faults.moments import START, Start
from logwitness.stores.layout import Layout
from logwitness.stores.topology import Topology

DEFAULT_EPISODES = 2000
MAX_SAMPLE = 10_000_000
MAX_RECORDS = 1_000_000_000
MAX_FIRINGS = 2_000_000
MAX_RUN_S = 1e10  # About 300 years. Beyond it a float no longer tells microseconds apart.


class Replay(Settings):
    """How `logwitness replay` makes a workload of real traces."""

    step: Seconds = 1.0
    """The time between the records of a trace that has no times."""
    roles: dict[Annotated[str, refers_to("role")], Globs] = Field(default_factory=dict)
    """For each role, the tools or agents whose records it writes."""


class Setup(Settings):
    """Agents, the log architectures to compare, and how to audit them."""

    name: Name = "scenario"
    episodes: Annotated[Count, between(1, MAX_EPISODES)] = DEFAULT_EPISODES
    """How many episodes each seed has."""
    horizon: Annotated[Seconds, between(1, MAX_RUN_S)] | None = None
    """In place of `episodes`, for rare outages: the period to judge by. Only samples of time are simulated."""
    sample: Annotated[Count, between(1000, MAX_SAMPLE)] = 60_000
    """With `horizon`, about how many episodes to simulate for each topology."""
    seeds: Seeds = (1, 2, 3, 4, 5)
    interarrival: Duration = Distribution("fixed", 1.0)
    """The time from the start of one episode to the start of the next."""
    traffic: Traffic | None = None
    """How the rate of episodes rises and falls."""
    start: Start | None = None
    """The timestamp at which the run starts, so that a fault's `at` can be one too."""
    drain: Seconds = 3600.0
    """How long the run goes on after the last episode starts. What is still queued then is lost."""
    agents: Agents = Field(default_factory=Agents)
    record_loss: Probability = 0.0
    """The chance that each record is lost at its source, before routing."""
    topologies: Annotated[dict[Name, Topology], Field(min_length=1, max_length=100), Distinct]
    """The first is the baseline of comparisons."""
    audit: Audit = Field(default_factory=Audit)
    design: Design | None = None
    replay: Replay = Field(default_factory=Replay)

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        agents = (data.get("agents") or {}) if isinstance(data, dict) else None
        if isinstance(agents, dict):
            roles = names_in(agents.get("roles") or DEFAULT_ROLES)
            context["role"] = roles if roles and len(roles) <= MAX_ROLES else None
            written = agents.get("replicas")
            counts = {
                role: written.get(role) if isinstance(written, dict) else written for role in context["role"] or ()
            }
            try:
                context["replicas"] = {role: parse_replicas(count or 1) for role, count in counts.items()}
            except Invalid:
                context["replicas"] = None  # `Agents` reports it.
            context[START] = data.get("start")
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.horizon and "episodes" in self.model_fields_set:
            raise Invalid("`horizon` takes the place of `episodes`", "Remove one of them.", ("horizon",))
        if self.audit.threshold == "tuned" and (seen := sorted({*self.seeds} & {*self.audit.tune_seeds})):
            cause = f"seed {seen[0]} is both tuned on and tested on, which would flatter the result"
            raise Invalid(cause, "Choose `tune_seeds` that are not among `seeds`.", ("audit", "tune_seeds"))
        beliefs_of(self.audit, self.agents)
        check_learnable(self.audit, self.agents)
        if self.workload(0).record_count > MAX_RECORDS:
            cause = f"a seed would write more than the limit of {MAX_RECORDS:,} records"
            raise Invalid(cause, "Use fewer episodes and more seeds, or less chatter.", ("episodes",))
        if self.busy_s + self.drain > MAX_RUN_S:
            raise Invalid("the run would last more than 300 years", "Shorten `interarrival` or `drain`.", ("episodes",))
        for name in self.topologies:
            causes = expand(self.layout(name))
            if math.fsum((self.horizon or self.busy_s + self.drain) / cause.cycle_s for cause in causes) > MAX_FIRINGS:
                remedy = "Lengthen `mtbf`, `mttr` or `every`, shorten the run, or use `per_write`."
                at = ("topologies", name, "faults")
                raise Invalid(f"the faults would fire more than the limit of {MAX_FIRINGS:,} times a seed", remedy, at)
        return self

    @property
    def arrivals(self) -> Arrivals:
        return Arrivals(self.interarrival, self.traffic)

    @property
    def workflow(self) -> Workflow:
        return Workflow(self.agents)

    @property
    def busy_s(self) -> float:
        """The mean time over which a seed's episodes start."""
        return self.arrivals.busy_s(self.episodes)

    @property
    def episodes_per_period(self) -> float:
        """The number of episodes that start in one horizon or, with none, in one seed."""
        return self.horizon * self.arrivals.mean_rate if self.horizon else self.episodes

    @property
    def beliefs(self) -> Beliefs:
        return beliefs_of(self.audit, self.agents)

    def workload(self, seed: int) -> Workload:
        return Workload(self.agents, self.episodes, self.arrivals, seed)

    def layout(self, topology: str) -> Layout:
        written, agents = self.topologies[topology], self.agents
        meets_erasure = bool(agents.cover_up.erases) and any(map(written.erasable_by, agents.roles))
        return Layout(written, agents.replica_counts, meets_erasure)
