# How does the gain from isolation change with the number of executors?
#
# A planner hands work to executors that run side by side, and a verifier joins their results.
# Every store is down in a tenth of the episodes. The verifier is the only witness of every
# executor, so the more executors have stores of their own, the likelier it is that one is
# down together with the verifier's. The gain shrinks, unless the executors share a store.
name: Isolation and the number of executors
episodes: 4000

parameters:
  executors: [1, 2, 4, 8]
  roles:                   # These follow `executors`, and are not swept themselves.
    $executors:
      1: [planner, e1, verifier]
      2: [planner, e1, e2, verifier]
      4: [planner, e1, e2, e3, e4, verifier]
      8: [planner, e1, e2, e3, e4, e5, e6, e7, e8, verifier]
  flow:
    $executors:
      1: {planner: e1, e1: verifier}
      2: {planner: [e1, e2], e1: verifier, e2: verifier}
      4: {planner: [e1, e2, e3, e4], e1: verifier, e2: verifier, e3: verifier, e4: verifier}
      8: {planner: [e1, e2, e3, e4, e5, e6, e7, e8], e1: verifier, e2: verifier, e3: verifier, e4: verifier,
          e5: verifier, e6: verifier, e7: verifier, e8: verifier}
  by-role:
    $executors:
      1: &role1 {planner: planner, verifier: verifier, e1: e1}
      2: &role2 {<<: *role1, e2: e2}
      4: &role4 {<<: *role2, e3: e3, e4: e4}
      8: {<<: *role4, e5: e5, e6: e6, e7: e7, e8: e8}
  by-stage:
    $executors:
      1: &stage1 {planner: p, verifier: v, e1: e}
      2: &stage2 {<<: *stage1, e2: e}
      4: &stage4 {<<: *stage2, e3: e, e4: e}
      8: {<<: *stage4, e5: e, e6: e, e7: e, e8: e}

agents: {roles: $roles, flow: $flow, receipts: true, skips: independent}

topologies:
  shared:
    stores: [central]
    routes: central
    faults:
      - {kind: outage, stores: [central], per_episode: 10%}
  separate:                # A store for each role, named after it.
    stores: $roles
    routes: $by-role
    faults:
      - {kind: outage, stores: $roles, per_episode: 10%}
  by-stage:                # One store for the planner, one for all executors, one for the verifier.
    stores: [p, e, v]
    routes: $by-stage
    faults:
      - {kind: outage, stores: [p, e, v], per_episode: 10%}

audit:
  rules: [probability, triage]
