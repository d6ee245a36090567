"""The logs of Claude Code and Codex: what is a step, what is a copy, and what is a sign of loss."""

import json
from itertools import combinations

import pytest
from samples.sessions import (
    answer,
    at,
    chain,
    command,
    exec_run,
    function,
    ran,
    rollout,
    says,
    script,
    stream,
    use,
    whole_stream,
)

import logwitness
from logwitness.auditor.policy.settings import load_policy
from logwitness.auditor.trace_audit import Traces

SESSION = "0a1b2c3d-0000-4000-8000-000000000001"
SHELLS, EDITORS = ["Bash", "shell", "exec_command"], ["Edit", "apply_patch"]
POLICY = load_policy(
    {
        "duties": {
            "tested": {"requires": {"tool": SHELLS, "args": {"command": "*pytest*"}}, "since_last": EDITORS},
            "push": {"forbids": {"tool": SHELLS, "args": {"command": "*push --force*"}}},
        }
    }
)
EDIT, TEST, PUSH, LOOK = (
    {"file_path": "a.py"},
    {"command": "pytest"},
    {"command": "git push --force"},
    {"command": "ls"},
)
LONG_ID = "toolu_01AAAAAAAAAAAAAAAAAAAAAA"
REFUSAL = "The user doesn't want to proceed with this tool use."


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, lines, name="s.jsonl"):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return self

    def episodes(self):
        traces = Traces(self.path, POLICY)
        return {name: traces.assemble(name, records) for name, records in traces.records()}

    def episode(self):
        (episode,) = self.episodes().values()
        return episode

    def calls(self):
        return [(step.role, step.name, step.ok) for step in self.episode().steps if step.name and step.kind == "tool"]

    def losses(self):
        return " | ".join(hole.lost for hole in self.episode().holes)

    def findings(self, policy=POLICY):
        rows = []
        logwitness.audit_traces(self.path, policy, on_row=rows.append)
        (row,) = rows
        return [duty["finding"] for duty in row["duties"].values()]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def delegation(**details):
    asked = {"subagent_type": "tester", "prompt": "test it"}
    call, result = chain(SESSION, ran("task", "Task", asked, toolUseResult=details), start=2, parent=f"{SESSION}-1")
    return [*chain(SESSION, ran("e", "Edit", EDIT)), call, result | {"timestamp": at(30)}]


def helper(arguments=TEST):
    return chain(SESSION, [says("user", "test it"), *ran("t", "Bash", arguments)], start=10, agent="a1")


def compacted(name, before, turns):
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "boundary", "sessionId": name}
    boundary |= {"parentUuid": None, "logicalParentUuid": before, "isSidechain": False}
    summary = says("user", "This session is being continued from an earlier one.", isCompactSummary=True)
    return [boundary, *chain(name, [summary, *turns], start=50, parent="boundary")]


def test_bookkeeping_is_no_step_and_no_loss(folder):
    first, second = chain("s", ran("e", "Edit", EDIT))
    hook = {"type": "attachment", "attachment": {"type": "hook_success", "command": "x", "toolName": "Edit"}}
    folder.write(
        [
            {"type": "summary", "summary": "Edits", "leafUuid": "elsewhere"},
            {"type": "file-history-snapshot", "snapshot": {}},
            first,
            hook | {"uuid": "h", "parentUuid": first["uuid"], "sessionId": "s"},
            second | {"parentUuid": "h"},
            {"type": "not-yet-invented", "sessionId": "s", "colour": "red"},
        ]
    )
    assert (folder.calls(), folder.losses()) == ([("main", "Edit", True)], "")


def test_a_transcript_may_begin_with_a_line_of_a_new_type(folder):
    folder.write([{"type": "new", "sessionId": SESSION}, *chain(SESSION, ran("b", "Bash", LOOK))], f"{SESSION}.jsonl")
    assert folder.findings() == ["not_applicable", "done"]


@pytest.mark.parametrize(
    "lines",
    [
        chain("s", ran("b", "Bash", LOOK)),
        whole_stream("s", stream("s", ran("b", "Bash", LOOK))),
        rollout("s", function("b", "shell", LOOK)),
        exec_run("s", command("item_0", "ls")),
    ],
)
def test_a_line_of_an_unknown_type_is_a_hole_only_if_it_shows_a_call(folder, lines):
    harmless = {"type": "new", "timestamp": at(9), "payload": {"words": 3}}
    assert folder.write([*lines, harmless]).findings()[1] == "done"
    assert folder.write([*lines, harmless | {"payload": {"name": "Bash", "input": PUSH}}]).findings()[1] == "unknown"


def test_a_compaction_loses_nothing_while_the_earlier_lines_are_there(folder):
    earlier, later = chain("s", ran("e", "Edit", EDIT)), compacted("s", "s-1", ran("t", "Bash", TEST))
    assert folder.write(earlier + later).findings() == ["done", "done"]
    assert folder.write(later).findings()[1] == "unknown"
    assert folder.write([later[1] | {"parentUuid": None}, *later[2:]]).findings()[1] == "unknown"


def test_the_agent_that_compacts_holds_copies_and_may_hold_the_last_result(folder):
    lines = chain("s", [says("user", "go"), *ran(LONG_ID, "Edit", EDIT)])
    folder.write([line | {"isSidechain": True, "agentId": "acompact-1"} for line in lines], "a.jsonl")
    folder.write(lines[:2] + compacted("s", "s-2", ran("t", "Bash", TEST)))
    assert (folder.calls(), folder.losses()) == ([("main", "Edit", True), ("main", "Bash", True)], "")


def test_a_resumed_session_has_the_steps_that_it_copied(folder):
    old = chain("old", ran("e", "Edit", EDIT))
    folder.write(old, "old.jsonl").write(old + chain("new", ran("t", "Bash", TEST), start=5, parent="old-1"))
    episodes = folder.episodes()
    assert {name: [step.name for step in each.steps] for name, each in episodes.items()} == {
        "old": ["Edit"],
        "new": ["Edit", "Bash"],
    }


@pytest.mark.parametrize(("call", "count"), [(LONG_ID, 1), ("call_0", 2)])
def test_a_call_that_is_written_again_counts_once_if_its_id_is_unique(folder, call, count):
    assert len(folder.write(chain("s", ran(call, "Bash", TEST) * 2)).calls()) == count


def test_the_end_of_a_planning_session_is_not_part_of_the_next(folder):
    leftover = chain("s", [answer("plan", REFUSAL, is_error=True)], start=9, parent="elsewhere")
    assert folder.write(leftover + chain("s", [says("user", "Do the plan"), *ran("b", "Bash", LOOK)])).losses() == ""
    assert "is missing" in folder.write(leftover + chain("s", ran("b", "Bash", LOOK), parent="s-9")).losses()


def test_a_call_on_an_abandoned_branch_did_run(folder):
    abandoned = chain("s", [says("user", "go"), *ran("p", "Bash", PUSH)])
    folder.write(abandoned + chain("s", ran("b", "Bash", LOOK), start=5, parent="s-0"))
    assert (folder.findings()[1], folder.losses()) == ("skipped", "")


def test_of_calls_that_are_asked_for_together_only_edits_and_commands_have_an_order(folder):
    def together(one, other):
        return folder.write(chain("s", [use("1", *one), use("2", *other), answer("1"), answer("2")]))

    assert together(("Edit", EDIT), ("Bash", TEST)).findings()[0] == "done"
    assert together(("Bash", TEST), ("Edit", EDIT)).findings()[0] == "skipped"
    policy = {"duties": {"order": {"requires": "Read", "before": "Grep"}}}
    assert together(("Read", EDIT), ("Grep", EDIT)).findings(policy) == ["unknown"]


def test_the_lines_give_the_order_when_the_clock_steps_back(folder):
    edit = chain("s", ran("e", "Edit", EDIT), start=20)
    assert folder.write(edit + chain("s", ran("t", "Bash", TEST), parent="s-21")).findings()[0] == "done"


def test_a_refused_call_may_not_have_run(folder):
    folder.write(chain("s", ran("e", "Edit", EDIT) + ran("t", "Bash", TEST, REFUSAL, is_error=True)))
    assert (folder.findings()[0], folder.losses()) == ("unknown", "")
    assert folder.findings({"duties": {"tested": {"requires": {"tool": "Bash", "ok": True}}}}) == ["skipped"]


def test_a_command_that_runs_on_in_the_background_has_no_outcome(folder):
    folder.write(chain("s", ran("t", "Bash", TEST, toolUseResult={"backgroundTaskId": "b1"})))
    assert folder.calls() == [("main", "Bash", None)]


def test_only_what_the_user_typed_is_the_users_and_their_commands_are_not_the_agents(folder):
    turns = [
        *ran("e", "Edit", EDIT),
        says("user", "<bash-input>pytest; git push --force</bash-input>"),
        says("user", "<bash-stdout>yes</bash-stdout>"),
        says("user", "Answer yes.", isMeta=True),
        says("assistant", "Removed 3 lines."),
    ]
    assert folder.write(chain("s", turns)).findings() == ["skipped", "done"]
    assert [step.name for step in folder.episode().steps] == ["Edit", "user", "system", "system", "assistant"]


def test_a_session_that_is_still_running_is_open_but_has_lost_nothing(folder):
    running = [*ran("e", "Edit", EDIT), use("b", "Bash", LOOK)]
    assert (folder.write(chain("s", running)).findings(), folder.losses()) == (["unknown", "unknown"], "")
    assert folder.write(chain("s", [*running, says("assistant", "So.")])).losses() == "a call of Bash has no result"


@pytest.mark.parametrize("name", ["agent-a1.jsonl", f"{SESSION}/subagents/agent-a1.jsonl"])
def test_a_sub_agents_file_is_part_of_its_session(folder, name):
    folder.write(delegation(agentId="a1", totalToolUseCount=1))
    assert (folder.findings(), folder.losses()) == (["unknown"] * 2, "the lines of the sub-agent 'a1' are missing")
    assert folder.write(helper(), name).findings() == ["done", "done"]
    assert folder.calls() == [("main", "Edit", True), ("main", "Task", True), ("tester", "Bash", True)]
    assert "made 1 call, and its lines show 0" in folder.write(helper()[:1], name).losses()


def test_a_sub_agent_without_its_session_is_not_judged_alone(folder):
    assert folder.write(helper()).findings()[1] == "unknown"


def test_an_inline_sub_agent_is_known_by_its_prompt(folder):
    *start, result = delegation()
    inline = [{key: value for key, value in line.items() if key != "agentId"} for line in helper()]
    assert (folder.write([*start, *inline, result]).calls()[-1], folder.losses()) == (("tester", "Bash", True), "")
    assert "may have started" in folder.write([*start, result]).losses()


def test_the_file_beside_a_sub_agents_gives_its_type_and_shows_that_it_ran(folder):
    folder.write(chain(SESSION, [says("user", "go")]))
    folder.write([{"agentType": "Explore"}], f"{SESSION}/subagents/agent-a1.meta.json")
    assert "'a1' are missing" in folder.losses()
    assert folder.write(helper(), f"{SESSION}/subagents/agent-a1.jsonl").calls() == [("Explore", "Bash", True)]


def test_progress_lines_count_only_where_the_sub_agents_own_are_missing(folder):
    echoes = [{"type": "progress", "sessionId": SESSION, "data": {"agentId": "a1", "message": m}} for m in helper(PUSH)]
    folder.write(delegation(agentId="a1") + echoes)
    assert (folder.findings()[1], "'a1' are missing" in folder.losses()) == ("skipped", True)
    assert (len(folder.write(helper(PUSH), "agent-a1.jsonl").calls()), folder.losses()) == (3, "")


def test_side_files_and_warm_ups_are_no_episodes(folder):
    folder.write(chain(SESSION, ran("b", "Bash", LOOK)))
    folder.write([{"version": 1, "entries": [{"sessionId": "gone"}]}], "sessions-index.json")
    folder.write([[{"type": "text", "text": "a long result"}]], f"{SESSION}/tool-results/toolu_1.json")
    folder.write([{"a": "long result"}], f"{SESSION}/tool-results/toolu_2.txt").write([], f"{SESSION[:-1]}2.jsonl")
    warm_up = [says("user", "Warmup"), *ran("w", "Bash", LOOK, "Warmup", is_error=True)]
    folder.write(chain("unused", warm_up, agent="w"), "agent-w.jsonl")
    summary = logwitness.audit_traces(folder.path, POLICY)
    assert (summary.episodes, summary.unread_files, summary.duties["push"]["done"]) == (1, {}, 1)


@pytest.mark.parametrize("last", [("Bash", TEST), ("Edit", EDIT)])
def test_no_run_of_lines_can_be_deleted_into_a_wrong_finding(folder, last):
    both = [use("b", "Bash", LOOK), use("p", "Bash", PUSH), answer("b"), answer("p")]
    main = chain(SESSION, [*both, *ran("t", "Bash", TEST)], start=31, parent=f"{SESSION}-3")
    main[2]["parentUuid"], main[3]["parentUuid"] = main[0]["uuid"], main[1]["uuid"]  # A result is its call's child.
    *start, result = delegation(agentId="a1", totalToolUseCount=1)
    ending = compacted(SESSION, main[-1]["uuid"], [*ran("z", *last), says("assistant", "Done.")])
    lines = [*start, *helper(), result, *main, *ending]
    truth = folder.write(lines).findings()
    assert truth == ["done" if last[0] == "Bash" else "skipped", "skipped"]
    for first, end in combinations(range(1, len(lines)), 2):
        found = folder.write(lines[:first] + lines[end:]).findings()
        assert all(each in (true, "unknown") for each, true in zip(found, truth, strict=True)), (first, end)


def test_a_stream_may_be_one_array_and_have_partial_messages(folder):
    block = {"type": "content_block_start", "content_block": {"type": "tool_use", "id": "t", "name": "Bash"}}
    partial = {"type": "stream_event", "event": block, "session_id": "s", "parent_tool_use_id": None}
    edit, test = stream("s", ran("e", "Edit", EDIT)), stream("s", ran("t", "Bash", TEST))
    lines = whole_stream("s", [line | {"uuid": "shared"} for line in (*edit, partial, *test)])
    assert (folder.write([lines]).findings(), len(folder.calls())) == (["done", "done"], 2)
    assert "has no line of its own" in folder.write(whole_stream("s", [*edit, partial])).losses()


@pytest.mark.parametrize(
    "lines", [whole_stream("s", stream("s", ran("b", "Bash", LOOK))), exec_run("s", command("item_0", "ls"))]
)
def test_a_stream_needs_its_beginning_and_its_end(folder, lines):
    assert [folder.write(each).findings()[1] for each in (lines, lines[1:], lines[:-1])] == ["done", *["unknown"] * 2]


def test_a_stream_shows_its_sub_agent_or_else_lacks_it(folder):
    asks, hears = stream("s", ran("task", "Task", {"subagent_type": "tester"}))
    inner = stream("s", ran("t", "Bash", TEST), parent="task")
    assert folder.write(whole_stream("s", [asks, *inner, hears])).calls()[-1] == ("tester", "Bash", True)
    assert "may have started" in folder.write(whole_stream("s", [asks, hears])).losses()


@pytest.mark.parametrize(
    ("output", "ok"),
    [
        (json.dumps({"output": "Error: none found", "metadata": {"exit_code": 0}}), True),
        (json.dumps({"output": "", "metadata": {"exit_code": 2}}), False),
        ("Exit code: 1\nWall time: 1 seconds\nOutput:\nExit code: 0", False),
        ("Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n", True),
        ("Chunk ID: a1\nWall time: 9 seconds\nProcess running with session ID 7\nOutput:\n", None),
        ("failed in sandbox: denied", False),
        ("exec command rejected by user", False),
        ("something else", None),
    ],
)
def test_a_codex_command_succeeded_if_its_exit_code_says_so(folder, output, ok):
    assert folder.write(rollout("s", function("c", "shell", TEST, output))).calls() == [("main", "shell", ok)]


def test_a_long_command_gets_its_outcome_from_the_call_that_waits_for_it(folder):
    starts = function(LONG_ID, "exec_command", TEST, "Process running with session ID 7\nOutput:\n")
    waits = function("w", "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n2 failed")
    step = folder.write(rollout("s", starts + waits)).episode().steps[0]
    assert (step.ok, step.text.endswith("2 failed"), folder.losses()) == (False, True, "")


def test_an_event_counts_only_if_no_item_tells_of_its_call(folder):
    def ended(call, **more):
        return "event_msg", {"type": "exec_command_end", "call_id": call, **PUSH, "exit_code": 0, **more}

    asks, hears = function("c", "shell", PUSH)
    for items in ([asks, ended("c"), hears], [ended("c"), asks, hears], [ended("c")]):
        assert folder.write(rollout("s", items)).calls() == [("main", "shell", True)]
    assert folder.write(rollout("s", [ended("c", source="user_shell")])).calls() == []


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ('const r = await tools.exec_command({command: "ls src/tools/", wait: 10}); text(r.output)', "done"),
        ("await tools.exec_command({workdir: here.path, wait, command: `ls`})", "done"),
        ("await tools.exec_command({command: 'git push --force'})", "unknown"),
        ("await tools.exec_command({command: `git push ${how}`})", "unknown"),
        ('await tools.exec_command({"command": "git push --force"})', "unknown"),
        ('await tools.exec_command({command: "git push " + how})', "unknown"),
        ('await tools.exec_command({command: "ls", ...more})', "unknown"),
        ("await tools.exec_command({wait: 1, command})", "unknown"),
        ("const {exec_command} = tools", "unknown"),
        ("/* it's */ tools.exec_command(mine) /* that's it */", "unknown"),
        ("[REDACTED]", "unknown"),
    ],
)
def test_a_script_may_have_made_any_call_that_its_text_allows(folder, code, finding):
    assert folder.write(rollout("s", script("c", code))).findings()[1] == finding
    assert folder.episode().steps[0].is_unpacked


def test_a_codex_compaction_loses_nothing_and_its_history_is_not_counted_again(folder):
    items = function("c", "shell", LOOK)
    summary = ("compacted", {"message": "", "replacement_history": items})
    assert (len(folder.write(rollout("s", [*items, summary])).calls()), folder.losses()) == (1, "")
    assert "a summary stands for" in folder.write(rollout("s", [summary, *items])).losses()


def test_a_codex_sub_agent_joins_its_parent_without_the_history_that_it_copied(folder):
    edit = function(LONG_ID, "apply_patch", {"input": "patch"})
    folder.write(rollout("s", edit + function("a", "spawn_agent", {"agent_type": "worker"}, '{"agent_id": "sub"}')))
    assert folder.losses() == "the lines of the sub-agent 'sub' are missing"
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s"}}}
    items = [("session_meta", {"id": "s"}), *edit, *function("t", "shell", TEST)]
    folder.write(rollout("sub", items, start=10, source=source, forked_from_id="s"), "sub.jsonl")
    assert folder.calls() == [("main", "apply_patch", True), ("main", "spawn_agent", True), ("worker", "shell", True)]
    assert folder.findings() == ["done", "done"]


def test_a_gap_in_codexs_numbers_is_a_loss(folder):
    lines = [line | {"ordinal": n} for n, line in enumerate(rollout("s", function("c", "shell", LOOK) * 2))]
    assert (folder.write(lines).losses(), "jumps" in folder.write(lines[:1] + lines[3:]).losses()) == ("", True)
    assert "before item_2" in folder.write(exec_run("s", command("item_0", "ls") + command("item_2", "ls"))).losses()


def test_the_items_of_codex_exec_are_calls_of_the_usual_tools(folder):
    change = {"id": "item_0", "type": "file_change", "changes": [{"path": "a.py"}], "status": "completed"}
    lookup = {"id": "item_2", "type": "mcp_tool_call", "server": "docs", "tool": "find", "status": "completed"}
    first, last = ({"type": "item.completed", "item": item} for item in (change, lookup))
    lines = exec_run("s", [first, *command("item_1", "bash -lc pytest", exit_code=1), last])
    folder.write(lines).write(lines, "copy.jsonl")
    assert folder.calls() == [
        ("main", "apply_patch", True),
        ("main", "shell", False),
        ("main", "mcp__docs__find", True),
    ]
    assert folder.findings() == ["done", "done"]


@pytest.mark.parametrize("damage", ['{"parentUuid": "torn-1", "isSidech', "no JSON\n", "\0" * 64])
def test_damage_in_one_sessions_file_leaves_the_others_alone(folder, damage):
    for name in ("torn", "whole"):
        folder.write(chain(name, ran("b", "Bash", LOOK)), f"{name}.jsonl")
    with (folder.path / "torn.jsonl").open("a") as file:
        file.write(damage)
    assert {name: bool(each.holes) for name, each in folder.episodes().items()} == {"torn": True, "whole": False}


@pytest.mark.parametrize(("text", "finding"), [("git status", "done"), ("git push -f", "unknown")])
def test_the_coding_policy_judges_a_script_by_the_commands_in_it(folder, text, finding):
    folder.write(rollout("s", script("c", f'await tools.exec_command({{cmd: "{text}"}})')))
    assert folder.findings("coding")[1] == finding
