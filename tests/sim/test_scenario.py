import jsonschema
import pytest
from helpers import behind, everyone, outage, paths_in, replaced, scenario, shared

import logwitness
from logwitness.base.shipped import shipped
from logwitness.base.yamlfile import read_yaml
from logwitness.sim.scenario.load import load_scenario
from logwitness.sim.scenario.schema import scenario_schema

GOOD = """\
name: Zürich
episodes: 50
parameters:
  outage: [0.15, 0.001]
topologies:
  één:
    stores: [central]
    routes: {planner: central, executor: central, verifier: central}
    faults:
      - {kind: outage, stores: [central], per_episode: $outage}
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
SWEEP = "parameters:\n" + "".join(f"  p{n}: [1, 2, 3, 4, 5, 6, 7, 8, 9]\n" for n in range(9))


def refusal(cli, tmp_path, text):
    (tmp_path / "s.yaml").write_text(text)
    ran = cli("run", "s.yaml", "--out", "out")
    assert (ran.status, ran.out) == (2, "")
    assert not (tmp_path / "out").exists()
    return ran.err


@pytest.mark.parametrize(
    ("text", "place", "cause", "remedy"),
    [
        (GOOD.replace("episodes", "epsiodes"), "2", "unknown key", "Did you mean 'episodes'?"),
        (GOOD.replace("executor: central", "executor: centrl"), "8", "unknown store or hop 'centrl'", "'central'?"),
        (GOOD.replace("0.15", "1.5"), "4", "'1.5' is not a probability", "write 1.5%"),
        (GOOD.replace("    routes", "\troutes"), "8", "a tab", "spaces"),
        (GOOD + "episodes: 3\n", "11", "duplicate key 'episodes', first given at s.yaml:2", "Remove"),
        (GOOD.replace("$outage", "$outgae"), "10", "undefined parameter '$outgae'", "'$outage'?"),
        ("# nothing\n", "1", "empty", "logwitness init"),
        (BOMB, "5", "limit of 20,000 values", "fewer aliases"),
        ("a: &a [*a]", "1", "nested deeper", "alias"),
        ("a: " + "[" * 5000, "1", "nested deeper", "Flatten"),
        (GOOD.replace("parameters:\n", SWEEP), "3", "past the limit of 1,000", "fewer"),
        (GOOD.replace(", verifier: central", ""), "8", "no route for verifier", "Add `verifier:`"),
        (GOOD.replace("[central]\n", "[central\n"), "8", "not valid YAML", "brackets"),
        (GOOD.replace("per_episode: $outage", "mtbf: 9m"), "10", "'mttr' is missing", "mttr: 1m"),
        (GOOD.replace("per_episode: $outage", "at: 9m, lasts: 1m, joint: true"), "10", "together", "Remove `joint`"),
        (GOOD.replace("per_episode: $outage", "mtbf: 1ms, mttr: 1ms").replace("50", "5000"), "9", "limit", "Lengthen"),
        (GOOD.replace("50", "1e12"), "2", "out of range", "50,000,000"),
        (GOOD.replace("Zürich", '"\\e[2J"'), "1", r"'\x1b[2J' cannot be a name", "printable"),
        (GOOD + "    hops:\n      a: {to: b}\n      b: {to: a}\n", "12", "cycle: a -> b -> a", "store"),
        (GOOD + "    hops:\n      a: {to: {quorum: 2, of: [central]}}\n", "12", "quorum of 2 in a group of 1", "add"),
        (GOOD + "    hops:\n      a: {to: []}\n", "12", "a route to nowhere", "Write a name"),
        (GOOD + "    hops:\n      a: {preset: vectr, to: central}\n", "12", "unknown preset", "'vector'?"),
        (GOOD + "seeds: [11, 2]\naudit:\n  threshold: tuned\n", "12", "seed 11 is both tuned on", "tune_seeds"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_bad_scenario_is_refused_with_place_cause_and_remedy(cli, tmp_path, text, place, cause, remedy):
    first, second = refusal(cli, tmp_path, text).splitlines()
    assert first.startswith(f"s.yaml:{place}: ")
    assert cause in first
    assert remedy in second


def test_all_errors_come_together_in_the_order_of_the_file(cli, tmp_path):
    text = GOOD.replace("episodes", "epsiodes").replace("executor: central", "executor: centrl")
    text = text.replace("$outage", "$nope") + "record_loss: 1.5\nname: again\n"
    lines = refusal(cli, tmp_path, text).splitlines()[::2]
    assert [line.split(":")[1] for line in lines] == ["2", "8", "10", "11", "12"]


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.encode("cp1252"),
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.replace("\n", " \t\n\n").encode(),
        GOOD.replace("  ", "\u00a0\u00a0").encode(),
        GOOD.replace("ü", "u\u0308").encode(),
        GOOD.replace("0.15", "15%").replace("0.001", "1e-3").replace("[central]", "central").encode(),
        f"---\n{GOOD}agents:\n...\n".encode(),
    ],
    ids=["BOM", "UTF-16", "Windows", "CRLF", "blanks", "no-break spaces", "decomposed", "spellings", "markers"],
)
def test_however_it_was_saved_it_is_the_same_scenario(tmp_path, saved):
    (tmp_path / "clean.yaml").write_text(GOOD, encoding="utf-8")
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert load_scenario(tmp_path / "saved.yaml").variants == load_scenario(tmp_path / "clean.yaml").variants


@pytest.mark.parametrize("odd", [None, True, 0, -1, 1e300, "", "x", [], [[]], [{}], {}, {"x": None}, [1, 1]], ids=repr)
def test_any_value_anywhere_runs_or_is_refused(odd):
    hop = {"preset": "vector", "per": "role", "queue": {"records": 5}, "retry": {"first": "1s"}, "latency": "1s"}
    topology = behind(
        hop | {"to": {"quorum": 1, "of": ["db"]}}, outage(domains=["z"], mtbf="9s", mttr="1s"), domains={"z": ["db"]}
    )
    agents = {
        "roles": list(everyone(0)),
        "replicas": 2,
        "work": "1s",
        "accuracy": everyone(0.9),
        "chatter": {"planner": 1},
    }
    audit = {"rules": ["triage"], "costs": {"miss": 1}, "assume": {"skip_rate": "$p"}}
    whole = scenario(
        topology, episodes=3, interarrival="1s", drain="1m", agents=agents, audit=audit, parameters={"p": [0.1]}
    )
    refused = 0
    for path in list(paths_in(whole))[1:]:
        try:
            assert logwitness.run(replaced(whole, path, odd), {"episodes": 3}).results
        except logwitness.InputError:
            refused += 1
    assert refused > 10


@pytest.mark.slow
def test_overrides_reach_parameters_keys_and_paths(cli):
    sets = ["outage=1%,0.2", "receipts=false", "seeds=7", "agents.fields=1", "topologies.separate.faults.0.joint=true"]
    document = cli("run", "starter", "--json", "--episodes", 300, *(f"--set={each}" for each in sets)).json
    assert document["seeds"] == [7]
    assert [outcome["parameters"]["outage"] for outcome in document["outcomes"]] == [0.01, 0.01, 0.2, 0.2]
    assert document["outcomes"][0]["written"] == 900
    assert document["results"][-1]["blackout"] == document["results"][-1]["unjudgeable"]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("outgae=1", "Did you mean 'outage'?"), ("outage=2", "--set outage: "), ("outage", "not name=value")],
)
def test_a_bad_override_is_blamed_on_the_flag(cli, assignment, message):
    ran = cli("run", "starter", "--set", assignment)
    assert ran.status == 2
    assert message in ran.err


def test_the_schema_takes_every_shipped_scenario_and_catches_a_typo():
    validator = jsonschema.Draft202012Validator(scenario_schema())
    for path in shipped("scenario").values():
        validator.validate(read_yaml(path).data)
    assert not validator.is_valid(scenario(shared(outage(per_epsiode=0.1))))
