import json

import pytest
from helpers import outage, run_cell, scenario, shared
from traces import LOOK_FIRST, chat, write

import logwitness
from logwitness.auditor.cell_explanation import explain_episodes


def test_explain_gives_what_its_command_prints(cli, tmp_path):
    traces, cell = write(tmp_path / "t.jsonl", chat("write", id=7)), run_cell(tmp_path / "run")
    told = logwitness.explain(str(traces), 7, LOOK_FIRST)
    assert isinstance(told, logwitness.Explanation)
    assert [(each.name, each.result) for each in told.findings + told.verdicts] == [
        ("look", "skipped"),
        ("triage", "gap"),
    ]
    assert (
        json.loads(json.dumps(logwitness.explain(cell, 3).verdicts))
        == cli("explain", cell, 3, "--json").json["verdicts"]
    )
    with pytest.raises(logwitness.InputError, match="no such episode"):
        logwitness.explain([traces], "8")


def test_a_rule_of_one_s_own_is_not_explained_as_the_one_whose_name_it_has(tmp_path):
    audit = logwitness.audit_cell(run_cell(tmp_path), {"missing_done": lambda evidence, _: ~evidence.dark[:, 0]})
    verdicts = {each.name: each for each in explain_episodes(audit, [0])[0].verdicts}
    assert verdicts["missing_done"].why.startswith("likeliest is ")


@pytest.mark.slow
def test_export_and_report_take_plain_strings_and_say_where_they_wrote(tmp_path):
    logwitness.run(scenario(shared(outage(per_episode=0.1))), out=tmp_path / "run")
    assert logwitness.report(str(tmp_path / "run")) == tmp_path / "run/report.html"
    dataset = logwitness.export(str(tmp_path / "run"), str(tmp_path / "data"))
    assert dataset == logwitness.Dataset(tmp_path / "data", 200)
    assert len((dataset.folder / "episodes.csv").read_text(encoding="utf-8").splitlines()) == 201
    with pytest.raises(logwitness.InputError, match="unknown format 'xlsx'"):
        logwitness.export(tmp_path / "run", format="xlsx")
    with pytest.raises(logwitness.InputError, match="is a file"):
        logwitness.export(tmp_path / "run", dataset.folder / "episodes.csv/inside")
    with pytest.raises(logwitness.InputError, match="run --out"):
        logwitness.report(tmp_path / "data")


def test_the_exported_types_are_those_that_are_returned(tmp_path):
    audit, written = logwitness.audit_cell(run_cell(tmp_path)), scenario(shared(outage(per_episode=0.1)), design={})
    assert isinstance(audit, logwitness.CellAudit)
    assert isinstance(audit.manifest.beliefs.costs, logwitness.Costs)
    assert set(audit.evidence.findings.flat) == {logwitness.Finding.DONE, logwitness.Finding.SKIPPED}
    assert isinstance(logwitness.check(written), logwitness.Check)
    assert isinstance(logwitness.design(written, ["unjudgeable<50%"]), logwitness.Search)
