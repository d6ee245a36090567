"""A gate never exits 0 by accident, and a crash never exits 1."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import outage, scenario, shared
from processes import HANG_S, LOGWITNESS, in_shell, install
from traces import LOOK_FIRST, chat, write

import logwitness
from logwitness.stores.backends.jsonl import JsonLinesBackend

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they use /dev/full and ulimit -v")

AUDIT = "audit t.jsonl --policy p.yaml"
FAILING = {
    "audit": f"{AUDIT} --fail-on skipped",
    "run": "run s.yaml --require unjudgeable<1%",
    "design": "design s.yaml --require unjudgeable<0.0001%",
}


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    write(tmp_path / "t.jsonl", chat("write", id=1), chat("look", "write", id=2))
    write(tmp_path / "p.yaml", LOOK_FIRST)
    design = {"mirrors": 1, "store": {"faults": [outage(per_episode=0.5)]}}
    write(tmp_path / "s.yaml", scenario(shared(outage(per_episode=0.5)), design=design))


def into_a_closed_pipe(arguments, folder):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        command = [*LOGWITNESS, *arguments.split()]
        return subprocess.run(command, cwd=folder, stdout=pipe, stderr=subprocess.PIPE, text=True, timeout=HANG_S)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["", " --json"])
@pytest.mark.parametrize("command", FAILING)
def test_a_gate_fails_though_nobody_reads_the_output(tmp_path, command, form):
    ran = into_a_closed_pipe(FAILING[command] + form, tmp_path)
    assert (ran.returncode, "Error" in ran.stderr) == (1, False)


@pytest.mark.slow
def test_a_reader_that_has_seen_enough_is_no_failure_and_the_report_is_still_written(tmp_path):
    ran = into_a_closed_pipe("run s.yaml --require unjudgeable<99% --out run --report", tmp_path)
    assert (ran.returncode, ran.stderr, (tmp_path / "run/report.html").exists()) == (0, "", True)


@pytest.mark.slow
def test_rows_that_nobody_reads_do_not_pass_the_gate(tmp_path):
    assert into_a_closed_pipe(f"{FAILING['audit']} --out /dev/stdout", tmp_path).returncode == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("redirection", "when_passing"),
    [(">&-", 0), ("2>&-", 0), ("<&- >&- 2>&-", 0), (">/dev/full", 3), ("2>/dev/full", 0)],
)
def test_closed_and_full_streams_leave_each_status_its_meaning(tmp_path, redirection, when_passing):
    commands = [f"{AUDIT} --fail-on unknown --json", FAILING["audit"], "audit nowhere"]
    ran = in_shell("".join(f"logwitness {each} >/dev/null {redirection}; echo $?; " for each in commands), tmp_path)
    assert ran.stdout.split() == [str(when_passing), "1", "2"]
    assert "Traceback" not in ran.stderr
    assert ("No space left" in ran.stderr) == (redirection == ">/dev/full")


@pytest.mark.slow
def test_with_stderr_closed_its_messages_stay_out_of_the_json(tmp_path):
    with_it, without = (in_shell(f"logwitness {FAILING['audit']} --json {end}", tmp_path) for end in ("", "2>&-"))
    assert with_it.stderr
    assert without.stdout == with_it.stdout


DRIVER = """
import os, signal, sys

class DriverError(Exception):
    def __init__(self, host, port):  # As with many drivers' errors, pickle cannot rebuild it.
        super().__init__(f"no answer from {host}:{port}")

class Flaky:
    def __init__(self, stem):
        self.chunks = []
        self.act("open")

    def act(self, step):
        fault = os.environ["FAULT"]
        if fault == step:
            raise DriverError("db", 5432)
        if (fault, step) == ("exit", "append"):
            sys.exit(0)
        if (fault, step) == ("kill", "append"):
            os.kill(os.getpid(), signal.SIGKILL)

    def append(self, data):
        self.act("append")
        self.chunks.append(data)

    def scan(self):
        self.act("scan")
        yield from self.chunks

    def erase(self):
        self.act("erase")
"""


@pytest.fixture
def flaky(tmp_path):
    install(tmp_path, "flaky", DRIVER, backends="flaky = Flaky")
    write(tmp_path / "flaky.yaml", scenario(shared(stores={"db": {"backend": "flaky"}}), seeds=[1, 2]))


@pytest.mark.slow
@pytest.mark.usefixtures("flaky")
@pytest.mark.parametrize(
    ("fault", "workers", "said"),
    [
        ("append", 1, "the store db: DriverError: no answer from db:5432"),
        ("erase", 2, "the store db: DriverError: no answer from db:5432"),
        ("open", 1, "no answer from db:5432"),
        ("scan", 2, "no answer from db:5432"),
        ("exit", 1, "SystemExit"),
        ("exit", 2, "SystemExit"),
        ("kill", 2, "fewer --workers"),
    ],
)
def test_a_driver_or_a_worker_that_fails_gives_a_message_and_status_3(tmp_path, fault, workers, said):
    ran = in_shell(f"FAULT={fault} logwitness run flaky.yaml --require 'lost<1%' --workers {workers}", tmp_path)
    assert (ran.returncode, ran.stdout, len(ran.stderr.splitlines())) == (3, "", 2)
    assert said in ran.stderr


@pytest.mark.slow
@pytest.mark.usefixtures("flaky")
def test_the_traceback_of_a_worker_can_be_asked_for(tmp_path):
    ran = in_shell("FAULT=open LOGWITNESS_TRACEBACK=1 logwitness run flaky.yaml --workers 2", tmp_path)
    assert (ran.returncode, 'flaky.py", line' in ran.stderr) == (3, True)


def test_a_store_that_denies_access_is_not_the_user_s_bad_path(cli, monkeypatch):
    assert cli("init", "no/such/folder.yaml").status == 2

    def deny(*_):
        raise PermissionError(errno.EACCES, "Permission denied", "db.jsonl")

    monkeypatch.setattr(JsonLinesBackend, "append", deny)
    assert cli("run", "s.yaml").status == 3
    with pytest.raises(logwitness.OutsideError, match="the store db"):
        logwitness.run("s.yaml")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status", "report"),
    [
        (f"{FAILING['audit']} --report r.html", 1, "r.html"),
        ("replay t.jsonl --policy p.yaml --scenario s.yaml --report r.html", 0, "r.html"),
        ("run s.yaml --out run --report", 0, "run/report.html"),
    ],
)
def test_a_renderer_that_aborts_costs_only_the_charts(cli, tmp_path, command, status, report):
    limited = in_shell(f"ulimit -c 0 -v 6000000; logwitness {command}", tmp_path)
    assert (limited.returncode, limited.stderr.count("without its charts")) == (status, 1)
    assert "This chart was not drawn" in Path(report).read_text(encoding="utf-8")

    assert cli(*command.split()).out == limited.stdout
    assert "not drawn" not in Path(report).read_text(encoding="utf-8")
