"""Every command that writes: it may be repeated, it spares what is not its own, and it writes alone."""

import os
import threading
from pathlib import Path

import pytest
from helpers import files_of, outage, read_lines, run_cell, scenario, shared
from traces import LOOK_FIRST, chat, write

import logwitness
from logwitness.cli.common import row_writer
from logwitness.reporting import export
from logwitness.sim.analysis import design

AUDIT = ["audit", "t.jsonl", "--policy", "p.yaml"]
DESIGN = ["design", "s.yaml", "--workers", 1, "--require", "unjudgeable<50%"]
EXPORT = ["export", "run", "--format", "jsonl"]
WRITERS = {
    "rows.jsonl": [*AUDIT, "--out", "rows.jsonl"],
    "r.html": [*AUDIT, "--report", "r.html"],
    "winner.yaml": DESIGN,
    "run/report.html": ["report", "run"],
    "run/charts/rates.svg": ["report", "run"],
    "run/charts/rates.png": ["report", "run"],
    "run/dataset/README.md": EXPORT,
    "run/dataset/metrics.jsonl": EXPORT,
    "run/dataset/episodes.csv": ["export", "run"],
}


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    down = shared(outage(per_episode=0.1))
    run_cell(tmp_path / "run", down, episodes=30)
    write(tmp_path / "s.yaml", scenario(down, design={}))
    write(tmp_path / "t.jsonl", chat("look", "write", id="a"))
    write(tmp_path / "p.yaml", LOOK_FIRST)


def append(path):
    path.write_bytes(path.read_bytes() + b"mine\n")


def forget_digests(folder):
    """Leave the outputs as release 0.1.0 did."""
    for path in list(folder.rglob(".logwitness*.digests")):
        path.unlink()


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_a_command_can_be_repeated_until_its_output_is_edited(cli, tmp_path, name):
    assert cli(*WRITERS[name]).status == 0
    first = files_of(tmp_path)
    assert cli(*WRITERS[name]).status == 0
    assert files_of(tmp_path) == first

    append(tmp_path / name)
    edited, refused = files_of(tmp_path), cli(*WRITERS[name])
    assert (refused.status, refused.err.startswith(f"{Path(name)}: "), "left alone" in refused.err) == (2, True, True)
    assert files_of(tmp_path) == edited


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_of_one_s_own_is_refused_before_anything_is_written(cli, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = files_of(tmp_path)
    assert cli(*WRITERS[name]).status == 2
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("with_digests", [True, False])
def test_a_table_of_one_s_own_beside_an_export_is_left_alone(cli, tmp_path, with_digests):
    cli("export", "run")
    if not with_digests:
        forget_digests(tmp_path)
    write(tmp_path / "run/dataset/metrics.jsonl", {"loss": 0.3})
    before = files_of(tmp_path)
    assert cli(*EXPORT).status == 2
    assert files_of(tmp_path) == before

    (tmp_path / "run/dataset/metrics.jsonl").unlink()
    assert [cli(*EXPORT).status, cli("export", "run").status] == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_an_output_without_digests_can_be_written_again(cli, tmp_path, name):
    cli(*WRITERS[name])
    first = (tmp_path / name).read_bytes()
    forget_digests(tmp_path)
    assert cli(*WRITERS[name]).status == 0
    assert (tmp_path / name).read_bytes() == first
    assert not list(tmp_path.rglob("logwitness-kept"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in WRITERS if name != "winner.yaml"])
def test_an_edit_to_an_output_without_digests_is_set_aside(cli, tmp_path, caplog, name):
    cli(*WRITERS[name])
    first = (tmp_path / name).read_bytes()
    forget_digests(tmp_path)
    append(tmp_path / name)
    assert cli(*WRITERS[name]).status == 0
    assert (tmp_path / name).read_bytes() == first
    (kept,) = tmp_path.rglob("logwitness-kept")
    assert list(files_of(kept).values()) == [first + b"mine\n"]
    assert "Moved 1 file" in caplog.text


def test_a_link_is_followed_and_what_it_leads_to_is_held_to_the_same_rule(cli, tmp_path):
    (tmp_path / "rows.jsonl").symlink_to("elsewhere.jsonl")
    assert [cli(*WRITERS["rows.jsonl"]).status for _ in range(2)] == [0, 0]
    assert (tmp_path / "rows.jsonl").is_symlink()
    assert len(read_lines(tmp_path / "elsewhere.jsonl")) == 1
    append(tmp_path / "elsewhere.jsonl")
    assert cli(*WRITERS["rows.jsonl"]).status == 2


def test_a_link_inside_an_export_is_not_replaced(cli, tmp_path):
    cli(*EXPORT)
    table = tmp_path / "run/dataset/metrics.jsonl"
    table.symlink_to(table.rename(tmp_path / "archived.jsonl"))
    assert cli(*EXPORT).status == 2
    assert table.is_symlink()


def test_an_empty_file_and_a_pipe_are_written(cli, tmp_path):
    (tmp_path / "empty").touch()
    assert cli(*AUDIT, "--out", "empty").status == 0
    os.mkfifo(pipe := tmp_path / "pipe")
    heard = []
    reader = threading.Thread(target=lambda: heard.append(pipe.read_bytes()), daemon=True)
    reader.start()
    assert cli(*AUDIT, "--out", "pipe").status == 0
    reader.join()
    assert heard == [(tmp_path / "empty").read_bytes()] != [b""]


def test_a_user_s_file_with_a_temporary_looking_name_stays(cli, tmp_path):
    (tmp_path / ".rows.jsonl.partial").write_text("mine")
    assert cli(*WRITERS["rows.jsonl"]).status == 0
    assert (tmp_path / ".rows.jsonl.partial").read_text() == "mine"


def test_a_file_that_appears_during_the_audit_is_not_overwritten(tmp_path):
    with pytest.raises(logwitness.InputError, match="left alone"), row_writer(tmp_path / "rows.jsonl", []):
        (tmp_path / "rows.jsonl").write_text("mine")
    assert (tmp_path / "rows.jsonl").read_text() == "mine"
    assert not list(tmp_path.glob(".*partial"))


def test_a_second_audit_is_refused_the_same_file_but_may_write_another(cli, tmp_path):
    with row_writer(tmp_path / "rows.jsonl", []) as write_row:
        write_row({"episode": "first"})
        second, third = cli(*AUDIT, "--out", "rows.jsonl"), cli(*AUDIT, "--out", "other.jsonl")
    assert (second.status, "another run" in second.err, third.status) == (2, True, 0)
    assert read_lines(tmp_path / "rows.jsonl") == [{"episode": "first"}]


@pytest.mark.parametrize(("command", "module", "step"), [(EXPORT, export, "read_skips"), (DESIGN, design, "design")])
def test_a_second_writer_is_refused_while_the_first_is_at_work(cli, monkeypatch, command, module, step):
    real, others = getattr(module, step), []

    def with_an_intruder(*arguments, **options):
        monkeypatch.setattr(module, step, real)
        others.append(cli(*command))
        return real(*arguments, **options)

    monkeypatch.setattr(module, step, with_an_intruder)
    assert cli(*command).status == 0
    assert [(other.status, "another run" in other.err) for other in others] == [(2, True)]
