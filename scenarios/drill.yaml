# Does a store for each agent beat a shared one on real servers, and is the model right about what they lose?
#
#   logwitness drill drill      starts Redis and PostgreSQL, and kills them for real
#   logwitness run drill        simulates the same, with no server
name: Shared against separate stores, on real servers
episodes: 750
seeds: [1, 2, 3, 4]
interarrival: {exponential: 100ms}
agents: {receipts: true, work: 100ms}
audit: {rules: [triage]}

topologies:
  shared:
    stores:
      db: &store {backend: postgres, flush_every: 1s}   # It acknowledges from memory, and flushes every second.
    routes: db
    faults:
      - &crash {kind: crash, stores: db, mtbf: 8s, mttr: 300ms}
  separate:   # Each of the three stores flushes and fails as the shared one does.
    stores:
      planner-db: *store
      executor-db: {<<: *store, backend: redis}
      verifier-db: {<<: *store, backend: redis}
    routes: {planner: planner-db, executor: executor-db, verifier: verifier-db}
    faults:
      - {<<: *crash, stores: [planner-db, executor-db, verifier-db]}
