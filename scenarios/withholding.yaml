# What if the role that skips its duty also keeps its records back?
#
# Rules that take a missing record for chance are fooled: the guilty look merely quiet.
# A receipt is written by someone else, so it still speaks. `learned` notices that
# silence goes with skipping, and counts it as evidence.
name: Skippers who withhold their records
episodes: 4000

parameters:
  withhold: [0, 0.8]       # The chance that each record of a skipper is kept back.
  receipts: [false, true]

agents: {withhold: $withhold, receipts: $receipts}
record_loss: 0.15

topologies:
  separate:
    stores: [p, e, v]
    routes: {planner: p, executor: e, verifier: v}

audit:
  rules: [complete_only, missing_done, missing_not_done, probability, triage, learned]
