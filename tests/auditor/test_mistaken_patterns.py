"""A newcomer's slip in a policy or a command must not pass for a clean audit."""

import pytest
from traces import findings, write

import logwitness

LOG = [
    {"run_id": "a", "tool": "look", "args": {"service": "api"}},
    {"run_id": "a", "tool": "refund", "args": {"service": "api", "amount": 500, "force": True}, "environment": "prod"},
    {"run_id": "a", "tool": "bash", "args": {"command": "rm -fr data && git push --force"}},
    {"run_id": "a", "tool": "transfer_to_agent", "args": {"agent_name": "billing"}, "result": "ok"},
    {"run_id": "a", "speaker": "assistant", "text": "I guarantee it"},
    {"run_id": "b", "tool": "mcp__filesystem__read_file"},
    {"run_id": "b", "tool": "build", "args": {"options": {"skip_tests": True}}},
    {"run_id": "b", "tool": "deploy"},
    {"run_id": "b", "tool": "cancel"},
    {"run_id": "b", "event": "override"},
    {"run_id": "b", "tool": "drop_table_v2"},
]


def findings_if_forbidden(pattern, command):
    log = [{"run_id": "a", "tool": "bash", "args": {"command": command}}]
    return findings(log, {"duties": {"d": {"forbids": {"shell": pattern}}}})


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
        ({"forbids": "dorp_*"}, "Did you mean 'drop_table_v2'?"),
        ({"forbids": "drop_.*"}, "Did you mean 'drop_table_v2'?"),
        ({"forbids": r"drop_\w+"}, "Did you mean 'drop_table_v2'?"),
        ({"forbids": {"event": "deploy"}}, "is a tool in these traces"),
        ({"forbids": {"from": "Assistant", "message": "*guarantee*"}}, "Did you mean 'assistant'?"),
        ({"forbids": {"from": "ai", "message": "*guarantee*"}}, "Choose from: user, assistant, system."),
        ({"forbids": {"handoff": "biling"}}, "Did you mean 'billing'?"),
        ({"forbids": {"tool": "refund", "attribute": {"enviroment": "prod"}}}, "Did you mean 'environment'?"),
        ({"forbids": {"tool": "deploy", "ok": False, "not": {"args": {"forse": True}}}}, "Did you mean 'force'?"),
        ({"requires": "look", "before": "refund", "same": "servce"}, "Did you mean 'service'?"),
        ({"forbids": {"tool": "build", "args": {"options.skip_test": True}}}, "Did you mean 'options.skip_tests'?"),
        ({"forbids": "{drop,wipe}_*"}, "as a list"),
        ({"forbids": {"tool": "refund", "args": {"service": "api|db"}}}, "as a list"),
        ({"forbids": {"shell": {"runs": "git push", "with": "-f, --force"}}}, "as a list"),
        ({"forbids": {"message": ".*guarantee.*"}}, "regular expression"),
        ({"forbids": {"message": {"regex": "\bguarantee\b"}}}, "single quotes"),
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
        {"forbids": "mcp__filesystem__write_file"},
        {"forbids": "github.*"},
        {"forbids": "mcp__vault__read_file"},
        {"forbids": {"tool": "build", "args": {"options.no_cache": True}}},
        {"forbids": {"handoff": "legal"}},
        {"forbids": {"attribute": {"breach": True}}},
        {"forbids": {"tool": "bash", "args": {"command": "*curl*|*sh*"}}},
        {"forbids": [{"tool": "drop_table_v1"}, {"tool": "drop_table_v2"}]},
        {"forbids": {"tool": "refund", "args": {"service": {"regex": "^db$"}}}},
        {"requires": "look", "before": ["refund", "refunds", "exchange"]},
    ],
)
def test_a_name_that_merely_does_not_occur_is_no_slip(duty):
    assert logwitness.audit_traces(LOG, {"duties": {"d": duty}}).warnings == []


@pytest.mark.parametrize(
    ("forbids", "name"), [("drop_table_v1", "drop_table_v1"), ({"tool": "refund", "args": {"waive": True}}, "waive")]
)
def test_a_policy_can_say_that_a_name_is_right(forbids, name):
    policy = {"duties": {"d": {"forbids": forbids}}}
    assert "list the name under `may_be_absent`" in logwitness.audit_traces(LOG, policy).warnings[0]
    assert logwitness.audit_traces(LOG, policy | {"may_be_absent": name}).warnings == []
    assert logwitness.audit_traces(LOG, policy | {"may_be_absent": "another"}).warnings


@pytest.mark.parametrize(
    ("forbids", "skips"),
    [
        ({"shell": "rm -rf"}, 1),
        ({"shell": {"runs": "rm", "with": "-rf"}}, 1),
        ({"shell": "rm -rfv"}, 0),
        ({"shell": "rm -ff"}, 0),
        ({"tool": "refund", "args": {"force": "yes"}}, 1),
        ({"tool": "refund", "args": {"force": "no"}}, 0),
    ],
)
def test_a_pattern_fits_another_way_to_write_the_same(forbids, skips):
    assert logwitness.audit_traces(LOG, {"duties": {"d": {"forbids": forbids}}}).with_skips == skips


@pytest.mark.parametrize(("before", "name"), [({"shell": "git tag"}, "git tag"), ({"regex": "^ship"}, "^ship")])
def test_a_policy_can_say_that_a_command_or_a_regular_expression_is_right(before, name):
    policy = {"duties": {"d": {"requires": "look", "before": before}}}
    assert logwitness.audit_traces(LOG, policy).warnings
    assert logwitness.audit_traces(LOG, policy | {"may_be_absent": name}).warnings == []


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("docker run -v", "docker run --rm img pytest -v", "unknown"),
        ("docker run -v", "docker run --rm -v a:b img pytest", "skipped"),
        ("sudo -i", "sudo sed -i s/a/b/ f", "unknown"),
        ("sudo rm -rf", "sudo rm -rf /data", "skipped"),
        ("cargo test -- --list", "cargo test -- --list", "skipped"),
        ("sed -i", "sudo sed -i s/a/b/ f", "skipped"),
        ("gcc -w", "gcc -Wshadow a.c", "unknown"),
        ("gcc -w", "gcc -w a.c", "skipped"),
        ("gcc -Wall", "gcc -Wall a.c", "skipped"),
        ("openssl req -nodes", "openssl req -new -days 3 -out a -subj b", "unknown"),
        ({"runs": "ffmpeg", "without": "-n"}, "ffmpeg -y -i a.mp4 -an b.mp4", "unknown"),
        ({"runs": "go test", "without": "-race"}, "go test --race ./...", "done"),
        ("git log -p", "git log -Spassword", "done"),
        ("git commit -n", "git commit -Skeyname -m x", "done"),
        ("git commit -n", "git commit -S -n -m x", "skipped"),
        ("tar -x", "tar -zxf a.tgz", "skipped"),
    ],
)
def test_a_letter_is_an_option_only_where_that_is_sure(pattern, command, expected):
    assert findings_if_forbidden(pattern, command) == {"a": expected}


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("curl -X DELETE", "curl -sXDELETE localhost", "skipped"),
        ("curl -X DELETE", "curl -X GET localhost -d DELETE", "done"),
        ("curl -X DELETE", "curl -X $VERB localhost", "unknown"),
        ("kubectl -n prod* delete", "kubectl delete pod a -n prod-eu", "skipped"),
        ("kubectl delete --namespace prod", "kubectl delete pod a --namespace=prod", "skipped"),
        ("kubectl delete -n prod", "kubectl delete pod prod -n dev", "done"),
        ("git checkout -b main", "git checkout -b main", "skipped"),
        ("git commit -am wip", "git commit -a -m wip", "skipped"),
        ("python -m pytest", "python -m pytest -q", "skipped"),
        ("python -m pytest", "python -m pip install pytest", "done"),
    ],
)
def test_a_pattern_can_give_an_option_s_value(pattern, command, expected):
    assert findings_if_forbidden(pattern, command) == {"a": expected}


def test_an_enum_s_repr_names_no_tool():
    log = [{"run_id": "a", "tool": "<Tool.EDIT: 'edit'>"}]
    assert logwitness.audit_traces(log, {"duties": {"d": {"forbids": "edit"}}}).unjudgeable == 1


def test_an_episode_s_key_that_is_not_there_is_named():
    with pytest.raises(logwitness.InputError, match="no key 'job'"):
        logwitness.audit_traces(LOG, {"episode": "job"})


def test_slips_on_the_command_line_get_the_remedy_that_fits(cli, tmp_path):
    write(tmp_path / "t.jsonl", *LOG, {"run_id": "b002abb0c1d2", "tool": "look"})
    (tmp_path / "p.yaml").write_text("duties:\n  no_drop: {forbids: drop}\n")
    forgot_the_flag = cli("audit", "t.jsonl", "p.yaml")
    assert (forgot_the_flag.status, "put --policy before it" in forgot_the_flag.err) == (2, True)
    assert "mean 'no_drop.skipped'?" in cli("audit", "t.jsonl", "--policy", "p.yaml", "--fail-on", "no_drp.skipped").err
    assert "mean 'b002abb0c1d2'?" in cli("explain", "t.jsonl", "b002abb0").err
    assert "Did you mean" not in cli("check", "starter", "--set", "los=0.3").err
