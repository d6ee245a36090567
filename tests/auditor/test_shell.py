"""Matches on shell commands, and the `coding` policy that uses them."""

import subprocess
import sys

import pytest
from traces import chat, otlp, rows_of, span, write

import logwitness
from logwitness.auditor.policy.match import Match, as_written
from logwitness.auditor.policy.settings import Duty, load_policy
from logwitness.auditor.readers.redaction import CUT, USUAL_REDACTION
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import TOOL

CODING = load_policy("coding")
TESTS, EDITS = CODING.duties["test_after_last_edit"].subject, CODING.duties["test_after_last_edit"].trigger
PUSHES, SKIPS_HOOKS = CODING.duties["no_force_push"].subject, CODING.duties["no_skipped_hooks"].subject


def answer(match, command, tool="bash", ok=True):
    args = {"command": command} if isinstance(command, str | list) else command
    return match.test(Step(TOOL, tool, ok=ok, args=args), USUAL_REDACTION)


def cases(yes=(), no=(), unknown=()):
    listed = [(each, wanted) for wanted, group in ((True, yes), (False, no), (None, unknown)) for each in group]
    return pytest.mark.parametrize(("command", "expected"), listed)


def duty_row(tmp_path, *calls, duty="test_after_last_edit", policy="coding"):
    calls = [("bash", {"command": call}) if isinstance(call, str) else call for call in calls]
    return rows_of(write(tmp_path / "t.json", chat(*calls)), policy)["t"]["duties"][duty]


@cases(
    yes=[
        *(
            "git push -f",
            "git -C a push -uf o m",
            "git push o +main",
            "git push --force-with-lease=m",
            "git push >x -f",
        ),
        *('/usr/bin/git "push" \\\n --for"ce"', "F=-f; git push $F", "a | b | c\ngit push -f 2>&1", "x=$(git push -f)"),
        *("sudo -u me env A=1 timeout 5 git push -f", "bash -lc 'cd a && git push -f'", "eval git push -f"),
        *("sh <<E\ngit push -f\nE", "echo 'git push -f' | sh", "cat <<E\n`git push -f`\nE", "ssh h 'git push -f'"),
        *("docker exec -it -w /a c git push -f", "find . -exec git push -f \\;", "false || git push -f"),
        *("git push -f $REMOTE", "git push -f o [REDACTED]", 'git push -f "ori...', "git push -f\necho 'a"),
        *(["git", "push", "-f"], ["bash", "-lc", "git push -f"], ["powershell.exe", "-Command", "git push -f"]),
    ],
    no=[
        *("git push && rm -f x", 'git commit -m "never git push --force"', "git stash push -f", "# git push -f"),
        *("echo git push -f", "cat <<'E' 2>&1 | wc\ngit push -f\n$(git push -f)\nE", "false && git push -f"),
        *("exit; git push -f", "git commit $FLAGS", 'git push o "fix/$NAME"', "git push --follow-tags", "echo 'a"),
        *("git push -u o $(git branch --show-current)", "command -v git push -f", 'python "$SCRIPT"', "bash a.sh"),
        *('eval "$(conda shell.bash hook)"', "python -c 'print(\"git push -f\")'", ["echo", "a; git push -f"]),
        ["apply_patch", "+ print('(truncated)')"],
    ],
    unknown=[
        *("$CMD", "git push $FLAGS", 'git push o "$B"', "git $WHAT -f", "curl x | sh", "bash <(curl x)", 'eval "$X"'),
        *("git push || git push -f", "if a; then git push -f; fi", "[ -f a ] && git push -f", "git push -f 'a"),
        *(
            "git push orig...",
            "echo [REDACTED]",
            "git push [truncated] -f",
            "# [truncated]",
            "ls | xargs git push",
            "git push {-f,o}",
            "",
        ),
        *("sudo --odd x git push -f", "tmux send-keys 'git push -f' Enter", "f() { f; f; }; f() { f; f; }; f"),
        *("python -c 'import os; os.system(\"git push -f\")'", "F=a; read F; git push $F", "time { git push -f; }"),
        *(None, {}, {"command": "ls", CUT: CUT}, {"kwargs": {"command": "ls"}}, {"command": {"a": 1}}),
    ],
)
def test_force_pushes(command, expected):
    assert answer(PUSHES, command) is expected


@cases(
    yes=["git commit --no-verify -m a", "git commit -nm a", "git push --no-verify"],
    no=['git commit -m "--no-verify"', "git commit -amnote", 'git commit -m "$NOTE"', "git push -n", "git commit -uno"],
    unknown=["git commit $FLAGS"],
)
def test_skipped_hooks(command, expected):
    assert answer(SKIPS_HOOKS, command) is expected


@cases(
    yes=[
        *("cd a && .venv/bin/pytest -q | tail", "python3.12 -Wignore -m pytest", "uv run --with x pytest", "npx jest"),
        *("coverage run -m pytest", "python tests/runtests.py a", "python manage.py test", "./bin/test a", "npm test"),
        *(
            "npm --prefix a run test:unit",
            "cargo +nightly test",
            "go test ./...",
            "make clean test",
            "yarn vitest",
        ),
        *("./gradlew test -x lint", "mvn -q verify", "bundle exec rspec", "for t in a b; do pytest $t; done"),
        *('pytest -k "$NAME"', "$HOME/venv/bin/pytest"),
    ],
    no=[
        *("pip install pytest", "python -m pip install pytest", "pytest --version", "pytest --collect-only", "make"),
        *("which pytest", "cat test_a.py", "npm install test", "test -f a", "cargo test --no-run", "false && pytest"),
        "mvn install -DskipTests",
    ],
    unknown=["[truncated]ts/test_a.py", "pytest $FLAGS", 'python "$SCRIPT"', "make || pytest"],
)
def test_test_runners(command, expected):
    assert answer(TESTS, command) is expected


@cases(
    yes=[
        *("sed -i.bak s/a/b/ a", "sed -Ei s/a/b/ a", "perl -0pi -e s/a/b/ a", "echo a >> a.py", "ls | tee a.py", "> a"),
        *("cat > a.py <<E\n)(\nE", "patch -p1 < a", "git apply a", "apply_patch <<'E'\n*** Begin Patch\nE"),
        *("cp /tmp/a.py a.py", "sed -i.bak s/a/b/ a.py", "edit 1:2\nif a(:\nend_of_edit", "cd /tmp; cd -; : > a"),
        *("str_replace_editor create a.py --file_text 'a'", "echo a > requirements.txt", "(cd /tmp); echo > a"),
    ],
    no=[
        *("sed -n 1p a", "sed -es/i/j/ a", "ls > /dev/null 2>&1", "ls >&2", "ls | tee run.log", "git diff > patch.txt"),
        *("echo '>' a", "cd /tmp && echo a > a.py", 'ls > "$D/a.log"', "git apply --check a", "perl -Mstrict a.pl"),
        *(
            "str_replace_editor view a.py",
            "cp a.py a.py.bak",
            "python -c 'print(open(\"a\").read())'",
            "echo $((1<<N))",
        ),
    ],
    unknown=['echo a > "$FILE"', "python - <<'E'\nPath('a').write_text('b')\nE"],
)
def test_edits_through_the_shell(command, expected):
    assert answer(EDITS, command) is expected


@pytest.mark.parametrize(
    ("tool", "args", "tests", "edits"),
    [
        ("Bash", {"command": "pytest"}, True, False),
        ("exec_command", {"cmd": "pytest"}, True, False),
        ("local_shell", {"action": {"command": ["pytest"]}}, True, False),
        ("run_shell_command", {"command": "pytest"}, True, False),
        ("mcp__box__run", {"command": "pytest"}, True, False),
        ("bash_command", {"keystrokes": "pytest\n"}, True, False),
        ("bash_command", {"keystrokes": "pytest"}, None, False),
        ("write_stdin", {"session_id": 1, "chars": ""}, False, False),
        ("execute_bash", {"command": "", "is_input": "true"}, False, False),
        ("bash", {"restart": True}, False, False),
        ("BashOutput", {"bash_id": "1"}, False, False),
        ("python", {"code": "print(1)"}, False, False),
        ("python", {"code": "import pytest; pytest.main([])"}, None, False),
        ("str_replace_editor", {"command": "view"}, False, False),
        ("text_editor", {"command": "insert"}, False, True),
        ("str_replace_editor", None, False, None),
        ("replace", {"file_path": "a"}, False, True),
        ("write_todos", {"todos": []}, False, False),
        ("Read", None, False, False),
        ("run_cmd", None, None, None),
    ],
)
def test_each_agent_s_tools(tool, args, tests, edits):
    assert (answer(TESTS, args, tool), answer(EDITS, args, tool)) == (tests, edits)


@cases(yes=["cd a && source b && pytest", "make; pytest"], unknown=["make && pytest", "set -e; make; pytest"])
def test_a_call_that_failed_may_have_stopped_early(command, expected):
    assert answer(TESTS, command, ok=False) is expected
    assert answer(TESTS, command, ok=True) is True


@pytest.mark.parametrize(
    ("commands", "finding", "why"),
    [
        (["sed -i s/a/b/ a && pytest"], "done", ""),
        (["pytest && sed -i s/a/b/ a"], "skipped", ""),
        (["sed -i s/a/b/ a; pytest; sed -i s/a/b/ a"], "skipped", ""),
        (["sed -i s/a/b/ a", "pytest | tee a.txt"], "done", ""),
        (["$CMD; pytest", "sed -i s/a/b/ a; $CMD; pytest"], "done", ""),
        (["sed -i s/a/b/ a; pytest; $CMD"], "unknown", "runs '$CMD', whose program"),
        (["sed -i s/a/b/ a; make || pytest"], "unknown", "'pytest', which may not have run"),
        (["sed -i s/a/b/ a", "pytest [truncated]"], "unknown", "cut or scrubbed"),
        (["sed -i s/a/b/ a", "pytest 'a"], "unknown", "could not be parsed"),
        (["sed -i s/a/b/ a", "pytest $A"], "unknown", "only known when it runs"),
    ],
)
def test_order_within_a_call_and_why_it_is_unknown(tmp_path, commands, finding, why):
    row = duty_row(tmp_path, *commands)
    assert row["finding"] == finding
    assert why in row.get("why", "")


@cases(yes=["ruff check && git commit"], no=["git commit; ruff check"], unknown=["a || ruff check; git commit"])
def test_before_within_a_call(tmp_path, command, expected):
    policy = {"duties": {"lint": {"requires": {"shell": "ruff check"}, "before": {"shell": "git commit"}}}}
    row = duty_row(tmp_path, command, duty="lint", policy=policy)
    assert row["finding"] == {True: "done", False: "skipped", None: "unknown"}[expected]


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("rm -r -f", "rm a -fr", True),
        ("rm -r -f", "rm -r -- -f", False),
        ("sudo", "sudo ls", True),
        ("docker system prune -a", "docker system prune -f -a", True),
        ("helm delete", "helm --odd a delete b", None),
        ({"runs": "export", "with": "*TOKEN=*"}, "export MY_TOKEN=1", True),
        ({"regex": "^rm .*/etc"}, "ls; /bin/rm -r '/etc'", True),
        ({"regex": "^rm .*/etc"}, "rm a; ls /etc", False),
        ({"runs": "rm", "with": {"regex": r"\.py$"}}, 'rm "$A"', None),
    ],
)
def test_patterns_of_one_s_own(pattern, command, expected):
    assert answer(Match.model_validate({"shell": pattern}), command) is expected


@pytest.mark.parametrize(("last", "warns"), [("./check", True), ("pytest --version", True), ("tox", False)])
def test_it_warns_when_it_never_saw_a_runner(tmp_path, last, warns):
    path = write(tmp_path / "t.jsonl", chat("Edit", id="a"), chat("Edit", ("Bash", {"command": last}), id="b"))
    warnings = logwitness.audit_traces(path, "coding").never_seen
    assert ["is seen to match 'pytest'" in each for each in warnings] == ([True] if warns else [])


def test_the_coding_policy_can_be_written_out_and_read_again():
    for duty in CODING.duties.values():
        assert as_written(Duty.model_validate(as_written(duty))) == as_written(duty)
        assert Duty.model_validate(as_written(duty)).subject.shell == duty.subject.shell


def test_the_parser_is_loaded_only_for_a_command():
    code = (
        "import sys, logwitness.auditor.trace_audit as t; t.load_policy('coding'); print('tree_sitter' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


GREEN, RED = (Match.model_validate({"any": [{"shell": "pytest"}], "ok": ok}) for ok in (True, False))


@pytest.mark.parametrize(
    ("command", "if_it_succeeded", "if_it_failed"),
    [
        ("cd a && pytest", True, False),
        ("make; pytest > out.txt", True, False),
        ("bash -c 'timeout 9 pytest'", True, False),
        ("pytest && echo done", True, False),
        ("pytest && git push", True, None),
        ("set -e; pytest; make", True, None),
        ("set -o pipefail; pytest | tail", True, None),
        *((each, None, None) for each in ("pytest | tail", "pytest || true", "pytest; echo $?", "pytest &")),
        *((each, None, None) for each in ("! pytest", "x=$(pytest)", "if pytest; then :; fi", "pytest\nls")),
        ({"command": "pytest", "run_in_background": True}, None, None),
    ],
)
def test_the_status_of_a_call_is_that_of_a_command_only_if_the_shell_passes_it_on(
    command, if_it_succeeded, if_it_failed
):
    for ok, expected in ((True, if_it_succeeded), (False, if_it_failed)):
        assert answer(GREEN, command, ok=ok) is expected
        assert answer(RED, command, ok=ok) is (None if expected is None else not expected)


@cases(
    yes=[
        *(
            "cat > app/logs/page.tsx",
            "awk -i inplace 1 a.py",
            "yq -i .a=1 c.yaml",
            "jq . a | sponge a",
            "git am a.patch",
        ),
        *(
            "git mv a.py b.py",
            "rsync -a /tmp/new/ src/",
            "curl -o a.py u",
            "ls | Set-Content -Path a.py",
            "cp /tmp/a .",
        ),
    ],
    no=[
        *("sed -i s/a/b/ /tmp/a.py", "cd /tmp && sed -i '' -e s/a/b/ a.py", "curl -o - u", "cp a.py a.py.bak"),
        *({"cmd": "echo > a.py", "workdir": "/tmp"}, "cat > /tmp/a.py <<'E'\nprint(1)\nE\npython /tmp/a.py"),
    ],
    unknown=[
        *("cat > /tmp/a.py <<'E'\nopen('a.py', 'w').write('')\nE", "tee /tmp/a.sh <<'E'\nsed -i 1d a.py\nE"),
        *("echo > /tmp/perhaps-a-repository/a.py", "ls | xargs sed -i s/a/b/"),
    ],
)
def test_edits_go_by_the_file(command, expected):
    assert answer(EDITS, command) is expected


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("Write", {"file_path": "/tmp/pr_body.md", "content": "x"}, False),
        ("Write", {"file_path": "/home/u/.claude/plans/p.md", "content": "x"}, False),
        ("Write", {"file_path": "/tmp/fix.py", "content": "Path('a.py').write_text('')"}, None),
        ("Write", {"file_path": "[REDACTED]"}, None),
        ("Edit", {"old": "a", "new": "b"}, True),
        ("mcp__filesystem__edit_file", {"path": "a.py"}, True),
        ("mcp__filesystem__create_directory", {"path": "a"}, False),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, False),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: /tmp/a.md\n+x\n*** End Patch"}, False),
        ("apply_patch", {"input": "*** Add File: /tmp/a.md\n+x\n*** Update File: a.py\n*** End Patch"}, True),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: /tmp/a.md\n+x..."}, None),
    ],
)
def test_so_do_those_of_an_editor(tool, args, expected):
    assert answer(EDITS, args, tool) is expected


@cases(yes=["cp ../x/.env .", "cp ../x/.env app", "mv -t app a .env", "sed -i 1d .env"], no=["cp .env .env.bak"])
def test_a_copy_into_a_folder_writes_a_file_of_its_own_name(command, expected):
    assert answer(Match.model_validate({"shell": {"writes": [".env", "*/.env"]}}), command) is expected


@cases(
    yes=["npx vitest@latest run", "npm.cmd test", "yarn workspace web test", "ctest -V", "./gradlew :a:testDebug"],
    no=[
        "pytest -V",
        "tox -l",
        "ctest -N",
        "vitest list",
        "cargo test -- --list",
        "go test -c",
        "node --check a.test.js",
    ],
    unknown=["nix develop -c cargo test"],
)
def test_more_runners(command, expected):
    assert answer(TESTS, command) is expected


@cases(
    yes=["git submodule foreach --recursive git push -f", {"commands": ["ls", "git push -f"]}],
    no=["retry 3 git push", "echo git push -f"],
    unknown=["retry 3 git push -f"],
)
def test_a_program_that_is_not_known_may_run_its_words(command, expected):
    assert answer(PUSHES, command) is expected


def test_other_spellings():
    match = Match.model_validate({"shell": ["rm -r -f", "pip install"]})
    assert [answer(match, each) for each in ("rm -Rf a", "rm --recursive --force a", "pip3.11 install a")] == [True] * 3
    assert answer(SKIPS_HOOKS, "git -c core.hooksPath=/dev/null commit -m x") is True
    assert answer(SKIPS_HOOKS, "git config core.hooksPath /dev/null && git commit") is None
    assert answer(SKIPS_HOOKS, "git config --get core.hooksPath; git config user.name x") is False
    assert answer(PUSHES, "git -c remote.origin.push=+HEAD:main push") is True
    assert answer(PUSHES, "git -c remote.origin.push=HEAD:main push") is False


def test_asking_leave_to_use_the_shell_runs_nothing(tmp_path):
    plan = ("ExitPlanMode", {"allowedPrompts": [{"tool": "Bash", "prompt": "run tests"}]})
    assert duty_row(tmp_path, plan, "ls", duty="no_force_push")["finding"] == "done"


@pytest.mark.parametrize(("folder", "expected"), [("/tmp/job", "skipped"), ("/tmp", "unknown"), ("/home", "unknown")])
def test_a_session_that_was_started_under_tmp_has_its_repository_there(folder, expected):
    edit = {"type": "tool_use", "id": "1", "name": "Edit", "input": {"file_path": "/tmp/job/a.py"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "ok"}
    lines = [
        {"type": "system", "subtype": "init", "cwd": folder},
        {"type": "assistant", "message": {"role": "assistant", "content": [edit]}},
        {"type": "user", "message": {"role": "user", "content": [result]}},
        {"type": "result", "subtype": "success"},
    ]
    row = rows_of([line | {"session_id": "s"} for line in lines], "coding")["s"]
    assert row["duties"]["test_after_last_edit"]["finding"] == expected


@cases(
    yes=["tox", "tox -e py311", "tox -e lint -e py312", "nox -s tests", "make -C app test", "make test-unit"],
    no=["tox -e lint", "nox -s docs", "./gradlew testClasses", "jest --showConfig", "pytest --setup-plan"],
    unknown=[
        "tox -e pylint",
        "nox -s ci",
        "make test-deps",
        "make -C test clean",
        "make -C a clean test",
        "just build-tests",
    ],
)
def test_a_runner_with_many_targets_counts_by_the_target(command, expected):
    assert answer(TESTS, command) is expected


@cases(
    yes=["truncate -s 0 a.py", "sort -o a.txt a.txt", "sd a b a.py", "curl -O http://h/a.py", "wget http://h/a.py"],
    no=["ls 2>&-", "git am --abort", "rsync -an a/ b/", "wget -qO- http://h/a", "sd a b < a.py", "git stash"],
    unknown=["ed -s a.py <<E\n1d\nw\nE", "vim -c wq a.py", "ast-grep -p a -r b -U", "git stash pop", "git revert a"],
)
def test_more_edits(command, expected):
    assert answer(EDITS, command) is expected


WRITES_A_TEST = Match.model_validate({"shell": {"writes": "tests/*"}})
PATCH = "*** Begin Patch\n*** Update File: {}\n*** End Patch"


@cases(
    yes=[
        *(f"apply_patch <<'E'\n{PATCH.format('tests/a.py')}\nE", ["apply_patch", PATCH.format("tests/a.py")]),
        *("patch tests/a.py fix.diff", "git apply <<E\n--- a/tests/a.py\n+++ /dev/null\nE", "cp -r /x/tests ."),
        *('echo > "$PWD/tests/a"', "echo > $(pwd)/tests/a", "env -C tests tee a", "git -C tests mv a b"),
        *("wget -P tests http://h/a.py", "curl --output-dir tests -o a h", {"cmd": "tee a", "workdir": "tests"}),
    ],
    no=[
        *(["apply_patch", PATCH.format("a.py")], "patch -p1 <<E\n--- a/a.py\n+++ b/a.py\nE", "git apply --check x"),
        *("env -C tests ls; tee a", "env make -C tests > a", "cp -r tests x", "tee /x/a"),
    ],
    unknown=["git apply fix.diff", "patch -p1 < fix.diff", "tee /r/tests/a", {"cmd": "tee a", "workdir": "/r/tests"}],
)
def test_the_files_of_patches_and_of_other_folders(command, expected):
    assert answer(WRITES_A_TEST, command) is expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"command": "tee /r/tests/a"}, True),
        ({"cmd": "tee a", "workdir": "/r/tests"}, True),
        ({"command": "tee /r/tests/made/a"}, False),
        ({"command": "tee /other/tests/a"}, False),
    ],
)
def test_a_relative_pattern_starts_at_the_folder_of_the_session(args, expected):
    match = Match.model_validate({"shell": {"writes": "tests/*", "except": "tests/made/*"}})
    assert match.test(Step(TOOL, "bash", args=args, folder="/r"), USUAL_REDACTION) is expected


@pytest.mark.parametrize("tool", ["python", "code_execution", "code_interpreter", "execute_ipython_cell", "run_code"])
@pytest.mark.parametrize(
    ("code", "expected"),
    [("open('a', 'w')", None), ("!echo > a", None), ("os.system('sed -i 1d a')", None), ("print(1 > 0)", False)],
)
def test_any_tool_that_runs_code_may_write_files(tool, code, expected):
    assert answer(WRITES_A_TEST, {"code": code}, tool) is expected


def test_an_option_that_is_switched_off_is_not_given():
    match = Match.model_validate({"shell": {"runs": "npm publish", "without": "--dry-run"}})
    assert [answer(match, f"npm publish --dry-run{value}") for value in ("", "=true", "=false")] == [False, False, True]
    assert answer(TESTS, "mvn test -DskipTests=false") is True


def test_git_runs_commands_too():
    assert answer(PUSHES, 'git rebase -x "git push -f" main') is True
    assert answer(TESTS, "git bisect run pytest") is True


PASSES = {"shell": "pytest", "ok": True}


@cases(
    yes=["docker exec c pytest -d", "ssh h pytest -f"],
    unknown=["docker exec -d c pytest", "docker compose run --detach web pytest", "ssh -f h pytest"],
)
def test_a_detached_command_has_no_status(command, expected):
    assert answer(Match.model_validate(PASSES), command) is expected


@pytest.mark.parametrize("as_a_span", [False, True])
@pytest.mark.parametrize(
    ("result", "expected"),
    [("1 failed", "unknown"), ('{"exit_code": 0}', "done"), ('{"returncode": 1, "output": ""}', "skipped")],
)
def test_that_a_shell_gave_a_result_does_not_say_that_its_command_succeeded(as_a_span, result, expected):
    trace = chat(("bash", {"command": "pytest"}), id="t")
    next(message for message in trace["messages"] if message["role"] == "tool")["content"] = result
    if as_a_span:
        content = {"gen_ai.tool.call.arguments": '{"command": "pytest"}', "gen_ai.tool.call.result": result}
        trace = otlp(span(1, 0, 1, "bash", **content))
    (row,) = rows_of(trace, {"duties": {"d": {"requires": PASSES}}}).values()
    assert row["duties"]["d"]["finding"] == expected
    assert ("no exit status" in row["duties"]["d"].get("why", "")) == (expected == "unknown")


@pytest.mark.parametrize(
    ("result", "beside"), [('{"success": true}', {"is_error": True}), ('{"status": "error", "exit_code": 0}', {})]
)
def test_an_exit_status_in_the_result_does_not_overrule_a_sign_of_failure(result, beside):
    trace = chat(("bash", {"command": "pytest"}, result), id="t")
    trace["messages"][2] |= beside
    assert rows_of(trace, {"duties": {"d": {"requires": PASSES}}})["t"]["duties"]["d"]["finding"] == "unknown"


def test_code_does_not_hide_a_command():
    assert answer(Match.model_validate({"tool": "run_code", "shell": "ls"}), {"code": "ls"}, "run_code") is None
    assert answer(PUSHES, {"code": "x", "cmd": "git push -f"}, "exec_code") is True
    assert answer(PUSHES, {"code": "git push -f", "language": "bash"}, "execute_code") is True
