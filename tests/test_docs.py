"""The manual's examples run, and its reference names every key."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

import logwitness
from logwitness.auditor.policy.settings import Policy
from logwitness.base.schema import json_schema
from logwitness.base.shipped import shipped
from logwitness.reporting.comparison import show_results
from logwitness.reporting.html.findings_chart import findings_chart
from logwitness.sim.scenario.schema import scenario_schema
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.hop import presets

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NOT_RUN = re.compile(r"^make |benchmarks/|# about a minute")


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python)", text_of(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command, status=0):
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert ran.returncode == status, (command, ran.stderr)
        return ran.stdout

    printed = ""
    for language, block in BLOCK.findall(text_of(page)):
        if language == "yaml":
            (tmp_path / block.split()[1]).write_text(block, encoding="utf-8")
        elif language == "json":
            (tmp_path / "log.jsonl").write_text(block, encoding="utf-8")
        elif language == "python":
            run(sys.executable, "-c", block)
        elif language == "sh":
            lines = [line for line in block.splitlines() if not NOT_RUN.search(line)]
            printed = "".join(run("sh", "-c", line, status=int("# exits 1" in line)) for line in lines)
        elif language == "text" and page.name == "tutorial.md":
            assert [part for part in block.split("...\n") if part not in printed] == []


def test_the_record_that_the_architecture_follows_is_real(cli, tmp_path):
    page = text_of(ROOT / "docs/architecture.md")
    (tmp_path / "tour.yaml").write_text(dict(BLOCK.findall(page))["yaml"], encoding="utf-8")
    cell = tmp_path / "tour/cells" / logwitness.run("tour.yaml", out="tour").outcome().cells[0]
    seen = cli("explain", cell, 0).prose + text_of(cell / "stores/a.jsonl") + text_of(cell / "truth/ledger.jsonl")
    shown = re.findall(r"(?m)^   ```text\n   (.*)$", page)
    assert len(shown) == 4
    assert [line for line in shown if line not in seen] == []


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]+(?:/|\.py))`", text_of(ROOT / "docs/architecture.md"))
    assert len(named) > 30
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.fixture(scope="module")
def main_job():
    return logwitness.run("isolation", workers=2)


def test_the_readme_shows_what_the_main_job_gives(main_job):
    assert show_results(main_job).startswith(dict(BLOCK.findall(text_of(ROOT / "README.md")))["text"])

    def words(svg):
        return re.findall(r">([^<]+)</text>", svg)

    assert words(findings_chart(main_job).svg()) == words(text_of(ROOT / "docs/isolation.svg")) != []


def test_the_main_job_is_good_to_half_a_point_and_agrees_with_the_long_run(main_job):
    for row in main_job.results:
        assert max(row.unjudgeable.high - row.unjudgeable.value, row.unjudgeable.value - row.unjudgeable.low) <= 0.005

    # In percent, from the stores' Markov chains and every pattern of evidence, worked out without the simulator.
    long_run = {
        "unjudgeable": (10.32, 2.80, 1.06),
        "receipt_only": (0.34, 24.3, 0.07),
        "wrong": (2.59, 5.62, 2.78),
        "accused": (0.95, 3.78, 0.98),
        "right": (87.15, 91.92, 96.17),
    }
    for metric, figures in long_run.items():
        for topology, percent in zip(("shared", "separate", "mirrored"), figures, strict=True):
            estimate = main_job.row(topology, receipts=True).metrics[metric]
            assert estimate.holds(percent / 100), (topology, metric)


@pytest.mark.parametrize("schema", [scenario_schema(), json_schema(Policy, "policy")], ids=["scenario", "policy"])
def test_every_key_and_shipped_name_is_in_the_manual(schema):
    quoted = " ".join(re.findall(r"`([^`\n]+)`", " ".join(map(text_of, PAGES))))
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model.get("properties", ())}
    names = {*keys, *FAULT_KINDS, *presets(), *shipped("scenario"), *shipped("policy")}
    assert names - set(re.findall(r"[\w-]+", quoted)) == set()


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", text_of(linked).lower())
                assert anchor in [heading.replace(" ", "-") for heading in headings], (page.name, anchor)


def test_the_schema_describes_a_key_by_the_docstring_under_its_field():
    fault, match = scenario_schema()["$defs"]["Fault"], json_schema(Policy, "policy")["$defs"]["Match"]
    assert fault["properties"]["mttr"]["description"] == "The mean time down."
    assert fault["properties"]["max_size"]["description"] == "size_limit: Larger records are discarded."
    assert match["properties"]["from"]["description"].startswith("Who said it")
