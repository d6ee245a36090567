"""The shortcuts that keep long episodes linear give what trying every pair gives."""

import random

import pytest
from traces import chat, findings, write

from logwitness.auditor.policy import candidates
from logwitness.auditor.policy.findings import judge
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.traces import documents
from logwitness.auditor.traces.episode import Episode
from logwitness.auditor.traces.steps import Step

DUTIES = [
    Duty.model_validate({"requires": {"tool": requires, "ok": True}, order: "write", **same})
    for requires in ("look", "*")
    for order in ("before", "since_last")
    for same in ({}, {"same": "path"})
]


def random_step(chance, place, tools):
    step = Step("tool", chance.choice(tools), ok=chance.choice([True, True, False, None]))
    step.args = chance.choice([None, {"path": "a"}, {"path": "b"}, {"path": "b"}, {"other": 1}])
    step.lane = chance.choice([None, -1, -2, "one seal", "another"])
    if step.lane is not None:
        step.first, step.last = place - chance.choice([0, 3]) * isinstance(step.lane, str), place
    if step.lane is None or chance.random() < 0.7:
        step.end = place // 2 + chance.choice([0, 0, -4])
        step.start = step.end - (0 if isinstance(step.lane, int) else chance.choice([0, 5]))
    return step


@pytest.mark.parametrize("duty", DUTIES)
def test_the_shortlist_changes_no_finding(monkeypatch, duty):
    chance, found = random.Random(13), set()
    for _ in range(150):
        size = chance.randrange(2, 80)
        edge = chance.choice([0, 3, size - 3, size])
        steps = [random_step(chance, n, ["look"] * 3 + ["write"] * (abs(n - edge) < 4)) for n in range(size)]
        judged = []
        for limit in (0, size):
            monkeypatch.setattr(candidates, "ALL_ARE_TRIED_UP_TO", limit)
            judgement = judge("d", duty, Episode("e", steps))
            judged.append((judgement.possible, judgement.breaches))
        assert judged[0] == judged[1]
        found.add(judgement.finding)
    assert len(found) >= 3


@pytest.mark.parametrize("arguments", [lambda n: {"path": n}, lambda n: {"path": 1}, lambda n: None])
def test_the_pairs_that_are_tried_grow_with_the_steps(monkeypatch, arguments):
    tried, before = [], candidates.before
    monkeypatch.setattr(candidates, "before", lambda *pair: tried.append(1) or before(*pair))
    tools = ["write"] * 1000 + ["look"] * 1000
    steps = [
        Step("tool", tool, ok=True, args=arguments(n % 1000), lane=1, first=n, last=n) for n, tool in enumerate(tools)
    ]
    assert len(judge("d", DUTIES[1], Episode("e", steps)).breaches) == 1000
    assert len(tried) <= 10_000


def test_documents_with_one_id_are_not_compared_in_pairs(tmp_path, monkeypatch):
    compared = []

    class Counted(set):
        def __le__(self, other):
            compared.append(1)
            return super().__le__(other)

    monkeypatch.setattr(documents, "set", Counted, raising=False)
    runs = [chat(("look", {"n": n}), id="x") for n in range(300)]
    assert len(findings(write(tmp_path / "t.jsonl", *runs, *runs))) == 300
    assert 300 <= len(compared) <= 600
