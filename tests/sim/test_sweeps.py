import pytest
from helpers import behind, outage, scenario, shared

import logwitness

WRITTEN = scenario(behind({"retry": {"attempts": "unlimited", "growth": 1}}, outage(at="20s", lasts="50s")))


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("topologies.t.hops.hop.queue.records", [90, 180]),
        ("hop.retry.attempts", [2, "unlimited"]),
        ("hop.queue", [{"records": 9}, {"bytes": "1MB"}]),
        ("interarrival.exponential", ["1s", "2s"]),
        ("fields", [1, 2]),
        ("episodes", [100, 150]),
        ("receipts", [False, True]),
    ],
)
def test_a_list_for_any_key_is_swept_and_gives_what_each_value_alone_does(key, values):
    swept = logwitness.run(WRITTEN, {key: values})
    assert [outcome.parameters for outcome in swept.outcomes] == [{key: value} for value in values]
    for value in values:
        assert swept.row(**{key: value}).metrics == logwitness.run(WRITTEN, {key: value}).row().metrics
    assert not [warning for warning in swept.warnings if "no effect" in warning]


def test_a_key_that_takes_a_list_gets_it():
    written = scenario(shared(outage(stores="db", per_episode=0.5)) | {"stores": ["db", "other"]})
    results = logwitness.run(written, {"seeds": [1, 2], "topologies.t.routes": ["db", "other"], "fields": [1, 2]})
    assert (len(results.outcomes), results.seeds, results.row(fields=1).lost.value) == (2, [1, 2], 0)
    with pytest.raises(logwitness.InputError, match="given twice"):
        logwitness.run(written, {"seeds": [1, 1]})


@pytest.mark.slow
def test_a_bad_value_in_a_sweep_is_named_and_a_stored_sweep_opens(cli):
    ran = cli("check", "starter", "--set", "fields=1,many")
    assert ran.err.startswith("--set fields: agents.fields: 'many' is not a whole number")
    cli("run", "starter", "--episodes", 20, "--set", "topologies.separate.faults.0.joint=0,50%", "--out", "run")
    assert cli("export", "run").status == 0


FOLLOWING = {
    "parameters": {"size": [1, "50%"], "fields": {"$size": {1.0: 2, 0.5: 4}}},
    "agents": {"fields": "$fields"},
    "topologies": {"t": {"stores": "db", "routes": "db"}},
    "episodes": 10,
    "seeds": [1],
}


def test_a_parameter_that_follows_another_is_not_swept_itself():
    results = logwitness.run(FOLLOWING)
    assert [(each.parameters, each.written) for each in results.outcomes] == [({"size": 1}, 60), ({"size": 0.5}, 120)]
    assert not any("no effect" in warning for warning in results.warnings)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"size": 3}, r"parameters.fields.\$size: has no value for size=3"),
        ({"fields": {"$sise": {1: 2}}}, r"'\$sise' is no parameter with"),
        ({"fields": {"$fields": {1: 2}}}, r"'\$fields' is no parameter with"),
        ({"fields": {"$size": 2}}, "has no value for size=1"),
    ],
)
def test_a_parameter_that_cannot_follow_is_refused(overrides, cause):
    with pytest.raises(logwitness.InputError, match=cause):
        logwitness.check(FOLLOWING, overrides)
