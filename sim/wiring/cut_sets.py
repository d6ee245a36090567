"""The minimal cut sets of a fault tree: each smallest set of failures that makes its top event happen."""

import math
from collections.abc import Callable, Iterable
from itertools import combinations, islice

from logwitness.stores.fault_tree import Event, Gate, Losing, Refusing, Unless

MAX_ORDER = 6
MAX_CUTS = 2000
_MAX_PRODUCTS = 20 * MAX_CUTS

Cut = frozenset[int]
"""A set of failures, which the caller has numbered."""


class CutSets:
    def __init__(self, cuts_of_leaf: Callable[[Refusing | Losing], list[Cut]]) -> None:
        self.complete = True
        """It turns false if there were too many sets, or too large ones, to list them all."""
        self._cuts_of_leaf = cuts_of_leaf
        self._known: dict[Event, list[Cut]] = {}

    def of(self, event: Event) -> list[Cut]:
        if event not in self._known:
            self._known[event] = self._find(event)
        return self._known[event]

    def _find(self, event: Event) -> list[Cut]:
        if isinstance(event, Gate):
            return self._of_gate(event)
        if isinstance(event, Unless):
            return [cut for cut in self.of(event.event) if not any(other <= cut for other in self.of(event.exception))]
        return self._cuts_of_leaf(event)

    def _of_gate(self, gate: Gate) -> list[Cut]:
        inputs = [cuts for event in gate.inputs if (cuts := self.of(event))]
        if gate.count == 1:
            return self.minimal(cut for cuts in inputs for cut in cuts)
        if math.comb(len(inputs), gate.count) > MAX_CUTS:
            self.complete = False
        choices = islice(combinations(inputs, gate.count), MAX_CUTS)
        return self.minimal(cut for choice in choices for cut in self._together(choice))

    def _together(self, inputs: Iterable[list[Cut]]) -> list[Cut]:
        """Give the sets that make all of these inputs happen."""
        cuts: list[Cut] = [frozenset()]
        for others in inputs:
            if len(cuts) * len(others) > _MAX_PRODUCTS:
                self.complete = False
            cuts = self.minimal(islice((cut | other for cut in cuts for other in others), _MAX_PRODUCTS))
        return cuts

    def minimal(self, cuts: Iterable[Cut]) -> list[Cut]:
        """Leave out every set that holds a smaller one."""
        kept: dict[Cut, None] = {}
        for cut in sorted(set(cuts), key=lambda cut: (len(cut), sorted(cut))):
            sizes = range(1, min(len(cut), MAX_ORDER + 1))
            if any(frozenset(part) in kept for size in sizes for part in combinations(cut, size)):
                continue
            if len(cut) > MAX_ORDER or len(kept) == MAX_CUTS:
                self.complete = False
                break
            kept[cut] = None
        return list(kept)
