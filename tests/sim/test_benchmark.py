import csv
import json

import pytest
from helpers import everyone, files_of, read_lines, scenario

import logwitness


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    return folder, logwitness.run("benchmark", out=folder)


@pytest.fixture(scope="module")
def episodes(benchmark):
    return read_lines(logwitness.export(benchmark[0], format="jsonl").folder / "episodes.jsonl")


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_nine_settings_by_four_rules_on_the_five_test_seeds(benchmark):
    results = benchmark[1]
    assert len(results.results) == 36
    assert {outcome.threshold for outcome in results.outcomes} == {0.1}
    for row in results.results:
        assert list(row.parameters) == ["loss", "outage"]
        assert [values["seed"] for values in row.per_seed] == [44, 55, 66, 77, 88]
        assert sum(values["cost"] for values in row.per_seed) / 5 == pytest.approx(row.cost.value)


@pytest.mark.slow
def test_an_outage_episode_has_at_least_a_26_percent_chance_and_is_always_flagged(episodes):
    dark = [row for row in episodes if all(row["duties"][r]["finding"] == "unknown" for r in ("executor", "verifier"))]
    assert sum(not row["truth"]["gap"] for row in dark) > 1000
    assert min(row["verdicts"]["probability"]["probability"] for row in dark) == pytest.approx(0.2643, abs=5e-5)
    assert {row["verdicts"]["probability"]["verdict"] for row in dark} == {"gap"}


def test_the_exported_episodes_give_back_the_results(benchmark, episodes):
    assert len(episodes) == 18_000
    for row in benchmark[1].rows(loss=0.15, outage=0.25):
        calls = [
            (e["verdicts"][row.rule], e["truth"]["skipped"]) for e in episodes if e["parameters"] == row.parameters
        ]
        called = [(call["blame"], skipped) for call, skipped in calls if call["verdict"] == "gap"]
        right = sum((skipped in blame) / len(blame) for blame, skipped in called)
        assert sum(bool(s) for _, s in called) / sum(bool(s) for _, s in calls) == pytest.approx(row.recall.value)
        assert right / len(called) == pytest.approx(row.blame_right.value)
        assert (len(called) - right) / 2000 == pytest.approx(row.innocent_blamed.value)


@pytest.mark.slow
def test_the_csv_and_the_card(benchmark, tmp_path, cli):
    assert "18,000 episodes" in cli("export", benchmark[0], "--out", "one").out
    assert len(read_csv(tmp_path / "one/episodes.csv")) == 18_000
    assert len(read_csv(tmp_path / "one/metrics.csv")) == 180
    assert "| `episodes.csv` | 18,000 |" in (tmp_path / "one/README.md").read_text()
    before = files_of(tmp_path / "one")
    assert cli("export", benchmark[0], "--out", "one").status == 0
    assert files_of(tmp_path / "one") == before


def test_export_keeps_off_other_people_s_files(benchmark, tmp_path, cli):
    (tmp_path / "README.md").write_text("mine")
    assert cli("export", benchmark[0], "--out", ".").status == 2
    assert files_of(tmp_path) == {"README.md": b"mine"}


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    names = ['=HYPERLINK("x")', "+1", "-a", "@b", "1e3", "2024-01-02", "TRUE"]
    topologies = {name: {"stores": "db", "routes": everyone("db")} for name in [*names, "plain, ü"]}
    logwitness.run(scenario(topologies=topologies, episodes=1, name="<script>*x*"), out=tmp_path)
    for table in ("episodes", "metrics"):
        written = {row["topology"] for row in read_csv(logwitness.export(tmp_path).folder / f"{table}.csv")}
        assert written == {"plain, ü", *(f"'{name}" for name in names)}
    assert r"# \<script\>\*x\*" in (tmp_path / "dataset/README.md").read_text()


@pytest.mark.slow
def test_a_tuned_threshold_comes_from_the_tuning_seeds_alone(tmp_path):
    def thresholds(**overrides):
        return [
            outcome.threshold for outcome in logwitness.run("benchmark", {"threshold": "tuned", **overrides}).outcomes
        ]

    tuned = thresholds(seeds=[44])
    assert tuned == thresholds(seeds=[55]) != thresholds(seeds=[44], tune_seeds=[1])
    with pytest.raises(logwitness.InputError, match="seed 44 is both tuned on and tested on"):
        thresholds(tune_seeds=[11, 44])

    results = logwitness.run("benchmark", {"threshold": "tuned", "seeds": 44, "loss": 0.3, "outage": 0}, out=tmp_path)
    manifest = json.loads((tmp_path / "cells" / results.outcome().cells[0] / "manifest.json").read_text())
    assert manifest["beliefs"]["tuned_threshold"] == tuned[6]


def test_a_function_or_a_class_of_one_s_own_joins_the_comparison():
    class Outlier:
        def fit(self, evidence, beliefs):
            self.usual = evidence.not_done.sum(axis=1).mean()

        def __call__(self, evidence, beliefs):
            return evidence.not_done.sum(axis=1) > self.usual

    rules = {"majority": lambda evidence, beliefs: (evidence.not_done >= 2).any(axis=1), "outlier": Outlier}
    results = logwitness.run("benchmark", {"loss": 0.15, "outage": 0}, rules=rules, workers=2)
    assert results.row(rule="majority").recall == results.row(rule="missing_done").recall
    assert 0.8 < results.row(rule="outlier").recall.value < 1
