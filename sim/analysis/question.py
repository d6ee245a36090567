"""What `solve` is asked: a key, its range and some requirements, and how to hold one value of the key to them."""

from collections.abc import Sequence
from dataclasses import replace

from logwitness.base.errors import InputError, Invalid, bad_input
from logwitness.base.estimate import Estimate
from logwitness.base.units import path_to_amount
from logwitness.base.yamlfile import KeyPath, value_at
from logwitness.sim.analysis.axis import NUMBER, Axis
from logwitness.sim.analysis.probes import Probe
from logwitness.sim.analysis.trials import Trials, changed, model_of, narrowed, reason, results_of
from logwitness.sim.engines.horizon.engine import obstacles
from logwitness.sim.results.metrics import UNJUDGEABLE
from logwitness.sim.results.model import RequirementCheck
from logwitness.sim.results.requirements import Requirement, worst
from logwitness.sim.scenario.keys import paths_of
from logwitness.sim.scenario.load import Scenario
from logwitness.sim.wiring.bounds.ranges import Bounds
from logwitness.sim.wiring.queues import Queues

_FAR = 2.0  # A range that stays this factor away from a limit needs no run.


class Question:
    def __init__(
        self, scenario: Scenario, key: str, low: object, high: object, requirements: Sequence[Requirement]
    ) -> None:
        self.scenario, self.requirements, self._place = scenario, requirements, f"--for {key}"
        data = scenario.document.data
        self.paths = [(*path, *path_to_amount(value_at(data, path))) for path in paths_of(key, data, "--for")]
        """A distribution keeps its shape, so these lead to its mean or median."""
        try:
            self.axis = Axis.parse(low, high)
        except Invalid as error:
            raise bad_input(self._place, error.cause, error.remedy) from None
        ends = self._at(self.axis.low), self._at(self.axis.high)
        self.axis = replace(self.axis, whole=self.axis.whole or self._takes_whole_numbers())
        self.middle = self._at(self.axis.grid(3)[1])
        """The scenario in the middle of the range. All values draw their faults as it does."""

        self.unmoved = [name for name in ends[0].variants[0].setup.topologies if not _differs(name, *ends)]
        """The topologies to which the key makes no difference. They are left out."""
        named = {requirement.scope.topology for requirement in requirements}
        held = [name for name in ends[0].variants[0].setup.topologies if named & {name, None}]
        self.topologies = [name for name in held if name not in self.unmoved or name in named]
        if set(self.topologies) <= set(self.unmoved):
            remedy = "Name a key that they use; `logwitness check` lists unused parameters."
            raise bad_input(self._place, "it makes no difference to the topologies that must pass", remedy)

    def _at(self, value: float, seeds: Sequence[int] = ()) -> Scenario:
        values: dict[KeyPath, object] = dict.fromkeys(self.paths, self.axis.written(value))
        return changed(self.scenario, values | ({("seeds",): list(seeds)} if seeds else {}), self._place)

    def _takes_whole_numbers(self) -> bool:
        if self.axis.unit is not NUMBER or self.axis.high - self.axis.low < 1:
            return False
        try:
            self._at(self.axis.low + 0.5)
        except InputError:
            return True
        return False

    def search(self, trials: Trials, seeds: Sequence[int], value: float) -> Probe:
        """Hold a value to the requirements, with the faults drawn as for every other value."""
        return self._by_range(value) or self._run(trials, seeds, value, self.middle)

    def confirm(self, trials: Trials, seeds: Sequence[int], value: float) -> Probe:
        """Hold a value to the requirements just as `run` would on these seeds."""
        return self._run(trials, seeds, value, None)

    def _run(self, trials: Trials, seeds: Sequence[int], value: float, drawn_as: Scenario | None) -> Probe:
        try:
            scenario = narrowed(self._at(value, seeds), self.topologies, drawn_as)
            measured = trials.measure(scenario)
        except InputError as refusal:
            return Probe(value, self.axis.unit.write(value), "cannot tell", reason(refusal))
        return self._probe(value, results_of(scenario.variants[0].setup, measured, self.requirements).requirements)

    def _probe(self, value: float, checks: list[RequirementCheck], *, simulated: bool = True) -> Probe:
        deciding = worst(checks)
        return Probe(value, self.axis.unit.write(value), deciding.standing, deciding.why, checks, simulated)

    def _by_range(self, value: float) -> Probe | None:
        """Sampling a horizon is slow. So do without, where the range of `check` is far to one side of each limit."""
        scenario = narrowed(self._at(value), self.topologies)
        on_the_rate = all(each.scope.metric is UNJUDGEABLE for each in self.requirements)
        if not on_the_rate or any(not each.setup.horizon or any(obstacles(each.setup)) for each in scenario.variants):
            return None
        checks = []
        for variant in scenario.variants:
            setup = variant.setup
            for name in setup.topologies:
                bounds = Bounds(Queues(setup, name)).range()
                share = Estimate.of(bounds.figure, bounds.low, bounds.high)
                for each in self.requirements:
                    if each.scope.topology not in (None, name):
                        continue
                    found = share.times(setup.episodes_per_period) if each.in_episodes else share
                    standing = each.standing(Estimate(found.value, found.low / _FAR, found.high * _FAR))
                    checks.append(
                        RequirementCheck(each.bound.text, each.bound.limit, name, variant.parameters, found, standing)
                    )
        probe = self._probe(value, checks, simulated=False)
        return None if probe.standing == "cannot tell" else probe


def _differs(topology: str, one: Scenario, other: Scenario) -> bool:
    pairs = zip(one.variants, other.variants, strict=True)
    return any(model_of(mine.setup, topology) != model_of(theirs.setup, topology) for mine, theirs in pairs)
