# For `logwitness replay`: does it matter whether records are lost one by one or in bursts?
#
# Both lose 15% of the records. A burst takes a call and its result together, which
# leaves no sign unless the log is sealed.
name: Scattered loss and bursts
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
episodes: 400
interarrival: 2m

replay:
  step: 1s                 # Between the records of a trace that has no times.
  # roles: {verifier: ["check_*"], executor: [coder]}   # Tools or agents, by the role that logs them.

topologies:
  scattered:
    stores: [store]
    routes: &routes {planner: store, executor: store, verifier: store}
    faults:
      - {kind: outage, stores: [store], per_record: 15%}
  bursts:
    stores: [store]
    routes: *routes
    faults:
      - {kind: outage, stores: [store], availability: 85%, mttr: 8s}  # About eight records.
