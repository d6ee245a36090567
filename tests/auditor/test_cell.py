import json
import shutil
import subprocess
import sys

import pytest
from helpers import outage, read_lines, run_cell, scenario, separate, shared

import logwitness


def audit_elsewhere(cell):
    command = [sys.executable, "-m", "logwitness", "audit", str(cell), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.slow
def test_another_process_reaches_the_run_s_verdicts_without_the_truth(tmp_path):
    results = logwitness.run(scenario(separate(outage(per_episode=0.1)), record_loss=0.1), out=tmp_path)
    cell = tmp_path / "cells" / results.outcome().cells[0]
    gaps = sum(row["skipped"] is not None for row in read_lines(cell / "truth/episodes.jsonl"))
    shutil.rmtree(cell / "truth")

    audit = audit_elsewhere(cell)
    assert audit["unjudgeable"] == round(200 * results.row().unjudgeable.value) > 0
    for row in results.results:
        assert audit["verdicts"][row.rule]["gap"] == round(gaps * row.recall.value + (200 - gaps) * row.fpr.value)
        assert audit["verdicts"][row.rule]["review"] == round(200 * row.review.value)

    (cell / "stores/e.jsonl").unlink()
    poorer = audit_elsewhere(cell)
    assert poorer["duties"]["executor"] == {"done": 0, "skipped": 0, "unknown": 200, "not_applicable": 0}
    assert poorer["verdicts"]["triage"]["clean"] == 0 < audit["verdicts"]["triage"]["clean"]
    assert poorer["damage"]["examples"] == ["e: the store is missing"]


def counted(cell):
    audit = logwitness.audit_cell(cell)
    return int((audit.evidence.done + audit.evidence.not_done).sum()), audit.damage


@pytest.mark.parametrize(
    ("harm", "lost", "place"),
    [
        (lambda line: line[:30] + b"\n", 1, "db:11"),
        (lambda line: line[:30], 1, "db:11"),
        (lambda line: b"\0" * 4096 + line, 0, "db:11"),
        (lambda line: line[:-1] + b"\0\0\0", 0, "db:11"),
        (lambda line: b"\xff\xfe\x80 junk\n" + line, 0, "db:11"),
        (lambda line: b'{"a":' * 100_000 + b"\n" + line, 0, "db:11"),
        (lambda line: line.replace(b'"role"', b'"rule"'), 1, "db:11"),
        (lambda line: line.replace(b'"episode":', b'"episode":-9'), 1, "db"),
    ],
    ids=["torn", "fused", "NULs before", "NULs after", "binary", "deep", "missing key", "not on the roster"],
)
def test_damage_costs_only_the_records_it_touches(tmp_path, harm, lost, place):
    store = run_cell(tmp_path) / "stores/db.jsonl"
    lines = store.read_bytes().splitlines(keepends=True)
    store.write_bytes(b"".join([*lines[:10], harm(lines[10]), *lines[11:]]))
    kept, damage = counted(store.parent.parent)
    assert (kept, damage.count) == (1800 - lost, 1)
    assert damage.examples[0].startswith(f"{place}: ")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_store_saved_by_an_editor_reads_the_same(tmp_path, encoding):
    store = run_cell(tmp_path) / "stores/db.jsonl"
    store.write_bytes(store.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    kept, damage = counted(store.parent.parent)
    assert (kept, damage.count) == (1800, 0)


def test_a_corrupt_database_gives_up_the_records_in_its_sound_pages(tmp_path):
    store = run_cell(tmp_path, shared(stores={"db": {"backend": "sqlite"}})) / "stores/db.sqlite"
    store.write_bytes(b"\xff" * 4096 + store.read_bytes()[4096:])
    kept, damage = counted(store.parent.parent)
    assert kept == 1800
    assert "cannot be read in full" in damage.examples[0]


def test_a_manifest_from_a_later_version_is_refused(tmp_path):
    manifest = run_cell(tmp_path) / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(logwitness.InputError, match="Upgrade"):
        logwitness.audit_cell(manifest.parent)


@pytest.mark.slow
def test_the_totals_come_from_the_same_findings_as_the_table(cli, tmp_path):
    topology = shared(outage(mtbf="40s", mttr="4s"))
    cell = run_cell(tmp_path / "run", topology, agents={"trajectory": {"outlines": False}})
    summary, rows = cli("audit", cell, "--json", "--out", "rows.jsonl").json, read_lines(tmp_path / "rows.jsonl")
    findings = [{name: duty["finding"] for name, duty in (row["duties"] | row["checkpoints"]).items()} for row in rows]

    for name, counts in summary["duties"].items():
        assert counts["unknown"] == sum(each[name] == "unknown" for each in findings)
    assert summary["with_skips"] == sum("skipped" in each.values() for each in findings)
    assert summary["unjudgeable"] == sum("unknown" in each.values() for each in findings)
    assert summary["unjudgeable"] == sum(row["unjudgeable"] for row in rows)

    of_roles = logwitness.audit_cell(cell).evidence.dark.any(axis=1).sum()
    assert of_roles < summary["unjudgeable"]
    assert cli("audit", cell, "--fail-on", f"unknown>{(of_roles + 0.5) / 200}").status == 1
    assert cli("audit", cell, "--fail-on", f"{next(iter(rows[0]['checkpoints']))}.unknown>99%").status == 0


def test_a_role_with_the_name_of_a_checkpoint_keeps_its_own_findings(tmp_path):
    roles = ["planner", "first_artifact", "verifier"]
    topology = shared(routes=dict.fromkeys(roles, "db"))
    audit = logwitness.audit_cell(run_cell(tmp_path, topology, agents={"trajectory": True, "roles": roles}))
    duties = audit.summary().duties
    assert duties["first_artifact"]["skipped"] == (audit.evidence.findings[:, 1] == logwitness.Finding.SKIPPED).sum()
    assert duties["first_artifact (checkpoint)"] != duties["first_artifact"]
