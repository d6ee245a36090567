"""The manual names what exists, and all of it."""

import re

import pytest
from helpers import ROOT
from manual import PAGES, page_id, text_of

from logwitness.base.shipped import shipped
from logwitness.sim.results.metrics import METRICS
from logwitness.stores.faults import FAULT_KINDS
from logwitness.stores.hop import presets


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("faults.md", FAULT_KINDS),
        ("presets.md", presets()),
        ("commands.md", shipped("scenario")),
        ("policies.md", shipped("policy")),
        ("results.md", [metric.name for metric in METRICS]),
    ],
)
def test_every_name_is_on_its_page(page, names):
    assert set(names) - set(re.findall(r"`([\w-]+)`", text_of(ROOT / "docs" / page))) == set()


def test_the_commands_are_listed_in_the_order_and_the_groups_of_the_help(cli):
    listed = re.findall(r"(?m)^\| (?:\*\*(.+?)\*\*|`([a-z-]+)[ `])", text_of(ROOT / "docs/commands.md").split("## ")[0])
    helped = re.findall(r"(?m)^(?:╭─ (.+?) ─|│ ([a-z][a-z-]+) )", cli("--help").out)
    assert len(listed) > 16
    assert helped[: len(listed)] == listed


def test_the_readme_links_to_every_page():
    assert [page for page in PAGES[1:] if f"({page_id(page)})" not in text_of(PAGES[0])] == []


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(linked).lower())
            assert anchor in [heading.replace(" ", "-") for heading in headings], (target, anchor)


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]+(?:/|\.py))`", text_of(ROOT / "docs/architecture.md"))
    assert len(named) > 30
    assert [path for path in named if not (ROOT / path).exists()] == []
