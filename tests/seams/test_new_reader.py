"""A reader that states only what it recognises and how to read it still never turns damage into a finding."""

import json

import pytest
from helpers import outage, scenario, shared
from traces import LOOK_FIRST, findings, write

import logwitness
from logwitness.auditor.readers import READERS
from logwitness.auditor.readers.protocol import Reader
from logwitness.base.record import TOOL, Record


class Batches(Reader):
    """Each line holds calls of any jobs: {"calls": [[job, second, tool], ...]}."""

    def recognises(self, value, reading):
        return isinstance(value, dict) and "calls" in value

    def read(self, value, reading):
        for job, second, tool in value["calls"]:
            if tool is None:
                reading.lose("a call names no tool")
            else:
                yield Record(f"{job}/{second}", job, "agent", TOOL, tool, time=second, source=reading.new_document())


@pytest.fixture(autouse=True)
def _new_reader():
    READERS.append(Batches())
    yield
    READERS.pop()


LOOK = json.dumps({"run_id": "shipper", "calls": [["good", 1, "look"]]})
WRITE = json.dumps({"calls": [["good", 2, "write"], ["bad", 3, "write"]]})


def log(tmp_path, *lines):
    (tmp_path / "t.jsonl").write_text("\n".join(lines) + "\n")
    return tmp_path / "t.jsonl"


def test_whole_lines_are_judged(tmp_path):
    assert findings(log(tmp_path, LOOK, WRITE)) == {"good": "done", "bad": "skipped"}


@pytest.mark.parametrize("torn_line_comes", ["first", "last"])
def test_a_line_torn_anywhere_gives_unknown(tmp_path, torn_line_comes):
    for size in range(1, len(LOOK)):
        lines = [LOOK[:size], WRITE] if torn_line_comes == "first" else [WRITE, LOOK[:size]]
        found = findings(log(tmp_path, *lines))
        assert (found["good"], found["bad"]) == ("unknown", "unknown"), size


def test_what_it_did_not_understand_gives_unknown(tmp_path):
    path = log(tmp_path, LOOK.replace('"look"', "null"), WRITE)
    assert findings(path) == {"good": "unknown", "bad": "unknown"}
    assert logwitness.audit_traces(path).damage.examples == [f"{path}:1: a call names no tool"]


def test_it_works_in_gates_the_report_explain_and_replay(cli, tmp_path):
    audit = ["audit", log(tmp_path, LOOK, WRITE), "--policy", write(tmp_path / "p.yaml", LOOK_FIRST)]
    assert cli(*audit, "--fail-on", "unknown").status == 0
    assert cli(*audit, "--fail-on", "skipped", "--report", "r.html").status == 1
    assert "Episode bad has a skipped duty" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert logwitness.explain(tmp_path / "t.jsonl", "bad", LOOK_FIRST).verdicts[0].result == "gap"
    replayed = logwitness.replay(tmp_path / "t.jsonl", LOOK_FIRST, scenario(shared(outage(per_episode=1))))
    assert replayed.row(seals=False).unjudgeable.value == 1

    log(tmp_path, LOOK[:-3], WRITE)
    assert cli(*audit, "--fail-on", "unknown").status == 1
