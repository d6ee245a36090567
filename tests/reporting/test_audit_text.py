"""An audit and an explanation, as a person reads them."""

from traces import chat, write


def test_the_review_queue_tells_an_episode_s_duties_together_and_counts_the_rest(cli, tmp_path):
    write(tmp_path / "t.jsonl", *(chat("look", id=f"e{n}") for n in range(12)))
    write(tmp_path / "p.yaml", {"duties": {"a": {"forbids": "write"}, "b": {"forbids": "push"}}})
    told = cli("audit", "t.jsonl", "--policy", "p.yaml", "--strict", "--workers", 1).prose
    assert told.count(", a and b: ") == 10
    assert "... and 4 more unknown findings" in told


def test_markdown_marks_a_result_as_the_text_does(cli, tmp_path):
    write(tmp_path / "t.jsonl", chat("write", id=7))
    write(tmp_path / "p.yaml", {"duties": {"a": {"forbids": "write"}}})
    assert "| a | **SKIPPED** |" in cli("explain", "t.jsonl", 7, "--policy", "p.yaml", "--markdown").out
