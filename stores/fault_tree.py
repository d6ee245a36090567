"""Fault trees, in which a route says which failures of its members make it fail.

A tree only describes. `sim/wiring` evaluates it for a given state, and finds its minimal cut sets.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from logwitness.stores.component import Component


@dataclass(frozen=True)
class Refusing:
    """The component turns writes away, and tells the sender."""

    component: Component


@dataclass(frozen=True)
class Losing:
    """The component acknowledges writes, and loses them."""

    component: Component


@dataclass(frozen=True, eq=False)
class Gate:
    """It happens when at least `count` of its inputs happen."""

    count: int
    inputs: tuple["Event", ...]


@dataclass(frozen=True, eq=False)
class Unless:
    """It happens when `event` does and `exception` does not."""

    event: "Event"
    exception: "Event"


Event = Refusing | Losing | Gate | Unless


def at_least(count: int, events: Iterable[Event]) -> Event:
    return Gate(count, tuple(events))


def any_of(events: Iterable[Event]) -> Event:
    return at_least(1, events)


def all_of(events: Iterable[Event]) -> Event:
    inputs = tuple(events)
    return Gate(len(inputs), inputs)


NEVER = any_of([])


class Failures(NamedTuple):
    """The ways in which writing to a store, a hop or a route can go wrong."""

    lost: Event
    """No copy reaches a store."""
    refused: Event
    """The write is not acknowledged, although a copy may have been stored."""
    silent: Event
    """The write is acknowledged, and yet no copy reaches a store."""
    blocked: Event = NEVER
    """The sender is kept waiting for its answer."""
