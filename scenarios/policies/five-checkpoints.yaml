# The five checkpoints that simulated agents pass when a scenario sets `agents.trajectory`.
outcome: {attribute: outcome}

duties:
  scope_restated: {requires: {tool: restate_scope}}
  sources_identified: {requires: {tool: identify_sources}}
  first_artifact: {requires: {tool: first_artifact}}
  validator_run: {requires: {tool: run_validator}}
  final_report: {requires: {tool: final_report}}

trajectory:
  error: {tool: [plan, work, run_validator], ok: false}
  validator: {tool: run_validator}
  repair: {tool: repair}
  escalation: {tool: escalate}
  artifact: {tool: first_artifact}
  claim: {tool: claim_success}
