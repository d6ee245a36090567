from collections import Counter

import pytest
import structlog
from helpers import first_episode, read_lines, run_cell

import logwitness


def test_an_episode_passes_down_the_chain_and_back(tmp_path):
    agents = {"roles": ["a", "b", "c", "d"], "fields": 1, "receipts": True}
    cell = run_cell(tmp_path, {"stores": "db", "routes": dict.fromkeys("abcd", "db")}, agents=agents)
    records = read_lines(cell / "stores/db.jsonl")
    assert first_episode(cell) == [
        (2, "a", "field", "a"),
        (4, "b", "field", "b"),
        (4, "b", "receipt", "a"),
        (6, "c", "field", "c"),
        (6, "c", "receipt", "b"),
        (8, "d", "field", "d"),
        (8, "d", "receipt", "c"),
        (8, "a", "receipt", "d"),
    ]
    assert {r["episode"] for r in records if r["time"] == 8} == {0, 2, 4, 6}, "episodes overlap"
    assert len({r["id"] for r in records}) == len(records) == 200 * 8


@pytest.mark.slow
def test_skips_and_mistakes_come_at_their_rates(tmp_path):
    cell = run_cell(tmp_path, episodes=6000, agents={"receipts": True})
    skipped = [row["skipped"] for row in read_lines(cell / "truth/episodes.jsonl")]
    shares = {role: n / 6000 for role, n in Counter(skipped).items()}
    assert shares == pytest.approx(
        {None: 0.65} | dict.fromkeys(["planner", "executor", "verifier"], 0.35 / 3), abs=0.02
    )
    for kind in ("field", "receipt"):
        records = [r for r in read_lines(cell / "stores/db.jsonl") if r["kind"] == kind]
        right = [r["ok"] == (skipped[r["episode"]] != r["name"]) for r in records]
        assert sum(right) / len(right) == pytest.approx(0.9, abs=0.01)


def test_receipts_and_more_episodes_change_no_field(tmp_path):
    agents = {"work": {"exponential": "3s"}}
    plain = run_cell(tmp_path / "a", episodes=100, record_loss=0.2, agents=agents)
    fuller = run_cell(tmp_path / "b", episodes=150, record_loss=0.2, agents=agents | {"receipts": True})
    fields = [r for r in read_lines(fuller / "stores/db.jsonl") if r["kind"] == "field" and r["episode"] < 100]
    assert fields == read_lines(plain / "stores/db.jsonl")


def test_the_host_s_structlog_set_up_is_left_alone():
    with structlog.testing.capture_logs() as captured:
        assert logwitness.run("starter", {"episodes": 5}).results
    assert captured == []
