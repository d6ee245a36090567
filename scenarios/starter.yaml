# A logwitness scenario. `logwitness run FILE` simulates it; `logwitness exact FILE` solves it.
name: My log architecture
episodes: 2000             # Tasks for each seed.
seeds: [1, 2, 3, 4, 5]
interarrival: 10s          # From the start of one task to the start of the next.

parameters:                # Used below as $name. A list is swept. Override with --set outage=1%.
  outage: 10%
  receipts: [true, false]

agents:
  roles: [planner, executor, verifier]
  skip_rate: 0.35          # In this share of episodes, one role skips its duty.
  fields: 3                # Records that a role writes about its own duty...
  accuracy: 0.9            # ...each right this often.
  # A receipt is a record about the role that handed you the work: the executor writes
  # one on the planner, the verifier on the executor, the planner on the verifier. It goes
  # to its writer's store, so it can decide a duty whose own records were lost. Without
  # receipts, three stores are just three chances to lose something.
  receipts: $receipts

record_loss: 0             # The chance that each record is lost before it is even sent.

topologies:                # The first is the baseline that the others are compared with.
  shared:
    stores: [central]
    routes: {planner: central, executor: central, verifier: central}
    faults:
      - {kind: outage, stores: [central], per_episode: $outage}
      # Outages that last:  {kind: outage, stores: [central], mtbf: 9m, mttr: 1m}
      # A known incident:   {kind: outage, stores: [central], at: 10m, lasts: 30s}
  separate:
    stores: [p, e, v]
    routes: {planner: p, executor: e, verifier: v}  # A list, like [p, e], writes to all of them.
    faults:
      # joint: 0 if each store fails alone, 1 if they always fail together.
      - {kind: outage, stores: [p, e, v], per_episode: $outage, joint: 0.3}

audit:
  rules: [complete_only, missing_done, missing_not_done, probability, triage]
  costs: {miss: 5, false_alarm: 1, review: 0.5}
