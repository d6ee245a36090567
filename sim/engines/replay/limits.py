"""What replay cannot do with a scenario or with traces. It refuses or warns, and passes over nothing in silence."""

from collections.abc import Iterator
from dataclasses import replace

from logwitness.agents.settings import CoverUp
from logwitness.auditor.rules import RULES, learns, probability
from logwitness.base.settings import Settings
from logwitness.base.text import count, listing
from logwitness.sim.engines.obstacles import faults_per_turn, refuse_obstacles, require_few_copies
from logwitness.sim.engines.replay.source import RecordedJudge
from logwitness.sim.scenario.load import Scenario
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.causes import expand, moves_turns

SEALS = "seals"
"""The parameter that replay adds."""

# A key that is not listed gets a warning, so one that is added to scenarios later is not ignored in silence.
_USED = {
    *("name", "seeds", "interarrival", "traffic", "start", "drain", "record_loss", "topologies", "replay"),
    *("agents.roles", "agents.replicas", "agents.skip_rate", "agents.skips"),
    *("audit.rules", "audit.threshold", "audit.tune_seeds", "audit.costs", "audit.after"),
    *("audit.assume.skip_rate", "audit.assume.skips"),
}
_SECTIONS = {"agents", "audit", "audit.assume"}


def require_replayable(scenario: Scenario) -> None:
    require_few_copies(scenario)
    refuse_obstacles(scenario, faults_per_turn, "`replay` cannot handle", "Use another timing")
    if SEALS in scenario.variants[0].parameters:
        cause = "replay has a parameter of this name: it plays the traces with seals and without"
        raise scenario.document.fail([scenario.document.problem(("parameters", SEALS), cause, "Rename or remove it.")])


def with_recorded_agents(setup: Setup, episodes: int) -> Setup:
    """Give the scenario as many episodes as the traces have, and agents that hide nothing more than those did."""
    agents = setup.agents.model_copy(update={"cover_up": CoverUp(), "covers_for": {}})
    return setup.model_copy(update={"episodes": episodes, "agents": agents})


def scenario_warnings(scenario: Scenario, episodes: int, longest_episode_s: float) -> Iterator[str]:
    """Yield the scenario's own warnings, for a run as long as these traces make it, and name what replay leaves out."""
    as_replayed = []
    for each in scenario.variants:
        setup = with_recorded_agents(each.setup, episodes)
        as_replayed.append(replace(each, setup=setup.model_copy(update={"drain": setup.drain + longest_episode_s})))
    yield from replace(scenario, variants=as_replayed, is_replayed=True).warnings

    setups = [variant.setup for variant in scenario.variants]
    if unused := sorted({f"`{key}`" for setup in setups for key in _unused_keys(setup)}):
        yield f"The traces give the episodes and their records, so replay ignores {listing(unused)}."
    topologies = [(name, topology) for setup in setups for name, topology in setup.topologies.items()]
    stores = [store for _, topology in topologies for store in topology.stores.values()]
    if any("backend" in store.model_fields_set and store.backend != "memory" for store in stores):
        yield "Replay keeps every store in memory, so it ignores `backend`."
    if blocking := list(dict.fromkeys(name for name, topology in topologies if topology.can_block)):
        yield f"In {listing(blocking)}, a full queue cannot slow the recorded agents: their writes wait in line."
    layouts = [(name, setup.layout(name)) for setup in setups for name in setup.topologies]
    if moving := list(dict.fromkeys(name for name, layout in layouts if moves_turns(layout, expand(layout)))):
        yield f"In {listing(moving)}, a recorded episode stays on its replicas while they are down, and so loses more."


def _unused_keys(settings: Settings, prefix: str = "") -> Iterator[str]:
    for name in settings.model_fields_set:
        if (key := prefix + name) in _SECTIONS:
            yield from _unused_keys(getattr(settings, name), f"{key}.")
        elif key not in _USED:
            yield key


def rule_warnings(setup: Setup) -> Iterator[str]:
    for rule in setup.audit.rules:
        if learns(RULES[rule]):
            yield f"{rule} does not apply: it learns from repeated, noisy accounts of a duty, and a trace has one."
    if any(RULES[rule] is probability for rule in setup.audit.rules):
        yield "probability has no accuracy to weigh here: it only sets the scenario's skip_rate against its threshold."
    if setup.audit.threshold == "tuned":
        yield "The threshold is tuned on these same traces, under the losses of `tune_seeds`, which may flatter it."


def trace_warnings(judge: RecordedJudge) -> Iterator[str]:
    if unknown := int((~judge.truth_known).sum()):
        yield (
            f"{unknown:,} of the {len(judge.truth_known):,} intact episodes are themselves undecided; they are left "
            "out of the rules' scores."
        )
    yield from (spot.warning for spot in judge.traces.blind_spots())
    if (damage := judge.traces.reading.damage).count:
        yield f"The traces are damaged in {count(damage.count, 'place')}, such as {damage.examples[0]}."
