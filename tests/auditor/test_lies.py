"""The rules on evidence from graphs, several skippers, liars and their accomplices."""

import json

import numpy as np
import pytest
from helpers import DIAMOND, outage, read_lines, run_cell, scenario, separate, shared

import logwitness
from logwitness import Beliefs, Evidence, Verdict
from logwitness.auditor.rules import RULES

SEVERAL = {"skips": "independent", "skip_rate": 0.8}
LIES = {"cover_up": {"lies": 0.8}}
STORE_EACH = {"stores": DIAMOND["roles"], "routes": {role: role for role in DIAMOND["roles"]}}


def worst_calibration(folder, agents, **audit):
    """Give the most standard errors by which gaps, or skips, differ from their stated chances, in any tenth."""
    topology = STORE_EACH | {"faults": [outage(stores=DIAMOND["roles"], per_episode=0.2)]}
    audit = {"rules": "probability", **audit}
    cell = run_cell(folder, topology, episodes=5000, record_loss=0.2, agents=DIAMOND | agents, audit=audit)
    truth = [row.get("skippers", [row["skipped"]]) for row in read_lines(cell / "truth/episodes.jsonl")]
    skipped = np.array([[role in row for role in DIAMOND["roles"]] for row in truth])
    of_duties, of_a_gap = logwitness.audit_cell(cell).verdicts["probability"].chances
    errors = []
    for stated, happened in ((of_duties.ravel(), skipped.ravel()), (of_a_gap, skipped.any(axis=1))):
        tenths = np.minimum(stated * 10, 9).astype(int)
        surplus, variance = np.bincount(tenths, happened - stated), np.bincount(tenths, stated * (1 - stated))
        errors.append(np.max(np.abs(surplus) / np.sqrt(variance + 1)))
    return max(errors)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agents", "disbelief"),
    [
        (LIES, {"lies": 0}),
        (SEVERAL, {"skips": "one"}),
        (SEVERAL | LIES | {"covers_for": {"verifier": "code"}}, {"covers_for": {}}),
    ],
)
def test_the_chances_are_calibrated_unless_the_auditor_believes_otherwise(tmp_path, agents, disbelief):
    assert worst_calibration(tmp_path / "told", agents) < 3.5
    assert worst_calibration(tmp_path / "misled", agents, assume=disbelief) > 6


def evidence_of(done, not_done, receipt):
    return Evidence(("a", "b"), 3, *(np.array([row], np.int8) for row in (done, not_done, receipt)))


def test_belief_in_lies_weighs_a_role_s_word_against_its_witness():
    conflict = evidence_of([3, 3], [0, 0], [-1, 1])
    trusting, wary = (Beliefs((0.2, 0.0), (0.9, 0.9), 1 / 6, lies=lies) for lies in (0.0, 0.8))
    if_skipped, if_done = 0.2 * (0.8 + 0.2 * 0.1**3) * 0.9, 0.8 * 0.9**3 * 0.1
    assert RULES["probability"](conflict, wary).probability[0, 0] == pytest.approx(if_skipped / (if_skipped + if_done))
    assert [RULES["triage"](conflict, each).verdict[0] for each in (trusting, wary)] == [Verdict.CLEAN, Verdict.GAP]
    for rule in ("complete_only", "missing_done", "missing_not_done"):
        assert RULES[rule](conflict, wary).verdict[0] == Verdict.CLEAN


def test_triage_never_clears_a_duty_on_the_word_of_its_accomplice(tmp_path):
    agents = {"receipts": True, "covers_for": {"verifier": "executor"}, "skip_rate": 0.03}
    cell = run_cell(tmp_path, separate(outage(stores="e", per_episode=1)), agents=agents, audit={"rules": "triage"})
    assert Verdict.CLEAN not in logwitness.audit_cell(cell).verdicts["triage"].verdict
    assert "nothing that can be believed survived of executor" in logwitness.explain(cell, 0).verdicts[0].why


def test_explain_shows_a_conflict_and_names_each_witness(tmp_path):
    only_the_planner = dict.fromkeys(DIAMOND["roles"], 0) | {"planner": 1}
    agents = {"accuracy": 1, "skip_rate": only_the_planner, "cover_up": {"lies": 1}, "covers_for": {"code": "planner"}}
    told = logwitness.explain(run_cell(tmp_path, STORE_EACH, agents=DIAMOND | agents), 0)
    assert told.findings[0].why == (
        "of 3 fields: 3 done, 0 not done, 0 lost; search's receipt says not done; code's receipt says done; "
        "CONFLICT: planner says done, and search says not done"
    )
    assert not any("CONFLICT" in finding.why for finding in told.findings[1:])
    assert {each.name: each.result for each in told.verdicts}["triage"] == "gap"


def test_every_role_that_more_likely_skipped_than_not_is_blamed():
    beliefs = Beliefs((0.2, 0.2), (0.9, 0.9), 1 / 6, independent_skips=True)
    for rule in ("missing_done", "probability", "triage"):
        assert RULES[rule](evidence_of([0, 1], [3, 2], [0, 0]), beliefs).blamed.tolist() == [[True, True]]
        assert RULES[rule](evidence_of([0, 2], [3, 1], [0, 0]), beliefs).blamed.tolist() == [[True, False]]


def test_a_verdict_that_names_one_innocent_role_among_several_is_not_right():
    """The planner always skips and always says so. The executor never does, and its one field is wrong in a tenth."""
    rates, accuracy = {"planner": 1, "executor": 0}, {"planner": 1, "executor": 0.9}
    agents = {"roles": list(rates), "fields": 1, "skips": "independent", "skip_rate": rates, "accuracy": accuracy}
    row = logwitness.exact(scenario(shared(routes="db"), agents=agents)).row(rule="missing_done")
    assert [row.blame_right.value, row.innocent_blamed.value] == [0.9, 0.1]


def test_a_rule_that_knows_only_the_chain_works_on_a_graph():
    seen = []

    def doubted(evidence, beliefs):
        seen.append(evidence)
        return (evidence.receipt == -1).any(axis=1)

    written = scenario(STORE_EACH, agents=DIAMOND | SEVERAL | LIES, record_loss=0.5)
    assert logwitness.run(written, rules={"doubted": doubted}).row(rule="doubted").recall.value > 0.4
    [evidence] = seen
    assert evidence.receipt.shape == evidence.done.shape
    assert set(evidence.receipt.ravel()) == {-1, 0, 1}
    split = (evidence.receipts.said[:, 0] * evidence.receipts.said[:, 1]) < 0
    assert split.any()
    assert not evidence.receipt[split, 0].any()
    assert not evidence.dark[split, 0].any()


def test_a_receipt_from_a_role_that_is_no_witness_counts_for_nothing(tmp_path):
    cell = run_cell(tmp_path, agents={"receipts": True, "cover_up": {"erases": 1}, "skip_rate": 1}, episodes=1)
    [role] = read_lines(cell / "truth/episodes.jsonl")[0]["erased"]
    with (cell / "stores/db.jsonl").open("a") as file:
        file.write(json.dumps({"id": 99, "episode": 0, "role": role, "kind": "receipt", "name": role, "ok": True}))
    audit = logwitness.audit_cell(cell)
    assert (audit.evidence.dark.sum(), audit.damage.count) == (1, 1)


def test_a_manifest_whose_flow_is_damaged_is_refused(tmp_path):
    cell = run_cell(tmp_path, STORE_EACH, agents=DIAMOND)
    manifest = json.loads((cell / "manifest.json").read_text())
    (cell / "manifest.json").write_text(json.dumps(manifest | {"flow": {"planner": ["nobody"]}}))
    with pytest.raises(logwitness.InputError, match="in its flow, unknown role"):
        logwitness.audit_cell(cell)


@pytest.mark.parametrize("agents", [{"skip_rate": 0.3}, {"skips": "independent", "skip_rate": 0.8}])
def test_learned_finds_the_rates_in_a_graph(agents):
    topology = STORE_EACH | {"faults": [outage(stores=DIAMOND["roles"], per_episode=0.2)]}
    written = scenario(topology, agents=DIAMOND | agents, episodes=3000, audit={"rules": ["probability", "learned"]})
    results = logwitness.run(written)
    fit = results.row(rule="learned").learned[1]
    assert fit.note == ""
    for name, truth, width in (("skip_rate", agents["skip_rate"], 0.08), ("accuracy", 0.9, 0.02)):
        assert fit.estimates[name].holds(truth)
        assert fit.estimates[name].high - fit.estimates[name].low < width
    assert results.row(rule="learned").cost.value == pytest.approx(results.row(rule="probability").cost.value, rel=0.05)


@pytest.mark.parametrize(
    "agents",
    [LIES, {"cover_up": {"erases": 0.1}}, {"covers_for": {"verifier": "code"}}, {"withhold": 0.1}],
    ids=lambda agents: str(*agents.values()),
)
def test_learned_is_refused_where_its_model_does_not_hold(agents):
    with pytest.raises(logwitness.InputError, match=r"audit.rules\[0\]: `learned` has no model of"):
        logwitness.check(scenario(STORE_EACH, agents=DIAMOND | agents, audit={"rules": "learned"}))


def test_roles_that_tie_do_not_share_the_blame_where_several_can_skip():
    """Liars who never err leave every episode looking alike, so all the roles are named, and seldom all skipped."""
    agents = {"skips": "independent", "skip_rate": 0.6, "accuracy": 1, "cover_up": {"lies": 1}}
    assert logwitness.exact(scenario(agents=agents)).row(rule="probability").blame_right.value == pytest.approx(0.2**3)


@pytest.mark.parametrize("key", ["accused", "gap_probability"])
def test_a_rule_that_gives_several_skippers_in_the_wrong_shape_is_told_where(key):
    def rule(evidence, beliefs):
        return logwitness.Verdicts(np.zeros(len(evidence), np.int8), **{key: np.zeros(1)})

    with pytest.raises(logwitness.InputError, match=f"its `{key}`"):
        logwitness.run(scenario(), rules={"mine": rule})
