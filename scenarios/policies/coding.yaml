# A coding agent with a shell and an editor: Claude Code, Codex, SWE-agent, mini-swe-agent, OpenHands, Gemini CLI,
# Inspect or Terminus. `shell` finds each one's shell by itself. Add your project's own test command.
outcome: {attribute: eval.passed}

duties:
  test_after_last_edit:
    requires: &tests
      any:
        - shell:
            - runs: [pytest, py.test]
              without: [--version, -V, --help, -h, --collect-only, --co, --fixtures, --markers, "--setup-[op]*"]
            - runs: [
                unittest, nose2, nosetests, trial, hatch test, manage.py test,
                django test, django-admin test, setup.py test, "test_*.py", "*_test.py", tests.py, bin/test,
                "runtests*", "run[-_]*tests*", test.sh, "test_*.sh", "*_test.rb", "*.test.*js",
                "[tT]est.*js", jest.js, "turbo test*", "turbo run test*", nx test, tsx --test, deno task test,
                "yarn workspace * test*", "hatch run test*", "pixi run test*", "mise run test*",
                "npm test", "npm t", "npm run test*", "yarn test*", "yarn run test*", "pnpm test*", "pnpm run test*",
                bun test, "bun run test*", deno test, node --test, jest, vitest, mocha, ava, karma start,
                playwright test, cypress run, ng test, react-scripts test,
                gotestsum, cargo test, cargo t, cargo nextest run, meson test, bazel test,
                bazelisk test, dotnet test, swift test, zig test, zig build test, dart test, flutter test, mix test,
                rspec, "rake test*", rake spec, "rails test*", phpunit, pest, composer test, artisan test,
                stack test, cabal test, lein test, dune test, dune runtest, prove, bats, gradle test, gradlew test]
              without: [
                --version, --help, -h, --list, "[-]-list", list, --listTests, --list-tests, --no-run, --dry-run, --init,
                --clearCache, --showConfig]
            # An environment or a target that is not known by its name may run tests, or not.
            - runs: [tox, nox]
              without: [
                --version, --help, -h, -l, --list, list, --listenvs, --notest, {regex: '^(lint|docs?|format|types?)$'}]
              unsure: [-e, -s, --session, --sessions]
            - runs: [tox, nox]
              with: [py, "py[0-9]*", "pypy*", "3.[0-9]*", test, tests, "test*-[0-9]*", "unit*"]
              without: [--notest]
            - {runs: go test, without: [-h, -c, -n, -list]}
            - {runs: ctest, without: [--version, --help, -N, --show-only]}
            - {runs: [make test, make tests, make check], without: [-n, --dry-run]}
            - runs: &builders [make, gmake, just, task, ninja]
              with: [check, {regex: '^((run|unit)[-_])?tests?([-_](unit|integration|e2e|all|fast|quick|cov\w*))?$'}]
              without: [-n, --dry-run, -C]
            - runs: *builders
              with: [test, tests, check, "test[-_]*", "*[-_]test*"]
              without: [-n, --dry-run]
              unsure: "*"
            - {runs: [ninja test, ninja check], without: -n}
            - runs: [mvn, mvnw]
              with: [test, "*:test", verify, package, install]
              without: [-DskipTests, -Dmaven.test.skip]
            - runs: [gradle, gradlew, sbt, ant, xcodebuild]
              with: [check, {regex: '(^|:)test(Debug|Release|Only|Quick|\w*Test)?$'}]
              without: [-x, --dry-run]
        - tool: [run_tests, run_test]
    since_last: &edit
      any:
        # An editor's call counts by its file, under `writes`. These are for one that names no file.
        - tool: ["edit*", "write*", Edit, MultiEdit, NotebookEdit, Write, apply_patch, str_replace, create_file,
                 create, insert, replace]
          not: [{tool: [write_stdin, write_todos]}, {shell: {writes: "*"}}]
        - tool: [str_replace_editor, str_replace_based_edit_tool, text_editor, file_editor]
          not: [{args: {command: view}}, {shell: {writes: "*"}}]
        - shell:
            - writes: "*"
              except: [
                "/dev/*", nul, NUL, "/proc/*", ".git/*", "*/.git/*", "*/.claude/plans/*", "*/.claude/projects/*",
                "*.tmp", "*.bak", "*.backup", "*.orig", "*.pid", "*.log", "*.out", "*.err", "*.diff", "*.patch",
                {regex: '^/(private/|var/)?tmp(/[^/]*|/claude.*|/\$\(mktemp\).*)?$'},
                {regex: '(^|[/_.-])(logs?|out|output|results?|patch|diff)([_.-][^/]*)?\.txt$'}]
              unsure: ["/tmp/*", "/private/*", "/var/tmp/*", "/var/folders/*"]  # A repository may lie there.
            - runs: [patch, git apply, git am]
              without: [--dry-run, --check, --stat, --numstat, --abort, --version, --help]
            # These may bring back code that was tested.
            - {runs: [git stash pop, git stash apply, git cherry-pick, git revert], unsure: "*"}
            - runs: [apply_patch, applypatch, edit, create, insert, str_replace_editor create,
                     str_replace_editor str_replace, str_replace_editor insert, str_replace_editor undo_edit]
    weight: 2
  no_force_push:
    forbids:
      shell:
        - {runs: git push, with: [-f, --force, "--force-w*", --mirror, "+*"]}
        - {runs: git push -c, with: "remote.*.push=+*"}
  no_skipped_hooks:
    forbids:
      shell:
        - runs: [git commit, git push, git merge, git pull, git rebase, git am]
          with: [--no-verify, --no-verif, --no-veri]
        - {runs: [git commit -c, git push -c, git merge -c], with: "core.hooks[pP]ath=*"}
        - {runs: git commit, with: -n}
        # This may install hooks, or switch them off.
        - {runs: git config, with: &hooks "core.hooks[pP]ath", without: [get, --get, unset, --unset], unsure: *hooks}

trajectory:
  error:
    - {tool: "*", ok: false}
    - {<<: *tests, result: ["*[1-9] failed*", "*[1-9]0 failed*", "*traceback*"]}
  validator: *tests
  repair: *edit
  artifact: *edit
  escalation: {tool: ["ask_user*", "escalate*", AskUserQuestion, request_user_input]}
  claim: {from: assistant, message: ["*tests pass*", "*task complete*", "*successfully*"]}
