# How long an outage does the default OpenTelemetry set-up ride out?
#
# The Python SDK gives up on a batch after about 7 s, long before its queue is full.
# A collector in between retries for five minutes. Vector retries for ever, and
# pays for it by making the agents wait.
name: Default OpenTelemetry under an outage
episodes: 1200
interarrival: 1s

parameters:
  lasts: [3s, 60s, 10m]

topologies:
  sdk:
    stores: [backend]
    hops:
      sdk: &sdk {preset: otel-python-spans, per: role, to: backend}
    routes: &routes {planner: sdk, executor: sdk, verifier: sdk}
    faults: &outage
      - {kind: outage, stores: [backend], at: 102s, lasts: $lasts}
  collector:
    stores: [backend]
    hops:
      sdk: {<<: *sdk, to: collector}
      collector: {preset: otel-collector, to: backend}
    routes: *routes
    faults: *outage
  vector:
    stores: [backend]
    hops:
      vector: {preset: vector, to: backend}
    routes: {planner: vector, executor: vector, verifier: vector}
    faults: *outage
