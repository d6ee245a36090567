"""Events that depend on independent draws, as a binary decision diagram, which gives their exact probabilities."""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logwitness.base.streams import Floats

Node = int
"""An event. Two events are the same just if their nodes are."""
NO, YES = 0, 1

_MOST_STEPS = 400_000
_MOST_NUMBERS = 20_000_000  # Held at one time while probabilities are worked out.


class TooLargeError(Exception):
    """The events are too entangled to be worked out in a few seconds."""


class Maybe(NamedTuple):
    """Something that is not known exactly. It lies between two events."""

    surely: Node
    possibly: Node


NEVER, UNKNOWN = Maybe(NO, NO), Maybe(NO, YES)


class _Branch(NamedTuple):
    draw: int
    then: Node
    otherwise: Node


class Diagram:
    """The latest draw is asked first, so an event is cheap to extend by new draws."""

    def __init__(self) -> None:
        self._chances: list[Floats] = []
        self._owners: list[object] = []
        self._branches = [_Branch(-1, NO, NO), _Branch(-1, YES, YES)]
        self._nodes: dict[_Branch, Node] = {}
        self._choices: dict[tuple[Node, Node, Node], Node] = {}

    def draw(self, chance: ArrayLike, owner: object = None) -> Node:
        """Make an event that is independent of all others. It has one chance for each episode, or one for all."""
        chances = np.clip(np.asarray(chance, np.float64), 0.0, 1.0)
        if not chances.any():
            return NO
        if owner is None and (chances == 1).all():
            return YES
        self._chances.append(chances)
        self._owners.append(owner)
        return self._node(_Branch(len(self._chances) - 1, YES, NO))

    def choose(self, condition: Node, then: Node, otherwise: Node) -> Node:
        """Give the event that is `then` where the condition happens, and `otherwise` where it does not."""
        if condition == YES or then == otherwise:
            return then
        if condition == NO:
            return otherwise
        if (then, otherwise) == (YES, NO):
            return condition
        nodes = (condition, then, otherwise)
        if nodes not in self._choices:
            if len(self._choices) > _MOST_STEPS:
                raise TooLargeError
            branches = [self._branches[node] for node in nodes]
            first = max(branch.draw for branch in branches)
            sides = [
                each[1:] if each.draw == first else (node, node) for node, each in zip(nodes, branches, strict=True)
            ]
            if_drawn, if_not = zip(*sides, strict=True)
            self._choices[nodes] = self._node(_Branch(first, self.choose(*if_drawn), self.choose(*if_not)))
        return self._choices[nodes]

    def all_of(self, nodes: Iterable[Node]) -> Node:
        return reduce(lambda earlier, node: self.choose(node, earlier, NO), sorted(nodes), YES)

    def any_of(self, nodes: Iterable[Node]) -> Node:
        return reduce(lambda earlier, node: self.choose(node, YES, earlier), sorted(nodes), NO)

    def one_of(self, chances: Iterable[float]) -> list[Node]:
        """Make events with these chances, of which at most one happens."""
        events, none_yet, left = [], YES, 1.0
        for chance in chances:
            drawn = self.draw(round(chance / left, 12) if left > 0 else 0.0)
            events.append(self.all_of([none_yet, drawn]))
            none_yet, left = self.unless(none_yet, drawn), left - chance
        return events

    def unless(self, node: Node, exception: Node) -> Node:
        return self.choose(exception, NO, node)

    def at_least(self, count: int, events: Collection[Maybe]) -> Maybe:
        return Maybe(
            self._at_least(count, [event.surely for event in events]),
            self._at_least(count, [event.possibly for event in events]),
        )

    def either(self, *events: Maybe) -> Maybe:
        return self.at_least(1, events)

    def both(self, *events: Maybe) -> Maybe:
        return self.at_least(len(events), events)

    def chance(self, node: Node, owners: Collection[object] | None = None) -> Floats:
        """Give an event's probability. If `owners` are named, the draws of any other owner never come up."""
        chances = [
            chance if owner is None or owners is None or owner in owners else None
            for chance, owner in zip(self._chances, self._owners, strict=True)
        ]
        needed, frontier = set(), [node]
        while frontier:
            if (each := frontier.pop()) > YES and each not in needed:
                needed.add(each)
                branch = self._branches[each]
                frontier += [branch.otherwise] if chances[branch.draw] is None else branch[1:]
        episodes = max((chance.size for chance in chances if chance is not None), default=1)
        if episodes == 1:
            return np.asarray(self._add_up(node, sorted(needed), chances, slice(None)))
        step = max(1, _MOST_NUMBERS // (len(needed) + 1))
        parts = [slice(first, min(first + step, episodes)) for first in range(0, episodes, step)]
        sums = [(self._add_up(node, sorted(needed), chances, part), part.stop - part.start) for part in parts]
        return np.concatenate([np.broadcast_to(values, size) for values, size in sums])

    def _add_up(self, node: Node, needed: list[Node], chances: list[Floats | None], part: slice) -> Floats | float:
        """A node is made after its branches, so the order of the nodes is one in which they can be worked out."""
        known: dict[Node, Floats | float] = {NO: 0.0, YES: 1.0}
        for each in needed:
            draw, then, otherwise = self._branches[each]
            if (chance := chances[draw]) is None:
                known[each] = known[otherwise]
            else:
                drawn = chance[part] if chance.size > 1 else chance.item()
                known[each] = drawn * known[then] + (1 - drawn) * known[otherwise]
        return known[node]

    def _at_least(self, count: int, nodes: list[Node]) -> Node:
        if count == 1:
            return self.any_of(nodes)
        if count == len(nodes):
            return self.all_of(nodes)
        reached = [YES] + [NO] * count  # At n, the event that at least n of the nodes so far happen.
        for node in sorted(nodes):
            for n in range(count, 0, -1):
                reached[n] = self.choose(node, reached[n - 1], reached[n])
        return reached[count]

    def _node(self, branch: _Branch) -> Node:
        if branch.then == branch.otherwise:
            return branch.then
        if branch not in self._nodes:
            self._nodes[branch] = len(self._branches)
            self._branches.append(branch)
        return self._nodes[branch]
