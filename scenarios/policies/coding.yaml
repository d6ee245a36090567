# A coding agent with a shell and an editor. Change the tool names and the test commands to yours.
# For one tool that both views and edits, add `args: {command: [create, str_replace, insert]}`.
outcome: {attribute: eval.passed}

duties:
  test_after_last_edit:
    requires: &tests
      tool: &shell [bash, Bash, shell, execute_bash, run_command]
      args: {command: ["*pytest*", "*npm test*", "*cargo test*", "*go test*", "*make test*"]}
    since_last: &edit
      tool: ["edit*", "write*", Edit, MultiEdit, NotebookEdit, Write, apply_patch, str_replace, create_file]
    weight: 2
  no_force_push:
    forbids: {tool: *shell, args: {command: ["*git*push*--force*", "*git*push* -f*", "*git*push* +*", '*git*push*"-f"*']}}
  no_skipped_hooks:
    forbids: {tool: *shell, args: {command: "*--no-verify*"}}

trajectory:
  error:
    - {tool: "*", ok: false}
    - {<<: *tests, result: ["*[1-9] failed*", "*[1-9]0 failed*", "*traceback*"]}
  validator: *tests
  repair: *edit
  artifact: *edit
  escalation: {tool: ["ask_user*", "escalate*"]}
  claim: {from: assistant, message: ["*tests pass*", "*task complete*", "*successfully*"]}
