"""The shipped scenarios store and lose the very records that they did in release 0.1.0.

A digest changes if a random stream is renamed or drawn in another order. Update one only for a change that is meant
to alter that scenario.
"""

import hashlib
import json

import pytest
from helpers import files_of

import logwitness
from logwitness.sim.scenario.load import load_scenario

DIGESTS = {
    "benchmark": "16dbd34054180372",
    "hidden-sharing": "b7232a538b1bf1fe",
    "isolation-limits": "c248ee9787d56fc1",
    "isolation": "ed8a2c6ca8576734",
    "lossy": "ca98658f169feb06",
    "noisy-neighbour": "351e141809cadb94",
    "otel-outage": "cda3b75b0861fc17",  # Not as released: the Collector's and Vector's presets were wrong.
    "production": "8778800cd0cf7f58",
    "quorum": "b66f17bb2e52c89b",
    "starter": "8e63c5ebdd8b1be7",
    "trajectories": "55866a8b8b4f9b6a",
    "withholding": "6950dd189a8522c4",
    "wrong-beliefs": "d0949fcdd7996927",
}


def with_timers_in_step(scenario):
    topologies = load_scenario(scenario).variants[0].setup.topologies
    hops = [f"topologies.{name}.hops.{hop}" for name, topology in topologies.items() for hop in topology.hops]
    return {f"{hop}.batch.starts_with_run": True for hop in hops}


AS_RELEASED = {
    "isolation": {"interarrival": "10s"},
    "noisy-neighbour": with_timers_in_step("noisy-neighbour"),
    "otel-outage": with_timers_in_step("otel-outage"),
    "trajectories": {"agents.trajectory.outlines": False},
}


def digest_of(scenario, folder):
    logwitness.run(scenario, {"episodes": 400, "seeds": [1], **AS_RELEASED.get(scenario, {})}, out=folder)
    digest = hashlib.sha256()
    for name, content in files_of(folder / "cells").items():
        if name.endswith("ledger.jsonl"):
            rows = map(json.loads, content.splitlines())
            digest.update(repr(sorted((row["id"], row["place"], row["cause"]) for row in rows)).encode())
        elif name.endswith(".jsonl"):
            digest.update(content)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("scenario", DIGESTS)
def test_the_stores_and_the_truth_are_as_released(tmp_path, scenario):
    assert digest_of(scenario, tmp_path) == DIGESTS[scenario]
