import json
import shutil
from xml.etree import ElementTree

import pytest
from helpers import everyone, files_of, outage, scenario, shared
from playwright.sync_api import sync_playwright
from traces import LOOK_FIRST, chat, write

import logwitness
from logwitness.base.shipped import shipped

MARKUP = '<img src=x onerror="alert(1)"></svg><b id=injected>{{7*7}}'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails if it logs an error, asks for anything or is wider than a phone."""
    page, trouble = browser.new_page(viewport={"width": 375, "height": 800}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_(path):
        page.goto(path.as_uri())
        assert trouble == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.locator("script, img, #injected").count() == 0
        page.set_viewport_size({"width": 1000, "height": 800})
        return page

    yield open_
    page.close()


def figures(page, table):
    cells = (
        "rows => rows.map(row => [...row.querySelectorAll('[data-value]')].map(td => [{...td.dataset}, "
        "td.textContent]))"
    )
    return page.eval_on_selector_all(f"table[data-name='{table}'] tbody tr", cells)


@pytest.mark.slow
def test_the_charts_are_drawn_and_the_numbers_are_those_of_the_results(tmp_path, visit):
    logwitness.run("isolation", {"episodes": 400}, out=tmp_path)
    page, results = visit(logwitness.report(tmp_path)), json.loads((tmp_path / "results.json").read_text())

    metrics = ["recall", "fpr", "review", "cost", "blame_right", "innocent_blamed"]
    for cells, row in zip(figures(page, "rules"), results["results"], strict=True):
        assert [{key: float(text) for key, text in exact.items()} for exact, _ in cells] == [row[m] for m in metrics]
    for cells, row in zip(figures(page, "rates"), results["results"][::5], strict=True):
        assert float(cells[0][1].partition("%")[0]) == pytest.approx(100 * row["unjudgeable"]["value"], abs=0.051)

    metrics = ["receipt_only", "wrong", "accused", "right"]
    for cells, row in zip(figures(page, "findings"), results["results"][::5], strict=True):
        assert [{key: float(text) for key, text in exact.items()} for exact, _ in cells] == [row[m] for m in metrics]
    assert page.locator("figure[data-name=findings] .wide .mark-rect.role-mark path").count() == 6 * 5
    assert "rest on a receipt alone" in page.inner_text("#answer li")
    terms = page.locator("#terms dt").all_inner_texts()
    assert {"receipt only", "wrong finding", "false accusation", "wholly right"} <= set(terms)

    points = page.locator("figure[data-name=rates] .wide .mark-symbol.role-mark path")
    assert points.count() == 12
    across = [point.bounding_box()["x"] for point in points.all()][::2]
    rates = [row["unjudgeable"]["value"] for row in results["results"][::5]]
    assert sorted(range(6), key=across.__getitem__) == sorted(range(6), key=rates.__getitem__)
    assert page.locator("figure").count() == 9
    assert all(
        marks.count() for marks in (figure.locator(".wide .role-mark > *") for figure in page.locator("figure").all())
    )
    assert page.locator(".diagram").count() == 3
    assert page.locator(".diagram .weak").count() == 1


@pytest.mark.slow
def test_it_opens_with_a_recommendation_in_which_the_three_standings_look_different(tmp_path, visit):
    topologies = {f"q{n}": shared(outage(per_episode=chance)) for n, chance in enumerate((0.5, 0.2, 0.01))}
    logwitness.run(scenario(topologies=topologies), out=tmp_path, require=["unjudgeable<20%"])
    page = visit(logwitness.report(tmp_path))
    headings = page.locator("h2").all_inner_texts()
    assert (headings[0], headings[-3]) == ("Recommendation PASSES", "Audit rules")
    assert page.inner_text("#recommendation p").startswith("Choose q2.")
    looks = page.eval_on_selector_all(
        "td .badge",
        "all => all.map(it => [it.textContent, getComputedStyle(it).backgroundColor, "
        "getComputedStyle(it, '::before').content])",
    )
    texts, colours, signs = zip(*looks, strict=True)
    assert (texts, len(set(colours)), len(set(signs))) == (("FAILS", "CANNOT TELL", "PASSES"), 3, 3)
    assert page.locator("figure[data-name=sensitivity] .wide .mark-rect.role-mark path").count() == 2 * 4


@pytest.mark.slow
def test_markup_in_a_name_is_shown_as_text(tmp_path, visit):
    topology = {
        "stores": [MARKUP],
        "routes": everyone(MARKUP),
        "faults": [outage(stores=MARKUP, mtbf="50s", mttr="20s")],
    }
    logwitness.run(scenario(topologies={MARKUP: topology}, name=MARKUP, parameters={MARKUP: [1, 2, 3]}), out=tmp_path)
    page = visit(logwitness.report(tmp_path))
    assert page.inner_text("h1") == page.inner_text(".card h3") == MARKUP
    assert all(ElementTree.parse(chart) for chart in (tmp_path / "charts").glob("*.svg"))


@pytest.mark.slow
def test_an_audit_s_report_has_its_review_queue_and_shows_a_trace_s_markup_as_text(cli, tmp_path, visit):
    doubtful = chat(MARKUP, "write", id=MARKUP)
    del doubtful["messages"][2]
    (
        write(tmp_path / "t.jsonl", doubtful, chat(("write", {"html": MARKUP}), id="b")),
        write(tmp_path / "p.yaml", LOOK_FIRST),
    )
    assert cli("audit", "t.jsonl", "--policy", "p.yaml", "--report", "r.html", "--json").json["unjudgeable"] == 1
    page = visit(tmp_path / "r.html")
    assert page.locator("table[data-name=review] td").all_inner_texts() == [
        f"{MARKUP}\nt.jsonl:1",
        "look",
        f"a call of {MARKUP} has no result",
    ]
    assert page.locator("section:has([data-name=review]) > p").last.inner_text() == (
        "To mend the above: Audit it together with another copy of the log."
    )
    assert page.locator("details.card").count() == 2
    assert cli("audit", "t.jsonl", "--report", "p.yaml").status == 2


@pytest.mark.parametrize(
    ("name", "overrides", "has", "lacks"),
    [
        ("benchmark", {"episodes": 30}, ["Sweeps", "Audit rules"], ["Trajectories", "Outages over time"]),
        ("trajectories", {"episodes": 60}, ["Trajectories", "Outages over time"], ["Sweeps"]),
        ("isolation-limits", {"joint": 0, "loss": 0}, ["break-even"], ["Periods of"]),
        (
            "production",
            {
                "sample": 1000,
                "interarrival": "20s",
                "replicas": 1,
                "topologies.standby-joint": shared(),
                "rules": "triage",
            },
            ["Periods of 30d", "in ⚠ zone-a"],
            ["opened up"],
        ),
    ],
)
@pytest.mark.slow
def test_it_shows_only_the_parts_that_the_run_has(tmp_path, name, overrides, has, lacks):
    assert name in shipped("scenario")
    logwitness.run(name, overrides, out=tmp_path)
    html = logwitness.report(tmp_path).read_text(encoding="utf-8")
    assert [part in html for part in has + lacks] == [True] * len(has) + [False] * len(lacks)


@pytest.mark.slow
def test_charts_export_and_the_same_run_gives_the_same_report(cli, tmp_path):
    for out in ("a", "b"):
        assert cli("run", "benchmark", "--episodes", 20, "--out", out, "--report", "--no-stores").out.endswith(
            "report.html\n"
        )
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b")
    assert (tmp_path / "a/charts/rules.png").read_bytes().startswith(b"\x89PNG")
    assert "false alarms" in (tmp_path / "a/charts/rules.svg").read_text(encoding="utf-8")
    assert not list((tmp_path / "a").rglob("*.jsonl"))


@pytest.mark.slow
def test_its_size_does_not_grow_with_the_episodes(tmp_path):
    sizes = []
    for episodes in (3000, 30_000):
        logwitness.run(scenario(shared(outage(mtbf="20s", mttr="2s")), episodes=episodes), out=tmp_path)
        sizes.append(logwitness.report(tmp_path).stat().st_size)
    assert sizes[1] < 1.1 * sizes[0] < 1_000_000


def test_replay_has_a_report_too(cli, tmp_path):
    (
        write(tmp_path / "t.jsonl", *(chat("look", "write", id=n) for n in range(9))),
        write(tmp_path / "p.yaml", LOOK_FIRST),
    )
    assert cli("replay", "t.jsonl", "--policy", "p.yaml", "--scenario", "lossy", "--report", "r.html").status == 0
    assert "Findings on the replayed traces" in (tmp_path / "r.html").read_text(encoding="utf-8")
