# Which audit rule copes best when logs go missing, field by field and together?
#
# The benchmark of Muzammal Hussain's article of 25 October 2026. Executor and verifier
# share a store that is down in some episodes; the planner's never is.
name: The missing-logs benchmark
episodes: 400
seeds: [44, 55, 66, 77, 88]

parameters:
  loss: [0.05, 0.15, 0.3]
  outage: [0, 0.1, 0.25]

agents: {skip_rate: 0.35, fields: 3, accuracy: 0.9, receipts: false}
record_loss: $loss

topologies:
  benchmark:
    stores: [own, shared]
    routes: {planner: own, executor: shared, verifier: shared}
    faults:
      - {kind: outage, stores: [shared], per_episode: $outage}

audit:
  rules: [complete_only, missing_done, missing_not_done, probability]
  threshold: 0.1           # The article's. --set threshold=tuned chooses one on tune_seeds.
  tune_seeds: [11, 22, 33]
  costs: {miss: 5, false_alarm: 1}
