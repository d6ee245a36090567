"""The presets against recordings of the real clients, made by benchmarks/real_shippers.py."""

from importlib.metadata import version
from pathlib import Path

import pytest
from shippers import recordings
from shippers.cases import CASES, Case, Outage
from shippers.compare import compare
from shippers.simulate import simulated_losses

from logwitness.stores.hop import presets

RECORDED = recordings.load()
MANUAL = Path(__file__).parents[2] / "docs/presets.md"

WRONG_MODELS = [
    ("otel-python-spans/full-queue", {"queue": {"when_full": "drop_newest"}}),
    ("otel-python-spans/gives-up", {"retry": {"attempts": "unlimited", "deadline": "never"}}),
    ("otel-python-spans/429-short", {"retry": {"when_throttled": "ignore"}}),
    ("otel-python-spans/429-brief-wait", {"retry": {"when_throttled": "give_up"}}),
    ("langfuse/short", {"retry": {"deadline": "10s"}}),
    ("langfuse/full-queue", {"queue": {"when_full": "drop_newest"}}),
    ("openai-agents/long-pinned", {"batch": {"wake_at": None}}),
    ("openai-agents/429", {"retry": {"when_throttled": "ignore"}}),
    ("openai-agents/full-queue", {"queue": {"when_full": "drop_oldest"}}),
    ("otel-js-spans/long-pinned", {"retry": {"attempts": 3}}),
    ("otel-js-spans/full-queue", {"queue": {"when_full": "drop_oldest"}}),
    ("librdkafka/120s-timeout", {"queue": {"max_age": "never"}, "retry": {"deadline": "120s", "jitter": 0}}),
    ("librdkafka/full-queue", {"queue": {"when_full": "drop_oldest"}, "retry": {"jitter": 0}}),
    ("rsyslog/short", {"retry": {"suspend": "0s"}}),
    ("rsyslog/long-with-retries", {"retry": {"attempts": 2}}),
    ("rsyslog/full-queue", {"queue": {"when_full": "drop_oldest"}}),
    ("rsyslog/full-queue", {"retry": {"first": "1s"}}),
]


def some_seed_matches(name, altered=None):
    return any(seed.matches for seed in compare(CASES[name], RECORDED[name].lost, altered))


@pytest.mark.parametrize("name", CASES)
def test_the_simulator_loses_what_the_real_client_lost(name):
    assert some_seed_matches(name), list(compare(CASES[name], RECORDED[name].lost))


@pytest.mark.parametrize(("name", "altered"), WRONG_MODELS, ids=[f"{name} {each}" for name, each in WRONG_MODELS])
def test_a_wrong_model_does_not(name, altered):
    assert not some_seed_matches(name, altered)


def test_a_500_is_not_a_503():
    case = CASES["otel-python-spans/500-short"]
    retried = case._replace(outage=case.outage._replace(status=503))
    assert not any(seed.matches for seed in compare(retried, RECORDED[case.name].lost))


def test_the_java_producer_loses_what_is_older_than_its_delivery_timeout():
    case = Case("kafka-producer", "read", rate=2, seconds=400, outage=Outage(50, 350))
    lost = next(simulated_losses(case))
    assert len(lost) / len(case.times) == pytest.approx((300 - 120) / 400, abs=0.01)


def test_no_case_has_changed_since_it_was_recorded():
    assert {name: each.run for name, each in RECORDED.items()} == {
        name: recordings.describe(case) for name, case in CASES.items()
    }


def test_a_preset_is_called_measured_only_if_its_version_was_recorded():
    measured = {name for name, preset in presets().items() if preset["basis"] == "measured"}
    assert measured == {case.preset for case in CASES.values()}
    for name, case in CASES.items():
        assert RECORDED[name].versions
        for package, number in RECORDED[name].versions.items():
            # Langfuse does not pin the OpenTelemetry SDK under it.
            if case.preset != "langfuse" or package == "langfuse":
                assert number in presets()[case.preset]["version"], (name, package)


def test_the_python_sdk_was_recorded_at_the_pinned_version():
    recorded = RECORDED["otel-python-spans/long-pinned"].versions
    assert recorded == {package: version(package) for package in recorded}


def test_the_manual_says_of_each_preset_whether_it_was_measured():
    rows = [line.split(" | ") for line in MANUAL.read_text().splitlines() if line.startswith("| `")]
    said = {row[0].strip("|` "): row[2] for row in rows if row[2:3] in (["measured"], ["read"])}
    assert said == {name: preset["basis"] for name, preset in presets().items()}
