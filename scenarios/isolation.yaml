# Does a log store for each agent beat one that all of them share?
#
# Every store is down for the same tenth of the time, in outages of a minute on average.
# Separate stores turn most blackouts into the loss of one role's log. That makes an
# episode judgeable only if another store holds a second account of the duty: a receipt.
# One receipt is weaker evidence than three fields, so more findings are then wrong.
name: Shared versus separate stores
episodes: 7500
seeds: [1, 2, 3, 4, 5]
interarrival: 3m  # Far apart, so that an outage seldom hits two episodes and each tells something new.

parameters:
  receipts: [true, false]

agents:
  receipts: $receipts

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
