"""What a release stored must open whole in every later one. Never regenerate these fixtures."""

import json
import shutil

import pytest
from helpers import ROOT, read_lines
from sealed_programs import judged
from traces import LOOK_FIRST

import logwitness
from logwitness.reporting.comparison import show_results
from logwitness.sim.results.model import read_results

SECOND_RELEASE = ROOT / "tests/fixtures/release-0.2.0"

# Release 0.1.0. Its seals are in seal/test_conditions.py.


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "run")


def test_each_cell_audits_to_the_stored_results(cli, run):
    results = json.loads((run / "results.json").read_text())
    assert len(results["outcomes"]) == 2
    for outcome in results["outcomes"]:
        cell, rows = (
            run / "cells" / outcome["cells"][0],
            [r for r in results["results"] if r["topology"] == outcome["topology"]],
        )
        audit, gaps = (
            cli("audit", cell, "--json").json,
            sum(bool(e["skipped"]) for e in read_lines(cell / "truth/episodes.jsonl")),
        )
        with_a_dark_duty = logwitness.audit_cell(cell).evidence.dark.any(axis=1).sum()
        assert audit["unjudgeable"] >= with_a_dark_duty == round(12 * rows[0]["unjudgeable"]["value"]) > 0
        assert audit["trajectory"] == outcome["trajectory"]
        for row in rows:
            assert audit["verdicts"][row["rule"]]["gap"] == round(
                gaps * row["recall"]["value"] + (12 - gaps) * row["fpr"]["value"]
            )
        assert "Review" in cli("explain", cell, 3).out


@pytest.mark.slow
def test_it_exports_and_reports(cli, run):
    assert cli("export", run, "--format", "jsonl").status == cli("report", run).status == 0
    assert len(read_lines(run / "dataset/episodes.jsonl")) == 24
    assert all(part in (run / "report.html").read_text() for part in ("Topologies", "Outages over time", "opened up"))


@pytest.mark.slow
def test_the_metrics_that_it_lacks_are_left_out_and_never_shown_as_zero(run):
    results = read_results(run / "results.json", "")
    assert (results.row("direct").wrong, results.row("direct").right) == (None, None)
    card = logwitness.export(run).folder / "README.md"
    for text in (show_results(results, details=True), logwitness.report(run).read_text(), card.read_text()):
        assert [
            words for words in ("wrong finding", "reliable", "single value, and", "and wrong") if words in text
        ] == []


# Release 0.2.0: a graph with cover-ups on a cluster, steps with outlines, a horizon and a drill.


@pytest.mark.parametrize("name", ["run", "steps", "horizon", "drill"])
def test_the_results_of_the_second_release_lose_nothing_when_read(name):
    stored = SECOND_RELEASE / name / "results.json"
    assert _within(json.loads(stored.read_text()), json.loads(read_results(stored, "").to_json()))


def _within(old, new):
    """Whether all that was stored is still there. A later release may add keys."""
    if isinstance(old, dict):
        return all(key in new and _within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(_within, old, new))
    return old == new


@pytest.mark.parametrize("name", ["run", "steps", "drill"])
def test_the_cells_of_the_second_release_audit_to_their_results_and_export(cli, tmp_path, name):
    run = shutil.copytree(SECOND_RELEASE / name, tmp_path / "run")
    results = read_results(run / "results.json", "")
    for outcome in results.outcomes:
        cell, row = run / "cells" / outcome.cells[0], results.row(outcome.topology, "triage")
        audit = logwitness.audit_cell(cell)
        assert audit.evidence.dark.any(axis=1).sum() == round(row.episodes * row.unjudgeable.value) > 0
        assert audit.summary().verdicts["triage"]["review"] == round(row.episodes * row.review.value)
        assert audit.summary().trajectory == outcome.trajectory
        assert "Timeline" in cli("explain", cell, 1).out
    assert logwitness.export(run).episodes == sum(row.episodes for row in results.rows(rule="triage"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "part"), [("run", "Hops"), ("steps", "opened up"), ("horizon", "Periods of 30d"), ("drill", "prediction")]
)
def test_the_runs_of_the_second_release_can_be_reported(tmp_path, name, part):
    assert part in logwitness.report(shutil.copytree(SECOND_RELEASE / name, tmp_path / "run")).read_text()


@pytest.mark.parametrize("name", ["events", "outlines", "spans"])
def test_the_seals_of_the_second_release_prove_what_they_did(tmp_path, name):
    """The events have a retry, the spans two traces in one conversation, and the outlines are a second store's."""
    stored = SECOND_RELEASE / "seals" / f"{name}.jsonl"
    policy = LOOK_FIRST | ({"episode": "gen_ai.conversation.id"} if name == "spans" else {})
    assert judged(stored, policy) == [("done", "proven"), ("skipped", "proven")]

    lines = stored.read_text().splitlines(keepends=True)
    kept = [line for line in lines if '"look"' not in line]
    assert len(kept) < len(lines) or name == "outlines"
    (tmp_path / "log.jsonl").write_text("".join(kept))
    assert judged(tmp_path / "log.jsonl", policy) == [("done", "proven"), ("skipped", "proven")]
