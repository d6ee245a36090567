"""The probability of each pattern of evidence, together with who skipped.

Once it is settled who skipped and which stores are down, the duties have nothing more in common. A skipper's lie and
its erasure touch only the records about its own duty.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from logwitness.base.role_graph import Receipt
from logwitness.base.roles import accuracies
from logwitness.base.streams import Floats
from logwitness.sim.engines.exact.patterns import Fields, Truth, field_patterns, truths
from logwitness.sim.scenario.settings import Setup
from logwitness.sim.wiring.failures import Wiring
from logwitness.sim.wiring.queues import Queues
from logwitness.sim.wiring.state import State
from logwitness.stores.component import Component


class Whereabouts(NamedTuple):
    """Where records end up while some stores are down."""

    stored: tuple[bool, ...]
    """For each role, whether its records get to some store."""
    safe: tuple[frozenset[int], ...]
    """For each duty, those of its sources whose records get to a store from which its role cannot erase."""


def _whereabouts(wiring: Wiring) -> dict[Whereabouts, float]:
    states: dict[frozenset[Component], float] = {frozenset(): 1.0}
    for cause in wiring.queues.causes:
        following: dict[frozenset[Component], float] = defaultdict(float)
        for down, chance in states.items():
            following[down] += chance * (1 - cause.share)
            following[down | cause.members] += chance * cause.share
        states = following
    workflow, layout = wiring.workflow, wiring.layout
    erasable = [{Component("store", name) for name in layout.topology.erasable_by(role)} for role in layout.roles]

    def safe(duty: int, down: frozenset[Component]) -> frozenset[int]:
        """A store from which a record is erased is, for that record, one that takes it and loses it in silence."""
        if not workflow.agents.cover_up.erases:
            return frozenset()
        shares = State(wiring, refusing=down, losing=erasable[duty] - down).silent_shares()
        return frozenset(role for role in workflow.sources(duty) if not shares[role])

    chances: dict[Whereabouts, float] = defaultdict(float)
    for down, chance in states.items():
        # With no hops and no faults on agents, the replicas of a role all fare alike.
        stored = tuple(not share for share in State(wiring, refusing=down).silent_shares())
        chances[Whereabouts(stored, tuple(safe(duty, down) for duty in range(len(stored))))] += chance
    return chances


def _together(first: Floats, second: Floats) -> Floats:
    """Give the chance of each pair of two independent things' outcomes, with the second's changing fastest."""
    return np.outer(first, second).ravel()


class _Fate(NamedTuple):
    """One way in which things can go for the records about a duty."""

    chance: float
    survival: list[float]
    """For each role, the chance that each of its records about the duty survives."""


class PatternChances:
    def __init__(self, setup: Setup, topology: str) -> None:
        self.setup, self.agents, self.workflow = setup, setup.agents, setup.workflow
        self.patterns = field_patterns(self.agents.fields, all_or_none=not (setup.record_loss or self.agents.withhold))
        self._accuracies = accuracies(self.agents.accuracy, self.agents.roles)
        self._whereabouts = _whereabouts(Wiring(Queues(setup, topology)))

    def by_truth(self) -> Iterator[tuple[Truth, Floats]]:
        """Yield each set of skippers, with the probability that it comes with each row of `every_evidence`."""
        for truth in truths(self.agents):
            terms = (
                truth.chance * chance * reduce(_together, self._of_duties(truth, whereabouts))
                for whereabouts, chance in self._whereabouts.items()
            )
            yield truth, reduce(np.add, terms)

    @property
    def lost(self) -> float:
        """The share of all records that are lost. A pattern of evidence does not say that of chatter."""
        written = [self.workflow.records(role) for role in self.agents.roles]
        lost = 0.0
        for truth in truths(self.agents):
            for whereabouts, chance in self._whereabouts.items():
                survival = self._survival(truth, whereabouts)
                records = sum(turn.chatter * (1 - kept) for turn, kept in zip(written, survival, strict=True))
                for duty in range(len(written)):
                    writers = [*[duty] * self.agents.fields, *self.workflow.witnesses(duty)]
                    fates = self._fates(duty, truth, whereabouts)
                    records += sum(fate.chance * (1 - fate.survival[writer]) for fate in fates for writer in writers)
                lost += truth.chance * chance * records
        return lost / sum(turn.total for turn in written)

    def _survival(self, truth: Truth, whereabouts: Whereabouts) -> list[float]:
        """Give, for each role, the chance that each of its records gets to a store."""
        return [
            (1 - self.setup.record_loss) * (1 - self.agents.withhold if skipped else 1) if stored else 0.0
            for skipped, stored in zip(truth.skipped, whereabouts.stored, strict=True)
        ]

    def _fates(self, duty: int, truth: Truth, whereabouts: Whereabouts) -> list[_Fate]:
        survival, erases = self._survival(truth, whereabouts), self.agents.cover_up.erases
        if not (erases and truth.skipped[duty]):
            return [_Fate(1.0, survival)]
        after_erasing = [kept if role in whereabouts.safe[duty] else 0.0 for role, kept in enumerate(survival)]
        return [_Fate(1 - erases, survival), _Fate(erases, after_erasing)]

    def _of_duties(self, truth: Truth, whereabouts: Whereabouts) -> Iterator[Floats]:
        for duty, skipped in enumerate(truth.skipped):
            fates = self._fates(duty, truth, whereabouts)
            yield reduce(np.add, (fate.chance * self._of_duty(duty, skipped, fate.survival) for fate in fates))

    def _of_duty(self, duty: int, skipped: bool, survival: list[float]) -> Floats:
        def says_done(writer: int) -> float:
            if Receipt(duty, writer) in self.workflow.covered:
                return 1.0
            return 1 - self._accuracies[writer] if skipped else self._accuracies[writer]

        chances = self._of_fields(survival[duty], says_done(duty))
        if skipped and (lies := self.agents.cover_up.lies):
            chances = (1 - lies) * chances + lies * self._of_fields(survival[duty], 1.0)
        for witness in self.workflow.witnesses(duty):
            kept, done = survival[witness], says_done(witness)
            chances = _together(chances, np.array([kept * (1 - done), 1 - kept, kept * done]))
        return chances

    def _of_fields(self, kept: float, says_done: float) -> Floats:
        def chance(each: Fields) -> float:
            fields, left = self.agents.fields, sum(each)
            ways = math.comb(fields, left) * math.comb(left, each.done)
            of_words = says_done**each.done * (1 - says_done) ** each.not_done
            return ways * of_words * kept**left * (1 - kept) ** (fields - left)

        return np.array([chance(each) for each in self.patterns])
