"""A run of format 1 must open whole in every later version. Never regenerate the fixture."""

import json
import shutil

import pytest
from helpers import ROOT, read_lines

import logwitness
from logwitness.reporting.comparison import show_results
from logwitness.sim.results.model import read_results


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


def test_it_exports_and_reports(cli, run):
    assert cli("export", run, "--format", "jsonl").status == cli("report", run).status == 0
    assert len(read_lines(run / "dataset/episodes.jsonl")) == 24
    assert all(part in (run / "report.html").read_text() for part in ("Topologies", "Outages over time", "opened up"))


def test_the_metrics_that_it_lacks_are_left_out_and_never_shown_as_zero(run):
    results = read_results(run / "results.json", "")
    assert (results.row("direct").wrong, results.row("direct").right) == (None, None)
    card = logwitness.export(run).folder / "README.md"
    for text in (show_results(results, details=True), logwitness.report(run).read_text(), card.read_text()):
        assert [
            words for words in ("wrong finding", "reliable", "single value, and", "and wrong") if words in text
        ] == []
