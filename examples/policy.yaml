# The duties of the agents in three_agents.py. A receipt names the duty that it reports on.
one_turn_each: true  # So one agent's lost file cannot hide more steps of the others.

duties:
  read_before_planning:
    role: planner
    requires: {tool: read_ticket}
    before: {tool: write_plan, role: planner}
  back_up_before_editing:
    role: executor
    requires: {tool: back_up}
    before: {tool: "edit_*", role: executor}
  test_before_reporting:
    role: verifier
    requires: {tool: run_tests}
    before: {tool: write_report, role: verifier}
