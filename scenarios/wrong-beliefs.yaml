# What does it cost an auditor to misjudge the skip rate or the accuracy?
#
# The truth is 0.35 and 0.9. `probability` and `triage` act on what they are told;
# `learned` estimates both from the logs, and is the same in every row.
name: An auditor with wrong beliefs
episodes: 4000

parameters:
  skip_rate: [0.35, 0.02, 0.8]
  accuracy: [0.9, 0.6]

record_loss: 0.15

topologies:
  benchmark:
    stores: [own, shared]
    routes: {planner: own, executor: shared, verifier: shared}
    faults:
      - {kind: outage, stores: [shared], per_episode: 0.1}

audit:
  rules: [probability, triage, learned]
  assume: {skip_rate: $skip_rate, accuracy: $accuracy}
