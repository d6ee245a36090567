# How much of a trajectory evaluation survives the log architecture?
#
# The roles work in sealed steps and pass five checkpoints. Every store is down a tenth
# of the time, and a few records are lost on the way. A label is determined when the
# surviving records leave it one possible value.
name: Trajectories under missing evidence
episodes: 1000
interarrival: 20s

parameters:
  loss: 0.02

agents:
  receipts: true
  trajectory: {steps: 3, error_rate: 0.06}  # See docs/scenario.md for the other settings.
record_loss: $loss

topologies:
  shared:
    stores: [central]
    routes: {planner: central, executor: central, verifier: central}
    faults:
      - {kind: outage, stores: [central], mtbf: 9m, mttr: 1m}
  separate:
    stores: [p, e, v]
    routes: {planner: p, executor: e, verifier: v}
    faults:
      - {kind: outage, stores: [p, e, v], mtbf: 9m, mttr: 1m}
  mirrored:
    stores: [a, b]
    routes: {planner: [a, b], executor: [a, b], verifier: [a, b]}
    faults:
      - {kind: outage, stores: [a, b], mtbf: 9m, mttr: 1m}
