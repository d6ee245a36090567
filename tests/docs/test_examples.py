"""The manual's examples run, and print what it shows."""

import re

import pytest
from helpers import ROOT
from manual import PAGES, Block, blocks_of, follow, page_id, shows, text_of
from servers import installed

import logwitness
from logwitness.reporting.comparison import show_results
from logwitness.reporting.html.findings_chart import findings_chart

WITH_EXAMPLES = [page for page in PAGES if {"sh", "python"} & {block.language for block in blocks_of(page)}]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_id)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    if page.name == "drill.md":
        installed("redis")
    for block, printed in follow(page, tmp_path):
        assert shows(block, printed), f"The page shows:\n{block.text}\nBut this was printed:\n{printed}"


@pytest.mark.parametrize("page", sorted((ROOT / "docs/guides").glob("*.md")), ids=page_id)
def test_every_guide_shows_output(page):
    assert any(block.language.startswith("output") for block in blocks_of(page))


def test_output_that_has_changed_is_noticed():
    printed = "lost 12%\nmore\nholds\n"
    assert shows(Block("output", "lost 12%\n...\nholds\n"), printed)
    assert not shows(Block("output", "lost 13%\n"), printed)
    assert not shows(Block("output", "holds\n...\nlost 12%\n"), printed)
    assert shows(Block("output varies", "lost  9.5%\n"), printed)
    assert not shows(Block("output varies", "kept 12%\n"), printed)


def test_the_record_that_the_architecture_follows_is_real(cli, tmp_path):
    page = ROOT / "docs/architecture.md"
    (tmp_path / "tour.yaml").write_text(dict(blocks_of(page))["yaml"], encoding="utf-8")
    cell = tmp_path / "tour/cells" / logwitness.run("tour.yaml", out="tour").outcome().cells[0]
    seen = cli("explain", cell, 0).prose + text_of(cell / "stores/a.jsonl") + text_of(cell / "truth/ledger.jsonl")
    shown = re.findall(r"(?m)^   ```text\n   (.*)$", text_of(page))
    assert len(shown) == 4
    assert [line for line in shown if line not in seen] == []


@pytest.fixture(scope="module")
def main_job():
    return logwitness.run("isolation", workers=2)


@pytest.mark.slow
def test_the_readme_shows_what_the_main_job_gives(main_job):
    first_output = next(block for block in blocks_of(ROOT / "README.md") if block.language == "output")
    assert show_results(main_job).startswith(first_output.text)

    def words(svg):
        return re.findall(r">([^<]+)</text>", svg)

    assert words(findings_chart(main_job).svg()) == words(text_of(ROOT / "docs/isolation.svg")) != []


@pytest.mark.slow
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
