"""The shipped scenarios store and lose the very records that they did in release 0.1.0.

A digest changes if a random stream is renamed or drawn in another order. Update one only for a change that is meant
to alter that scenario.
"""

import hashlib

import pytest
from helpers import files_of

import logwitness

DIGESTS = {
    "benchmark": "2c106eb888b26e2b",
    "hidden-sharing": "8b5b492db0ac383a",
    "isolation-limits": "ffb1db3a3278c29f",
    "isolation": "9cbe2a0b88da0ea8",
    "lossy": "7e4f7504f6f70471",
    "noisy-neighbour": "f7f1526f6dc0e3d4",
    "otel-outage": "a0fe844e8141f863",
    "production": "fe6421fd1246d62c",
    "quorum": "ffea76891d129810",
    "starter": "15a61aa8ac497b0f",
    "trajectories": "46cef263021da5e9",
    "withholding": "edc380099c79a6c2",
    "wrong-beliefs": "c0429e9d20a73c83",
}
AS_RELEASED = {"isolation": {"interarrival": "10s"}}


def digest_of(scenario, folder):
    logwitness.run(scenario, {"episodes": 400, "seeds": [1], **AS_RELEASED.get(scenario, {})}, out=folder)
    digest = hashlib.sha256()
    for name, content in files_of(folder / "cells").items():
        if name.endswith(".jsonl"):
            digest.update(content)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("scenario", DIGESTS)
def test_the_stores_and_the_truth_are_as_released(tmp_path, scenario):
    assert digest_of(scenario, tmp_path) == DIGESTS[scenario]
