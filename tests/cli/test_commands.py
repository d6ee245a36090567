from types import SimpleNamespace

import pytest
from helpers import read_lines, scenario, shared
from msgspec.json import encode

import logwitness
from logwitness.base.shipped import shipped
from logwitness.cli import common

METRICS = [
    "unjudgeable",
    "blackout",
    "lost",
    "receipt_only",
    "wrong",
    "accused",
    "right",
    "recall",
    "fpr",
    "review",
    "cost",
]


@pytest.mark.slow
def test_the_main_job_leads_with_its_conclusion_and_explains_its_tables(cli, tmp_path):
    ran = cli("run", "isolation", "--episodes", 600, "--out", "run")
    results = logwitness.run("isolation", {"episodes": 600}, out=tmp_path / "run")
    shared_store, separate = (results.row(name, receipts=True) for name in ("shared", "separate"))
    assert ran.prose.startswith("With receipts, topology mirrored leaves the fewest episodes unjudgeable")
    assert (
        f"separate cuts unjudgeable episodes from {shared_store.unjudgeable.value:.1%} to "
        f"{separate.unjudgeable.value:.1%}. But more episodes rest on a receipt alone "
        f"({separate.receipt_only.value:.1%}, up from"
    ) in ran.prose
    assert all(results.outcome("separate", receipts=on).difference["blackout"].high < 0 for on in (True, False))

    rows = [line.split() for line in ran.out.splitlines()]
    findings = [f"{separate.metrics[name].value:.1%}" for name in ("receipt_only", "wrong", "accused", "right")]
    assert ["true", "separate", *findings] in rows
    rule = [f"{separate.recall.value:.1%}", f"{separate.fpr.value:.1%}", "0%", f"{separate.cost.value:.3f}"]
    assert ["true", "separate", "complete_only", *rule] in rows
    explained = ("unjudgeable", "change", "receipt only", "wrong finding", "recall", "margin", "triage")
    assert [term for term in explained if f"\n  {term}: " not in ran.out] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped("scenario"))
def test_every_shipped_scenario_runs_and_fits_the_width(cli, name):
    for details in ([], ["--details"]):
        ran = cli("run", name, "--episodes", 40, "--set", "seeds=1,2", "--workers", 1, "--out", "run", *details)
        assert ran.status == 0, ran.err
        assert "unjudgeable" in ran.out
        assert max(map(len, ran.out.splitlines())) <= 80


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "exact"])
def test_the_json_has_the_agreed_shape(cli, command):
    document = cli(command, "starter", "--set", "episodes=100", "--json").json
    assert (document["format"], len(document["results"])) == (1, 20)
    row = document["results"][0]
    assert (row["topology"], row["parameters"], row["episodes"]) == ("shared", {"outage": 0.1, "receipts": True}, 500)
    assert all(row[metric]["low"] <= row[metric]["value"] <= row[metric]["high"] for metric in METRICS)


@pytest.mark.slow
def test_the_folder_holds_what_json_prints_and_audit_writes_a_row_an_episode(cli, tmp_path):
    printed = cli("run", "starter", "--episodes", 30, "--out", "run", "--json").out
    assert (tmp_path / "run/results.json").read_text() == printed
    assert "Of 30 episodes" in cli("audit", min((tmp_path / "run/cells").iterdir()), "--out", "rows.jsonl").out
    assert [row["episode"] for row in read_lines(tmp_path / "rows.jsonl")] == [str(n) for n in range(30)]
    assert "Name one of its cells" in cli("audit", "run").err


@pytest.mark.slow
def test_audit_will_not_write_over_the_evidence(cli, tmp_path):
    cli("run", "starter", "--episodes", 30, "--out", "run")
    cell = min((tmp_path / "run/cells").iterdir())
    before = (cell / "stores/p.jsonl").read_bytes()
    assert cli("audit", cell, "--out", cell / "stores/p.jsonl").status == 2
    assert (cell / "stores/p.jsonl").read_bytes() == before
    assert cli("audit", cell, "--out", "run/results.json").status == 2
    assert [cli("audit", cell, "--out", "rows.jsonl").status for _ in range(2)] == [0, 0]


def test_init_writes_a_scenario_that_runs_and_never_overwrites(cli, tmp_path):
    assert cli("init").status == 0
    assert cli("exact", "scenario.yaml").status == 0
    (tmp_path / "scenario.yaml").write_text("mine")
    assert cli("init").status == 2
    assert (tmp_path / "scenario.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [["run"], ["rnu"], ["run", "isolaton"], ["run", "."], ["run", "starter", "--episodes", "0"], ["audit", "nowhere"]],
)
def test_a_bad_command_line_exits_2(cli, arguments):
    ran = cli(*arguments)
    assert (ran.status, ran.out) == (2, "")
    assert len(ran.err.splitlines()) == 2


def test_version_and_schema(cli):
    assert cli("--version").out.strip() == logwitness.__version__
    assert "topologies" in cli("schema").json["properties"]


def test_markup_in_a_name_stays_text(cli, tmp_path):
    (tmp_path / "s.yaml").write_bytes(encode(scenario(topologies={"[bold]x[/bold]": shared()})))
    assert "[bold]x[/bold] leaves" in cli("run", "s.yaml").prose


@pytest.mark.slow
def test_progress_goes_to_stderr(cli, monkeypatch):
    monkeypatch.setattr(common, "_QUIET_S", 0)
    ran = cli("run", "starter", "--episodes", 600, "--workers", 1, "--json")
    assert "to go" in ran.err
    assert ran.json["results"]


def test_progress_gives_no_time_for_a_stage_that_has_just_begun(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(common, "time", clock)
    with common.progress() as report:
        for clock.now, done in ((10, 50), (100, 1), (110, 20)):
            report(done, 100)
    assert capsys.readouterr().err.splitlines() == [
        "50% of 100 episodes, about 10 s to go",
        "20% of 100 episodes, about 40 s to go",
    ]
