"""The simulator against a recording of the real OpenTelemetry SDK, made by benchmarks/real_sdk.py."""

import json
from importlib.metadata import version

import pytest
from real_sdk import CASES, RECORDING, agreement


def agrees(case, **changes):
    real, simulated, overlap = agreement(case, **changes)
    return abs(real - simulated) <= 0.02 and overlap >= 0.9


@pytest.mark.parametrize("case", CASES)
def test_the_same_spans_are_lost(case):
    assert agrees(case), agreement(case)


def test_wrong_models_fail():
    assert not agrees("overflow", queue={"when_full": "drop_newest"})
    assert not agrees("give-up", retry={"attempts": "unlimited", "deadline": "never"})


def test_the_recording_is_of_the_pinned_sdk():
    recorded = json.loads(RECORDING.read_text())["versions"]
    assert recorded == {name: version(name) for name in recorded}
