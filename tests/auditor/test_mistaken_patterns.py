"""A newcomer's slip in a policy or a command must not pass for a clean audit."""

import pytest
from traces import write

import logwitness

LOG = [
    {"run_id": "a", "tool": "look"},
    {"run_id": "a", "tool": "refund", "args": {"service": "api", "amount": 500}},
    {"run_id": "b", "tool": "deploy"},
    {"run_id": "b", "tool": "cancel"},
    {"run_id": "b", "event": "override"},
    {"run_id": "b", "tool": "drop_table_v2"},
]


@pytest.mark.parametrize(
    ("duty", "warning"),
    [
        ({"forbids": "deplyo"}, "Did you mean 'deploy'?"),
        ({"forbids": ["wipe", "refnud"]}, "Did you mean 'refund'?"),
        ({"forbids": {"event": "overide"}}, "Did you mean 'override'?"),
        ({"requires": "look", "before": ["refund", "cancell"]}, "Did you mean 'cancel'?"),
        ({"requires": "look", "before": [{"tool": "refund"}, {"tool": "cancell"}]}, "Did you mean 'cancel'?"),
        ({"forbids": "drop_table_v1"}, "'drop_table_v1' never occurs"),
        ({"forbids": "Drop_*"}, "'Drop_*' never occurs"),
        ({"forbids": {"event": "Over*"}}, "'Over*' never occurs"),
        ({"requires": "look", "before": ["refund", "Drop_*"]}, "'Drop_*' never occurs"),
        ({"requires": "look", "before": ["refund", {"tool": {"regex": "^DROP"}}]}, "'^DROP' never occurs"),
        ({"forbids": "deploy|sql"}, "as a list"),
        ({"forbids": "deploy, sql"}, "as a list"),
        ({"forbids": {"tool": "refund", "args": {"service": "^api$"}}}, "regular expression"),
        ({"forbids": {"tool": "refund", "args": {"amount": ">100"}}}, "compares no numbers"),
    ],
)
def test_a_pattern_that_cannot_mean_what_it_says_fails_the_gate(duty, warning):
    summary = logwitness.audit_traces(LOG, {"duties": {"d": duty}})
    assert summary.with_skips == 0
    with pytest.raises(AssertionError) as failure:
        summary.fail_on("skipped")
    assert warning in str(failure.value)


@pytest.mark.parametrize(
    "duty",
    [
        {"forbids": "destroy"},
        {"forbids": {"event": "overdraft"}},
        {"forbids": "[d]eplyo"},
        {"forbids": [{"tool": "drop_table_v1"}, {"tool": "drop_table_v2"}]},
        {"forbids": {"tool": "refund", "args": {"service": {"regex": "^db$"}}}},
        {"requires": "look", "before": ["refund", "refunds", "exchange"]},
    ],
)
def test_a_name_that_merely_does_not_occur_is_no_slip(duty):
    assert logwitness.audit_traces(LOG, {"duties": {"d": duty}}).warnings == []


def test_slips_on_the_command_line_get_the_remedy_that_fits(cli, tmp_path):
    write(tmp_path / "t.jsonl", *LOG, {"run_id": "b002abb0c1d2", "tool": "look"})
    (tmp_path / "p.yaml").write_text("duties:\n  no_drop: {forbids: drop}\n")
    forgot_the_flag = cli("audit", "t.jsonl", "p.yaml")
    assert (forgot_the_flag.status, "put --policy before it" in forgot_the_flag.err) == (2, True)
    assert "mean 'no_drop.skipped'?" in cli("audit", "t.jsonl", "--policy", "p.yaml", "--fail-on", "no_drp.skipped").err
    assert "mean 'b002abb0c1d2'?" in cli("explain", "t.jsonl", "b002abb0").err
    assert "Did you mean" not in cli("check", "starter", "--set", "los=0.3").err
