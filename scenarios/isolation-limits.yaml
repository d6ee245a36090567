# Where do separate stores stop beating a shared one?
#
# With receipts they win while two stores are seldom down together and the receipts
# arrive. More downtime, more common cause and more record loss each wear that away.
# `logwitness exact isolation-limits` gives the same without sampling error.
name: The limits of isolation
episodes: 600

parameters:                # Each is varied with the others at their first value.
  downtime: [0.1, 0.01, 0.3, 0.45, 0.6]
  joint: [0, 0.3, 0.7, 1]
  loss: [0, 0.15, 0.3, 0.45]

agents: {receipts: true}
record_loss: $loss

topologies:
  shared:
    stores: [central]
    routes: {planner: central, executor: central, verifier: central}
    faults:
      - {kind: outage, stores: [central], per_episode: $downtime}
  separate:
    stores: [p, e, v]
    routes: {planner: p, executor: e, verifier: v}
    faults:
      - {kind: outage, stores: [p, e, v], per_episode: $downtime, joint: $joint}

audit:
  rules: [probability, triage]
