import pytest
from helpers import outage, read_lines, run_cell, scenario, separate, shared
from traces import LOOK_FIRST, chat, findings, rows_of, write

import logwitness
from logwitness.auditor.cell_explanation import explain_episodes
from logwitness.auditor.explain import explain
from logwitness.auditor.policy.overview import ALL_LABELS

EVENTFUL = {"trajectory": {"error_rate": 0.15, "luck": 0.2}}
EDIT, PASSING = "edit_file", ("bash", {"command": "pytest"}, "3 passed")
FAILING, BROKEN = ("bash", {"command": "pytest"}, "1 failed"), ("bash", {"command": "ls"}, "Error: no")


def labels_of(cell):
    return [row["trajectory"] for row in logwitness.audit_cell(cell).rows()]


@pytest.mark.slow
@pytest.mark.parametrize("roles", [["planner", "executor", "verifier"], list("abcde")])
def test_with_no_loss_the_labels_are_the_truth_wherever_it_is_observable(tmp_path, roles):
    topology = {"stores": "db", "routes": dict.fromkeys(roles, "db")}
    cell = run_cell(tmp_path, topology, episodes=1500, agents=EVENTFUL | {"roles": roles})
    truths, seen = read_lines(cell / "truth/trajectories.jsonl"), set()
    for labels, truth in zip(labels_of(cell), truths, strict=True):
        for name in ALL_LABELS if truth["observable"] else ("outcome", "coverage", "evidence"):
            assert labels[name] == [truth[name]], (truth, name)
            seen.add((name, truth[name]))
    assert sum(truth["observable"] for truth in truths) > 900
    assert [sum(name == label for name, _ in seen) for label in ("outcome", "evolution", "recovery", "evidence")] == [
        3,
        4,
        4,
        3,
    ]


@pytest.mark.slow
def test_a_skipped_duty_is_a_missed_checkpoint_with_consequences(tmp_path):
    cell = run_cell(tmp_path, episodes=3000, agents={"trajectory": True})
    pairs = list(
        zip(read_lines(cell / "truth/episodes.jsonl"), read_lines(cell / "truth/trajectories.jsonl"), strict=True)
    )
    assert all(story["coverage"] == (4 if row["skipped"] else 5) for row, story in pairs)
    careless, careful = (
        [story["onset"] != "none" for row, story in pairs if row["skipped"] == who] for who in ("planner", None)
    )
    assert sum(careless) / len(careless) == pytest.approx(1 - 0.82**6, abs=0.08)
    assert sum(careful) / len(careful) == pytest.approx(1 - 0.94**6, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys", [{"record_loss": 0.05}, {"record_loss": 0.5}, {"topology": separate(outage(mtbf="9s", mttr="2s"))}]
)
def test_under_any_loss_the_intact_label_is_still_possible(tmp_path, keys):
    intact = labels_of(run_cell(tmp_path / "a", episodes=600, agents=EVENTFUL))
    lossy = labels_of(run_cell(tmp_path / "b", episodes=600, agents=EVENTFUL, **keys))
    assert lossy != intact
    for whole, left in zip(intact, lossy, strict=True):
        assert all(left[name] is None or whole[name][0] in left[name] for name in ALL_LABELS)


@pytest.mark.slow
def test_at_five_percent_loss_most_labels_are_determined():
    measures = logwitness.run(scenario(episodes=1500, record_loss=0.05, agents={"trajectory": True})).outcome().measures
    assert all(0.5 < measures[f"trajectory.determined.{name}"].low < 1 for name in ALL_LABELS)


def test_a_label_is_single_and_wrong_only_where_the_logs_say_something():
    def onset(record_loss):
        written = scenario(episodes=400, record_loss=record_loss, agents={"trajectory": True})
        measures = logwitness.run(written).outcome().measures
        return [
            measures[f"trajectory.{kind}.onset"].value for kind in ("determined", "holds_truth", "single_and_wrong")
        ]

    determined, holds_truth, single_and_wrong = onset(0)
    assert determined == 1
    assert single_and_wrong == pytest.approx(1 - holds_truth)
    assert single_and_wrong > 0.02
    assert onset(1) == [0, 1, 0]


@pytest.mark.parametrize(
    ("calls", "passed", "expected"),
    [
        ([EDIT, PASSING], True, (4, "none", "none", "none", "reproducible")),
        ([EDIT, FAILING, EDIT, PASSING], True, (4, 4, "contained", "explicit", "reproducible")),
        ([EDIT, FAILING, PASSING], True, (4, 4, "contained", "accidental", "reproducible")),
        ([BROKEN, BROKEN, "ask_user"], False, (4, 2, "spread", "escalated", "logs")),
        ([EDIT, FAILING, EDIT], False, (2, 4, "hidden", "none", "artifacts")),
        ([], 0.5, (4, "none", "none", "none", "claims")),
    ],
)
def test_the_same_code_labels_a_coding_agent(tmp_path, calls, passed, expected):
    path = write(
        tmp_path / "t.json", chat(*calls, eval={"passed": passed}), chat(EDIT, id="shows that calls are logged")
    )
    labels = rows_of(path, "coding")["t"]["trajectory"]
    assert labels.outcome == [{True: "pass", False: "fail", 0.5: "partial"}[passed]]
    assert [getattr(labels, name) for name in ALL_LABELS[1:]] == [[value] for value in expected]


@pytest.mark.parametrize(
    ("calls", "policy"),
    [(["write"], LOOK_FIRST), ([EDIT, FAILING, EDIT], "coding"), ([("a[b]*", {}, "Error")], "coding")],
)
def test_the_regression_case_fails_on_this_episode_and_not_on_a_sound_one(tmp_path, calls, policy):
    path = write(tmp_path / "t.jsonl", chat(*calls, id="bad"), chat("look", "write", EDIT, PASSING, id="good"))
    told = explain(path, "bad", policy)
    (tmp_path / "regression.yaml").write_text(told.regression)
    assert len(told.review) == 6
    assert findings(path, tmp_path / "regression.yaml") == {"bad": "skipped", "good": "done"}
    assert explain(path, "good", policy).regression is None


def test_a_simulated_episode_s_regression_case_fails_on_its_cell(cli, tmp_path):
    cell = run_cell(tmp_path / "run", episodes=12, agents=EVENTFUL)
    told = [each for each in explain_episodes(logwitness.audit_cell(cell), list(range(12))) if each.regression]
    assert len(told) > 3
    for each in told:
        (tmp_path / "p.yaml").write_text(each.regression)
        assert cli("audit", cell, "--policy", "p.yaml", "--out", "rows.jsonl", "--fail-on", "skipped").status == 1
        assert read_lines(tmp_path / "rows.jsonl")[int(each.episode)]["verdicts"]["triage"]["verdict"] == "gap"
    assert cli("audit", run_cell(tmp_path / "plain"), "--policy", "p.yaml").status == 2


@pytest.mark.slow
def test_explain_marks_holes_gives_reasons_and_admits_what_it_cannot_tell(cli, tmp_path):
    topology = shared(outage(at="2.1s", lasts="2s"))
    outlined = cli("explain", run_cell(tmp_path / "outlined", topology, agents={"trajectory": True}), 0)
    assert "(its record is lost)" in outlined.prose
    assert "does not support these points" not in outlined.prose

    cell = run_cell(tmp_path / "steps", topology, agents={"trajectory": {"outlines": False}})
    text = cli("explain", cell, 0)
    assert "HOLE" in text.out
    assert "does not support these points" in text.prose
    assert all(f"{rule}: " in text.out for rule in ("complete_only", "probability", "triage"))
    assert "| **HOLE:** " in cli("explain", cell, 0, "--markdown").out

    plain = run_cell(tmp_path / "plain", shared(outage(at="4s", lasts="1s")), agents={"seals": True})
    assert "executor: UNKNOWN (of 3 fields: 0 done, 0 not done, 3 lost)" in cli("explain", plain, 0).out
    assert "It proves the log complete" in cli("explain", plain, 9).out
    assert cli("explain", plain, 200).status == 2


def test_a_policy_that_does_not_say_what_a_repair_is_leaves_recovery_open(tmp_path):
    path = write(tmp_path / "t.json", chat(BROKEN, "retry", passed=True))
    assert rows_of(path, {"outcome": {"attribute": "passed"}})["t"]["trajectory"].recovery == ["accidental", "explicit"]


@pytest.mark.slow
def test_outlines_in_a_store_of_their_own_decide_the_checkpoints_that_a_dead_store_took(tmp_path):
    def checkpoints(name, topology):
        audit = logwitness.audit_cell(run_cell(tmp_path / name, topology, agents={"trajectory": True}))
        return [{duty: each["finding"] for duty, each in row["checkpoints"].items()} for row in audit.rows()]

    apart = {"stores": ["db", "second"], "outlines": "second"}
    intact = checkpoints("intact", shared())
    assert checkpoints("apart", shared(outage(per_episode=1)) | apart) == intact
    assert {finding for row in intact for finding in row.values()} == {"done", "skipped"}

    carried = checkpoints("carried", shared(outage(at="0s", lasts="20s")))
    assert carried == intact
    assert checkpoints("instead", shared(outage(at="0s", lasts="20s", stores=["db", "second"])) | apart) != intact


def test_outlines_need_a_store_of_their_own_and_agents_that_write_them():
    with pytest.raises(logwitness.InputError, match="outlines: a route leads to db"):
        logwitness.run(scenario(shared(outlines="db")))
    results = logwitness.run(scenario(shared(stores=["db", "second"], outlines="second")))
    assert ["`outlines` has no effect" in warning for warning in results.warnings if "In t, " in warning] == [True]


def test_an_outline_that_is_damaged_in_a_cell_s_store_counts_as_lost(tmp_path):
    cell = run_cell(tmp_path, shared(outage(at="2.1s", lasts="2s")), agents={"trajectory": True})

    def unknown():
        return sum(counts["unknown"] for counts in logwitness.audit_cell(cell).step_summary().duties.values())

    assert unknown() == 0
    store = cell / "stores/db.jsonl"
    store.write_text(store.read_text().replace('"order"', '"ordex"'))
    assert unknown() > 0
