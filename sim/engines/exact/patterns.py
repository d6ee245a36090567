"""Every pattern of evidence that an episode can leave, and every set of roles that can have skipped in it."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from logwitness.agents.settings import Agents
from logwitness.agents.workflow import Workflow
from logwitness.auditor.fields.evidence import Evidence, Receipts
from logwitness.base.roles import skip_rates

DONE, NOT_DONE, LOST = 1, -1, 0


class Fields(NamedTuple):
    """How many of a duty's surviving fields say each thing."""

    done: int
    not_done: int


class Truth(NamedTuple):
    skipped: tuple[bool, ...]
    chance: float


def field_patterns(fields: int, *, all_or_none: bool = False) -> list[Fields]:
    every = (Fields(done, not_done) for done in range(fields + 1) for not_done in range(fields + 1 - done))
    return [each for each in every if not all_or_none or sum(each) in (0, fields)]


def count_patterns(workflow: Workflow) -> int:
    agents = workflow.agents
    receipts = len(workflow.graph.receipts) if agents.receipts else 0
    return int(len(field_patterns(agents.fields)) ** len(agents.roles) * 3**receipts)


def every_evidence(workflow: Workflow, patterns: list[Fields]) -> Evidence:
    """Give a row for each combination. Each duty's fields come before its receipts, and the last changes fastest."""
    agents, graph = workflow.agents, workflow.graph
    words = np.array([NOT_DONE, LOST, DONE] if agents.receipts else [LOST], np.int8)
    counts = np.array(patterns, np.int8)
    rows = len(patterns) ** len(agents.roles) * len(words) ** len(graph.receipts)
    done, not_done, said = [], [], []
    combinations = 1

    def column(values: np.ndarray, earlier: int) -> np.ndarray:
        return np.tile(np.repeat(values, rows // (earlier * len(values))), earlier)

    for duty in range(len(agents.roles)):
        done.append(column(counts[:, 0], combinations))
        not_done.append(column(counts[:, 1], combinations))
        combinations *= len(patterns)
        for _ in graph.witnesses(duty):
            said.append(column(words, combinations))
            combinations *= len(words)
    # Whole columns lie together in memory, which makes sums along the short rows several times as fast.
    receipts = Receipts(graph, np.transpose(said))
    return Evidence.of(agents.roles, agents.fields, np.transpose(done), np.transpose(not_done), receipts)


def count_truths(agents: Agents) -> int:
    return int(2 ** len(agents.roles) if agents.skips == "independent" else len(agents.roles) + 1)


def truths(agents: Agents) -> Iterator[Truth]:
    rates, roles = skip_rates(agents.skip_rate, agents.roles), range(len(agents.roles))
    if agents.skips == "independent":
        for skipped in product((False, True), repeat=len(rates)):
            yield Truth(skipped, math.prod(rates[role] if skipped[role] else 1 - rates[role] for role in roles))
    else:
        for skipper, chance in [(None, max(0.0, 1 - sum(rates))), *enumerate(rates)]:
            yield Truth(tuple(role == skipper for role in roles), chance)
