"""Puts a case through the simulator: the same records at the same times, the preset, and the same outage."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from logwitness.base.record import Record
from logwitness.sim.scenario.load import load_scenario
from logwitness.stores.backends.memory import MemoryBackend
from logwitness.stores.ledger import Ledger
from logwitness.stores.runtime.pipeline import Period, Pipeline
from shippers.cases import Case, Changes, Outage

Sections = dict[str, dict[str, Any]]
"""Settings of a hop, under `queue`, `batch` and `retry`."""

SEEDS = 20
END_S = 3600


def _as_sections(changes: Changes) -> Sections:
    sections: Sections = {
        "queue": {
            "records": changes.queue,
            "max_age": changes.max_age_s and f"{changes.max_age_s}s",
            "when_full": "drop_newest" if changes.drop_when_full else None,
        },
        "batch": {
            "records": changes.batch,
            "delay": changes.delay_s and f"{changes.delay_s}s",
            "starts_with_run": True,
        },
        "retry": {
            "deadline": changes.deadline_s and f"{changes.deadline_s}s",
            "attempts": "unlimited" if changes.retry_for_ever else None,
            "jitter": 0 if changes.pin_jitter else None,
        },
    }
    return {name: {key: value for key, value in each.items() if value is not None} for name, each in sections.items()}


def _as_fault(outage: Outage) -> dict[str, Any]:
    lasts_s = outage.end_s - outage.start_s
    fault = {"kind": "outage", "stores": ["server"], "at": f"{outage.start_s}s", "lasts": f"{lasts_s}s"}
    if outage.status == 500:
        fault["answer"] = "reject"
    if outage.retry_after_s:
        fault["retry_after"] = f"{outage.retry_after_s}s"
    return fault


def simulated_losses(case: Case, altered: Sections | None = None) -> Iterator[set[int]]:
    """Yield the ids that are lost with each seed, or just once if nothing is random. `altered` makes a wrong model."""
    sections = {name: each | (altered or {}).get(name, {}) for name, each in _as_sections(case.changes).items()}
    topology = {
        "stores": ["server"],
        "hops": {"client": {"preset": case.preset, "to": "server", **sections}},
        "routes": dict.fromkeys(("planner", "executor", "verifier"), "client"),
        "faults": [_as_fault(case.outage)],
    }
    layout = load_scenario({"topologies": {"real": topology}}).variants[0].setup.layout("real")
    records = [Record(number, number, "planner", "span", time=time_s) for number, time_s in enumerate(case.times)]
    for seed in range(SEEDS if layout.topology.hops["client"].retry.jitter else 1):
        backend = MemoryBackend(Path())
        pipeline = Pipeline(layout, {"server": backend}, Ledger(len(records)), seed, Period(case.seconds, END_S, END_S))
        for record in records:
            pipeline.clock.advance(record.time)  # A pipeline that can block leaves the clock to its writers.
            pipeline.write([record])
        pipeline.close()
        stored = {json.loads(line)["id"] for line in b"".join(backend.scan()).splitlines()}
        yield set(range(len(records))) - stored
