import pytest

from logwitness.base.errors import suggest
from logwitness.base.shipped import shipped
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.hop import presets


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("epsiodes", "episodes"),
        ("unjudgable", "unjudgeable"),
        ("intrarival", "interarrival"),
        ("uri", "url"),
        ("tuage", None),
        ("utage", "outage"),
        ("uotage", "outage"),
        ("SkipRate", "skip_rate"),
        ("run17", "run-17"),
        ("topology", "topologies"),
        ("retries", "retry"),
        ("batch", "batches"),
        ("recall", "triage.recall"),
        ("agents.episodes", "episodes"),
        ("run-18", None),
        ("zone-c", None),
        ("set_user", None),
        ("min_batch", None),
        ("", None),
    ],
)
def test_it_suggests_only_another_spelling_of_the_same_name(given, meant):
    known = "episodes unjudgeable interarrival url outage skip_rate run-17 topologies retry batches triage.recall"
    choices = [*known.split(), "zone-a", "get_user", "max_batch"]
    assert suggest(given, choices) == (f"Did you mean '{meant}'?" if meant else f"Choose from: {', '.join(choices)}.")


@pytest.mark.parametrize(
    ("given", "choices"),
    [
        ("latency", list(Setup.model_fields)),
        ("kafka", list(presets())),
        ("mongo", ["jsonl", "sqlite", "memory", "postgres", "redis", "s3"]),
        ("timeout", list(FAULT_KINDS)),
        ("reviewer", ["planner", "executor", "verifier"]),
        ("nosuch", list(shipped("scenario"))),
    ],
)
def test_another_word_gets_every_choice(given, choices):
    assert suggest(given, choices) == f"Choose from: {', '.join(choices)}."


def test_names_that_are_equally_close_are_all_given():
    assert suggest("mttf", ["mtbf", "at", "mttr"]) == "Did you mean 'mtbf' or 'mttr'?"
    assert suggest("Store", ["stone", "stores"]) == "Did you mean 'stores'?"
