"""Regular expressions, `any` and `not`."""

import itertools

import pytest
from traces import chat, findings, rows_of, write

import logwitness
from logwitness.auditor.policy.match import Match, as_written
from logwitness.auditor.policy.patterns import Regex, glob_test, text_fits
from logwitness.auditor.readers.redaction import USUAL_REDACTION
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import InputError
from logwitness.base.record import TOOL


def forbids(match):
    return {"duties": {"duty": {"forbids": match}}}


@pytest.mark.parametrize(
    ("match", "finding"),
    [
        ({"regex": "^pa"}, "skipped"),
        ("^pa", "done"),
        ({"tool": ["other", {"regex": "y$"}], "args": {"sum": {"regex": r"^\d{3}$"}}}, "skipped"),
        ({"args": {"sum": {"regex": r"^\d{4}$"}}}, "done"),
        ({"result": {"regex": "PAID"}}, "skipped"),
        ({"tool": "pay", "not": {"args": {"sum": 100}}}, "done"),
        ({"tool": "pay", "not": {"args": {"sum": 7}}}, "skipped"),
        ({"tool": "pay", "not": {"args": {"to": "me"}}}, "unknown"),
        ([{"tool": "other"}, {"message": "*successfully*"}], "skipped"),
        ({"any": ["other", {"args": {"to": "me"}}]}, "unknown"),
        ({"any": [{"args": {"to": "me"}}, "pay"]}, "skipped"),
        ({"any": ["other", {"handoff": "boss"}]}, "unknown"),
    ],
)
def test_findings_and_writing_out(tmp_path, match, finding):
    path = write(tmp_path / "t.json", chat(("pay", {"sum": 100, "to": "[REDACTED]"}, "It is paid.")))
    assert findings(path, forbids(match)) == {"t": finding}
    assert findings(path, forbids(as_written(Match.model_validate(match)))) == {"t": finding}


@pytest.mark.parametrize("key", ["not", "any"])
def test_an_inner_match_says_why_it_is_unknown(tmp_path, key):
    inner = {"args": {"to": "me"}}
    path = write(tmp_path / "t.json", chat(("pay", {"to": "[REDACTED]"})))
    rows = rows_of(path, forbids({"tool": "pay", key: inner if key == "not" else [inner]}))
    assert "'to' of pay at step 2 is cut or scrubbed" in rows["t"]["duties"]["duty"]["why"]


@pytest.mark.parametrize("match", [{"not": "a"}, {"not": {"not": "a"}}, {"any": ["a", "b"]}, {"shell": "ls"}])
@pytest.mark.parametrize("kind", [None, TOOL])
def test_a_hole_may_be_anything(match, kind):
    assert Match.model_validate(match).test(Step(kind, lost="it is gone"), USUAL_REDACTION) is None


def test_what_a_regular_expression_proves_of_a_cut_value_is_true_of_the_whole():
    regexes = ["ab", "^a", "b$", r"\ba\b", "a[^ ]*b", "a(?!b)", "(?<! )b", "^[^b]*$", r"a\Z"]
    pieces, proven = ["", "a", "b", " ", "ab", "a ", " b", "b\n"], 0
    for regex, start, end in itertools.product(map(Regex, regexes), pieces, pieces):
        answer = text_fits((regex,), f"{start}█{end}", USUAL_REDACTION)
        assert answer is not False
        assert not answer or all(glob_test((regex,))(start + gone + end) for gone in pieces), (regex, start, end)
        proven += bool(answer)
    assert proven > 50


@pytest.mark.parametrize(
    ("match", "told"),
    [
        ({"tool": {"regex": "a("}}, "'a(' is not a regular expression: missing )"),
        ({"tool": {"regexp": "a"}}, "is not a pattern"),
        ({"any": []}, "is empty"),
        ({"shell": []}, "is empty"),
        ({"tool": "a", "not": {}}, "would match every step"),
        ({"shell": "git add && git push"}, "is not one simple command"),
        ({"shell": {"runs": "a", "except": "b"}}, "only narrows `writes`"),
        ({"shell": {"runs": "a", "writes": "b"}}, "a pattern of its own"),
        ({"shell": {"without": "b"}}, "nearly every command"),
        ({"shell": "a", "message": "b"}, "at once"),
    ],
)
def test_a_bad_match_is_refused(tmp_path, match, told):
    with pytest.raises(InputError) as raised:
        logwitness.audit_traces(write(tmp_path / "t.json", chat("a")), forbids(match))
    assert told in str(raised.value)
