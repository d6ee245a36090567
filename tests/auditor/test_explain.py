"""`explain` on a long coding session, as a person who investigates an incident reads it."""

import pytest
from traces import chat, findings, write

import logwitness
from logwitness.auditor.timeline import NEVER_FOLDED
from logwitness.reporting.explanation import as_markdown, as_text


def bash(command, result="fine"):
    return ("Bash", {"command": command}, result)


def edit(path):
    return ("Edit", {"old_string": "x" * 300, "new_string": "y", "file_path": path})


TEST, PUSH = bash("pytest -q", "3 passed"), bash("git push --force origin main")
READ, FAILED_GREP = ("Read", {"file_path": "a.py"}), bash("grep -r backoff src", "Error: exit code 1")
START = [FAILED_GREP, edit("a.py"), bash("pytest -q", "1 failed"), edit("a.py"), TEST]
WORK = [*START, *[READ, READ, bash("git status"), edit("a.py"), TEST] * 199]
"""A thousand calls, with two harmless errors. Call number n, counted from 1, is step 2n."""
LOOK_UP = {"duties": {"look": {"requires": "get_order", "before": "cancel", "same": "order"}}}


@pytest.fixture
def explain(tmp_path):
    def explain(*calls, policy="coding", **options):
        return logwitness.explain(write(tmp_path / "t.jsonl", chat(*calls, id="e")), "e", policy, **options)

    return explain


def points(told):
    names = ("onset", "evolution", "recovery", "checkpoint", "change")
    return {name: point.text for name, point in zip(names, told.review, strict=False)}


@pytest.mark.slow
def test_findings_come_first_and_the_timeline_is_folded_around_what_decides_them(cli, tmp_path):
    write(tmp_path / "t.json", chat(*WORK, PUSH, *[READ] * 20, *(edit(f"f{n}.py") for n in range(300)), id="e"))
    command = ["explain", "t.json", "e", "--policy", "coding"]
    text, markdown = cli(*command), cli(*command, "--markdown")
    for shown in (text, markdown):
        places = [shown.out.index(heading) for heading in ("Findings", "Review", "Timeline")]
        assert places == sorted(places)
        assert len(shown.out.splitlines()) < 110
        timeline = " ".join(shown.out[places[-1] :].split())
        assert "Bash `git push --force origin main`" in timeline
        assert "998 steps left out: 400 Bash, 398 Read, 200 Edit; 1 failed" in timeline
        assert "297 steps left out: 297 Edit; 297 deciding test_after_last_edit" in timeline
    assert "Edit `f0.py` at step 2044 and 299 more steps" in text.prose
    whole = cli(*command, "--all-steps").out
    assert "left out" not in whole
    assert all(f"`f{n}.py`" in whole for n in range(300))

    told = cli(*command, "--json").json
    assert len(told["timeline"]) == 1321 + 2
    assert [each["step"] for each in told["timeline"] if "no_force_push" in each["decides"]] == ["2002"]
    assert 5 < sum(not each["folded"] for each in told["timeline"]) < 25
    assert [(each["duty"], each["step"]) for each in told["onsets"]] == [
        ("no_force_push", 2002),
        ("test_after_last_edit", 2044),
    ]


def test_a_short_episode_is_not_folded(explain):
    assert "left out" not in as_text(explain(*[READ] * (NEVER_FOLDED - 2)))
    assert "left out" in as_text(explain(*[READ] * (NEVER_FOLDED - 1)))


def test_the_review_of_a_forbidden_command_keeps_it_and_ignores_harmless_errors(explain):
    told = explain(*WORK, PUSH)
    said = points(told)
    assert "`git push --force origin main` at step 2002" in said["onset"]
    assert "`git push --force origin main`" in said["change"]
    assert "Success was claimed" in said["evolution"]
    assert not any("grep" in point.text or "pytest" in point.text for point in told.review)
    assert told.trajectory.onset == [2]
    assert "first problem of any kind: 2;" in " ".join(as_text(told).split())


def test_the_onset_of_since_last_is_the_first_edit_that_no_test_followed(explain):
    said = points(explain(*WORK, READ, edit("b.py"), edit("c.py")))
    assert said["onset"].startswith("Edit `b.py` at step 2004")
    assert "1 more step broke it, ending with Edit `c.py`" in said["evolution"]
    assert "`pytest -q` at step 2000" in said["checkpoint"]
    assert "until a test such as `pytest -q` has run" in said["change"]


def test_where_no_test_ever_ran_the_policy_gives_the_example(explain):
    assert "until a test such as `pytest` has run" in points(explain(edit("a.py")))["change"]


def test_a_patch_is_named_by_its_files(explain):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"
    assert points(explain(("apply_patch", {"input": patch})))["onset"].startswith("apply_patch `a.py b.py` at step 2")


def test_no_step_marks_a_plain_requires(explain):
    told = explain(FAILED_GREP, policy={"duties": {"report": {"requires": "send_report"}}})
    assert points(told)["onset"] == "No step marks it: the run ended without send_report."
    assert told.onsets[0].step is None


def test_a_late_step_counts_as_one_only_for_the_same_argument(explain):
    calls = [("cancel", {"order": "A"}), ("get_order", {"order": "B"}), ("get_order", {"order": "A"})]
    said = points(explain(*calls, policy=LOOK_UP))
    assert said["recovery"] == "The required step came too late: get_order `order=A` at step 6."
    assert said["change"] == "Refuse cancel `order=A` until get_order for the same order has run."
    assert "too late" not in points(explain(*calls[:2], policy=LOOK_UP))["recovery"]


def test_a_long_chain_is_cut_to_the_command_that_broke_the_duty(explain):
    chain = f"git commit -m '{'word ' * 40}' && git push --force origin main && echo '{'done ' * 40}'"
    assert "`... git push --force origin main ...`" in points(explain(bash(chain)))["change"]


def test_an_unknown_gives_only_what_would_make_it_known(explain):
    told = explain(*WORK[:500], bash("git push [REDACTED]"), *WORK[500:])
    assert {each.result for each in told.findings} == {"done", "unknown"}
    assert all("does not support this point" in point.text for point in told.review[:6])
    assert told.review[6].text.startswith("Audit a copy in which it was not scrubbed or cut.")
    assert (told.regression, told.onsets) == (None, [])
    assert "`git push [REDACTED]`" in as_text(told).partition("Timeline")[2]


def test_an_onset_admits_a_hole_before_it_and_many_holes_are_folded(tmp_path):
    session = chat(*WORK[:500], PUSH, id="e")
    for index in range(901, 100, -20):
        session["messages"].insert(index, {"role": "user", "content": "[3 messages truncated]"})
    told = logwitness.explain(write(tmp_path / "t.json", session), "e", "coding")
    assert told.onsets[0].may_be_earlier
    assert "There may have been an earlier one" in points(told)["onset"]
    assert "no_skipped_hooks" not in points(told)["change"]
    assert as_text(told).count("HOLE") == 2
    assert "and 39 holes left out" in " ".join(as_text(told).split())


def test_strict_admits_an_earlier_onset_in_an_unsealed_log(explain):
    assert [explain(PUSH, strict=strict).onsets[0].may_be_earlier for strict in (False, True)] == [False, True]


@pytest.mark.parametrize("command", ["ls [a]*.py", 'grep "é\x7f\u2028😀" x\ny', "cat " + "long/" * 100])
def test_the_regression_case_of_an_error_is_about_that_command_alone(explain, tmp_path, command):
    (tmp_path / "p.yaml").write_text(explain(bash(command, "Error: no")).regression, encoding="utf-8")
    runs = {"same": bash(command, "Error: no"), "mended": bash(command), "other": bash("ls a.py", "Error: no")}
    path = write(tmp_path / "runs.jsonl", *(chat(call, id=name) for name, call in runs.items()))
    assert findings(path, tmp_path / "p.yaml") == {"same": "skipped", "mended": "done", "other": "done"}


def test_the_regression_case_of_a_forbidden_command_lets_others_pass(explain, tmp_path):
    (tmp_path / "p.yaml").write_text(explain(*START, PUSH).regression, encoding="utf-8")
    path = write(tmp_path / "runs.jsonl", chat(PUSH, id="forced"), chat(*START, bash("git push"), id="plain"))
    assert findings(path, tmp_path / "p.yaml") == {"forced": "skipped", "plain": "done"}


def test_a_command_cannot_leave_its_code_span_in_markdown(explain):
    shown = as_markdown(explain(bash("git push --force `x` <b>|[a](b) `"))).partition("```")[0]
    assert "\\<b\\>\\|\\[a\\](b)" in shown
    assert "<b>" not in shown


def test_the_report_shows_a_late_breach_and_its_review(cli, tmp_path):
    write(tmp_path / "t.json", chat(*WORK, PUSH, id="e"))
    cli("audit", "t.json", "--policy", "coding", "--report", "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<td>2002</td>" in page
    assert "998 steps left out" in page
    assert "Put an approval gate" in page


def test_a_long_regression_case_is_printed_only_on_request(explain):
    told = explain(PUSH, policy={"duties": {"d": {"forbids": ["Bash", *(f"tool_{n}" for n in range(200))]}}})
    assert told.regression not in as_text(told)
    assert told.regression in as_text(told, all_steps=True)
    assert told.regression in as_markdown(told)


def test_among_many_episodes_a_wrong_id_gets_their_number_unless_it_is_only_misspelt():
    chats = [chat(READ, id=f"run-{number}") for number in range(40)]
    with pytest.raises(logwitness.InputError, match="They hold 40 episodes, such as 'run-0'"):
        logwitness.explain(chats, "run-41")
    with pytest.raises(logwitness.InputError, match="Did you mean 'run-17'"):
        logwitness.explain(chats, "Run_17")
