"""Running again into a folder: a user's files are kept, and a damaged cell is made again."""

import shutil

import pytest
from helpers import ROOT, files_of, outage, run_cell, scenario, shared

import logwitness

DOWN = shared(outage(mtbf="60s", mttr="20s"))
CELL = "cells/t_seed=1"
RERUNS = {
    "the same": {},
    "other settings": {"record_loss": 0.1},
    "other cells": {"seeds": [2]},
}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def append(path, text=b"mine\n"):
    path.write_bytes(path.read_bytes() + text)
    return path.read_bytes()


def zero_some_bytes(path):
    data = path.read_bytes()
    middle = len(data) // 2
    path.write_bytes(data[:middle] + bytes(8) + data[middle + 8 :])
    assert len(data) == path.stat().st_size
    assert data != path.read_bytes()


@pytest.mark.parametrize("keep_stores", [True, False])
@pytest.mark.parametrize("change", RERUNS.values(), ids=RERUNS)
def test_files_of_one_s_own_stay_where_they_are(tmp_path, change, keep_stores):
    run, fresh = tmp_path / "run", tmp_path / "fresh"
    shutil.copytree(run_cell(run), run / "cells/my-backup")
    shutil.copytree(run_cell(tmp_path / "other", seeds=[9]), run / "cells/t_seed=9")
    for name in ("report.html", f"{CELL}/note.txt", f"{CELL}/stores/mine.jsonl", ".results.json.partial"):
        put(run / name)
    put(run / "charts/mine.svg", '<svg xmlns="http://www.w3.org/2000/svg" class="marks"/>')
    put(run / "charts/mine.png")
    logwitness.run(scenario(), out=fresh)
    mine = {name: data for name, data in files_of(run).items() if name not in files_of(fresh)}
    assert len(mine) > 15

    for folder in (run, fresh):
        logwitness.run(scenario(**change), out=folder, keep_stores=keep_stores)
    assert files_of(run) == files_of(fresh) | mine


def test_a_note_in_a_cell_does_not_stop_its_reuse(tmp_path):
    cell = run_cell(tmp_path)
    put(cell / "note.txt")
    made = (cell / "stores/db.jsonl").stat().st_ino
    logwitness.run(scenario(), out=tmp_path, on_progress=lambda *_: pytest.fail("the cell was made again"))
    assert (cell / "stores/db.jsonl").stat().st_ino == made


@pytest.mark.slow
def test_an_untouched_report_goes_with_its_run_and_edited_parts_stay(tmp_path):
    run_cell(tmp_path, DOWN)
    report = logwitness.report(tmp_path)
    chart = min((tmp_path / "charts").glob("*.svg"))
    edited = append(chart)
    run_cell(tmp_path, DOWN, record_loss=0.1)
    assert not report.exists()
    assert files_of(tmp_path / "charts") == {chart.name: edited}

    chart.unlink()
    edited = append(logwitness.report(tmp_path))
    run_cell(tmp_path, DOWN)
    assert report.read_bytes() == edited


@pytest.mark.parametrize("name", ["results.json", "logwitness-run.json"])
def test_an_edited_result_is_refused_before_anything_is_deleted(tmp_path, name):
    run_cell(tmp_path)
    append(tmp_path / name, b"\n")
    before = files_of(tmp_path)
    with pytest.raises(logwitness.InputError, match=f"{name}: has changed since"):
        logwitness.run(scenario(seeds=[2]), out=tmp_path)
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("linked", [CELL, f"{CELL}/stores", f"{CELL}/stores/db.jsonl"])
def test_what_a_link_in_a_cell_leads_to_is_not_touched(tmp_path, linked):
    run, archive = tmp_path / "run", tmp_path / "archive"
    cell = run_cell(run)
    archive.mkdir()
    (run / linked).symlink_to((run / linked).rename(archive / "moved"))
    before = files_of(archive)
    run_cell(run, record_loss=0.1)
    assert files_of(archive) == before
    assert (run / "logwitness-kept/1" / linked).is_symlink()
    assert files_of(cell) == files_of(run_cell(tmp_path / "fresh", record_loss=0.1))


@pytest.mark.parametrize("name", ["stores/db.jsonl", "truth/episodes.jsonl", "truth/ledger.jsonl", "manifest.json"])
def test_a_damaged_cell_is_made_again_and_the_damaged_file_is_kept(tmp_path, caplog, name):
    cell = run_cell(tmp_path, DOWN)
    put(cell / "note.txt")
    whole = files_of(cell)
    zero_some_bytes(cell / name)
    damaged = (cell / name).read_bytes()
    run_cell(tmp_path, DOWN)
    assert files_of(cell) == whole
    assert files_of(tmp_path / "logwitness-kept") == {f"1/{CELL}/{name}": damaged}
    assert str(tmp_path / "logwitness-kept/1") in caplog.text


@pytest.mark.parametrize("keep_stores", [True, False])
def test_a_score_that_was_changed_but_still_parses_is_not_believed(tmp_path, keep_stores):
    results = logwitness.run(scenario(), out=tmp_path, keep_stores=keep_stores)
    score = tmp_path / CELL / "truth/score.json"
    score.write_text(score.read_text().replace('"written":1800', '"written":1900'))
    assert "1900" in score.read_text()
    assert logwitness.run(scenario(), out=tmp_path, keep_stores=keep_stores) == results


def test_damaged_digests_vouch_for_nothing(tmp_path):
    cell = run_cell(tmp_path)
    whole = files_of(cell)
    zero_some_bytes(cell / "stores/db.jsonl")
    (tmp_path / ".logwitness.digests").write_bytes(b"\0\xff\n[1]\n{}\n7\n")
    run_cell(tmp_path)
    assert files_of(cell) == whole


@pytest.mark.slow
def test_a_changed_truth_is_neither_exported_nor_drawn(tmp_path):
    truth = run_cell(tmp_path, DOWN) / "truth/episodes.jsonl"
    assert "Outages over time" in logwitness.report(tmp_path).read_text(encoding="utf-8")
    truth.write_text(truth.read_text().replace("executor", "verifier"))
    with pytest.raises(logwitness.InputError, match=r"truth/episodes\.jsonl is changed"):
        logwitness.export(tmp_path)
    html = logwitness.report(tmp_path).read_text(encoding="utf-8")
    assert "Outages over time" not in html
    assert "no longer holds what was scored" in html


def test_a_run_of_format_1_is_replaced_and_what_may_be_the_user_s_is_kept(tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "run")
    old_cell = run / "cells/direct_loss=0.05_seed=1"
    backup = files_of(shutil.copytree(old_cell, run / "cells/backup"))
    edited, results = append(old_cell / "truth/ledger.jsonl"), (run / "results.json").read_bytes()
    run_cell(run)
    assert files_of(run / "cells/backup") == backup
    assert (run / "logwitness-kept/1/cells" / old_cell.name / "truth/ledger.jsonl").read_bytes() == edited
    assert not (run / "cells/queued_loss=0.05_seed=1").exists()
    assert (run / "logwitness-kept/1/results.json").read_bytes() == results


def test_without_digests_an_edit_of_the_same_size_is_kept_and_nothing_else_is(tmp_path):
    truth = run_cell(tmp_path, DOWN) / "truth/episodes.jsonl"
    truth.write_bytes(edited := truth.read_bytes().replace(b"e", b"E", 1))
    (tmp_path / ".logwitness.digests").unlink()
    run_cell(tmp_path, DOWN)
    assert list(files_of(tmp_path / "logwitness-kept").values()) == [edited]


@pytest.mark.slow
def test_a_report_without_digests_does_not_outlive_its_run(tmp_path):
    run_cell(tmp_path, DOWN)
    edited, charts = append(logwitness.report(tmp_path)), files_of(tmp_path / "charts")
    (tmp_path / ".logwitness.digests").unlink()
    run_cell(tmp_path, DOWN, record_loss=0.1)
    assert (tmp_path / "logwitness-kept/1/report.html").read_bytes() == edited
    assert files_of(tmp_path / "logwitness-kept/1/charts") == charts
    assert logwitness.report(tmp_path).read_bytes() != edited
