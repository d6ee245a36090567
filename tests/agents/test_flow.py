"""Roles in a graph, and several skippers in an episode."""

import csv
from collections import Counter

import pytest
from helpers import DIAMOND, ROLES, behind, files_of, first_episode, outage, read_lines, run_cell, scenario, shared

import logwitness

UNSORTED = DIAMOND | {"roles": ["planner", "verifier", "search", "code"], "fields": 1}


def test_roles_fan_out_work_side_by_side_and_join(tmp_path):
    cell = run_cell(tmp_path, shared(routes="db"), agents=UNSORTED | {"work": {"search": "10s", "code": "3s"}})
    assert first_episode(cell) == [
        (2, "planner", "field", "planner"),
        (5, "code", "field", "code"),
        (5, "code", "receipt", "planner"),
        (12, "search", "field", "search"),
        (12, "search", "receipt", "planner"),
        (14, "verifier", "field", "verifier"),
        (14, "verifier", "receipt", "search"),
        (14, "verifier", "receipt", "code"),
        (14, "planner", "receipt", "verifier"),
    ]
    assert len({record["id"] for record in read_lines(cell / "stores/db.jsonl")}) == 200 * 9
    told = logwitness.explain(cell, 0)
    assert [(each.step, each.role) for each in told.timeline] == [(f"{t:g}s", by) for t, by, *_ in first_episode(cell)]


def test_the_first_role_writes_its_receipts_when_all_the_last_are_back(tmp_path):
    agents = {"flow": {"planner": ["executor", "verifier"], "verifier": None}, "work": {"executor": "9s"}}
    cell = run_cell(tmp_path, agents=agents | {"receipts": True, "seals": True})
    last = [each for each in first_episode(cell) if each[1:3] == ("planner", "receipt")]
    assert last == [(11, "planner", "receipt", "executor"), (11, "planner", "receipt", "verifier")]
    assert ("Seal", "It proves the log complete.") in logwitness.explain(cell, 0).review


def test_a_chain_that_is_written_out_is_the_default(tmp_path):
    agents = {"receipts": True, "work": {"exponential": "2s"}}
    spelt_out = {"flow": {"executor": "verifier", "planner": "executor"}, "skips": "one", "cover_up": {"lies": 0}}
    cells = [run_cell(tmp_path / "a", agents=agents), run_cell(tmp_path / "b", agents=agents | spelt_out)]
    default, written = ({k: v for k, v in files_of(cell).items() if "score" not in k} for cell in cells)
    assert default == written


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        (["a: b", "b: c", "c: b"], 6, "agents.flow.c: the roles form a cycle: b -> c -> b"),
        (["a: b", "b: c", "c: a"], 6, "cycle: a -> b -> c -> a"),
        (["a: [b, c]", "b: b"], 5, "cycle: b -> b"),
        (["a: b", "c: b"], 5, "agents.flow.c: 'c' is unreachable"),
        (["a: b"], 3, "agents.flow: 'c' is unreachable"),
        (["b: [a, c]"], 4, "'b' is unreachable"),
        (["a: b", "b: d"], 5, "unknown role 'd'"),
        (["a: [b, c, b]"], 4, "given twice"),
    ],
)
def test_a_flow_that_cannot_work_is_refused_with_its_line(tmp_path, lines, line, cause):
    flow = "".join(f"    {each}\n" for each in lines)
    path = tmp_path / "s.yaml"
    path.write_text(f"agents:\n  roles: [a, b, c]\n  flow:\n{flow}topologies: {{t: {{stores: db, routes: db}}}}\n")
    with pytest.raises(logwitness.InputError) as refusal:
        logwitness.check(path)
    [problem] = refusal.value.problems
    assert problem.place.endswith(f"s.yaml:{line}")
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"agents": UNSORTED | {"trajectory": True}}, "agents.flow: agents that work in steps must form a chain"),
        ({"agents": {"covers_for": {"verifier": "planner"}}}, "'verifier' writes no receipt on 'planner'"),
        ({"audit": {"assume": {"covers_for": {"planner": "planner"}}}}, "assume.covers_for.planner: 'planner' writes"),
        ({"agents": {"skip_rate": dict.fromkeys(ROLES, 0.5)}}, "agents.skip_rate: .* more than 1"),
        ({"audit": {"assume": {"skip_rate": dict.fromkeys(ROLES, 0.5)}}}, "assume.skip_rate: .* more than 1"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(keys, cause):
    with pytest.raises(logwitness.InputError, match=cause):
        logwitness.check(scenario(shared(routes="db"), **keys))


def test_independent_skips_come_at_their_own_rates(tmp_path):
    rates = dict(zip(ROLES, (0.6, 0.5, 0.1), strict=True))
    agents = {"skips": "independent", "skip_rate": rates, "fields": 1, "accuracy": 1}
    cell = run_cell(tmp_path, episodes=4000, agents=agents)
    truth = read_lines(cell / "truth/episodes.jsonl")
    sets = Counter(tuple(row["skippers"]) for row in truth)
    assert sets["planner", "executor"] / 4000 == pytest.approx(0.6 * 0.5 * 0.9, abs=0.025)
    assert sets[()] / 4000 == pytest.approx(0.4 * 0.5 * 0.9, abs=0.025)
    for row, real in zip(logwitness.audit_cell(cell).rows(), truth, strict=True):
        assert real["skipped"] == next(iter(real["skippers"]), None)
        assert all(call.get("blame", []) == real["skippers"] for call in row["verdicts"].values())


def test_each_of_several_skippers_leaves_out_a_checkpoint(tmp_path):
    cell = run_cell(tmp_path, agents={"skips": "independent", "skip_rate": 0.9, "trajectory": True})
    stories, truth = (read_lines(cell / "truth" / name) for name in ("trajectories.jsonl", "episodes.jsonl"))
    assert [story["coverage"] for story in stories] == [5 - len(row["skippers"]) for row in truth]
    assert {story["coverage"] for story in stories} >= {3, 4, 5}


def test_roles_that_wait_side_by_side_hold_the_episode_up_once():
    hop = {"per": "role", "queue": {"records": 1, "when_full": "block"}, "retry": {"cap": "1s"}}
    topology = behind(hop, outage(at="0s", lasts="100s"))
    agents = {"flow": {"planner": ["executor", "verifier"]}, "chatter": {"executor": 1, "verifier": 1}, "fields": 1}
    topology["hops"]["hop"]["queue"]["counts_in_flight"] = True
    outcome = logwitness.run(scenario(topology, agents=agents, episodes=1)).outcome()
    assert outcome.agents_waited_s == pytest.approx(96, abs=1.1)


def test_an_export_has_every_receipt_and_every_skipper(tmp_path):
    agents = UNSORTED | {"skips": "independent", "skip_rate": 1, "accuracy": 1, "cover_up": {"lies": 0.5}}
    run_cell(tmp_path, shared(routes="db"), agents=agents)
    with (logwitness.export(tmp_path).folder / "episodes.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert any("|" in row["truth.skippers"] for row in rows)
    for row in rows:
        assert (row["duties.planner.receipts.code"] == "not_done") == ("planner" in row["truth.skippers"])
        hidden = "code" in row["truth.lied"] or "code" not in row["truth.skippers"]
        assert row["duties.code.fields_done"] == str(int(hidden))


@pytest.mark.slow
def test_the_report_tells_the_flow_and_who_could_tamper(tmp_path):
    run_cell(tmp_path, shared(routes="db"), agents=UNSORTED)
    page = logwitness.report(tmp_path).read_text(encoding="utf-8")
    assert "Work goes from planner to search and code; from search to verifier; from code to verifier." in page
    assert "described.</li><li>No receipt reaches an independent store for: every duty.</li>" in page
    assert "<li>No faults are described.</li>" in page
