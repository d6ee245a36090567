# Agents on a Kubernetes cluster, with an SDK in each pod, a collector on each node, a pool of gateways and a topic.
# Gateways are deployed daily, nodes crash, zones are cut off from each other and the database goes down.
# Which of these leaves episodes unjudgeable, and what helps?
#
#   logwitness check kubernetes
#   logwitness run kubernetes --report
#
# Prices and failure rates are made up. Put in your own.
name: Agents on Kubernetes
horizon: 30d
interarrival: {exponential: 500ms}
traffic: {every: 1d, shape: [0.3, 0.3, 1, 3, 2, 1]}
agents:
  replicas: {planner: 2, executor: 6, verifier: 2}
  work: {planner: 5s, executor: {lognormal: {median: 40s, sigma: 1}}, verifier: 8s}

topologies:
  today: &today
    cluster: {zones: 3, nodes: 6}
    stores: {clickhouse: {price: 900}, s3: {price: 50}}
    hops:
      sdk: {preset: otel-python-spans, per: replica, to: agent}
      agent: {preset: otel-collector, per: node, to: {balance: gateway, by: episode}}
      gateway: &gateway {preset: otel-collector, replicas: 3, to: topic}
      topic: &topic
        queue: {storage: disk, max_age: 24h}
        retry: {attempts: unlimited, cap: 30s}
        to: {each: [clickhouse, s3]}
    routes: sdk
    domains: {zone/0: [clickhouse]}
    faults:
      - &deploys {kind: restart, hops: [gateway], every: 1d, stagger: 2m, lasts: 30s, grace: 30s}
      - &nodes-crash {kind: crash, domains: [node], mtbf: 30d, mttr: 5m}
      - &zones-part {kind: partition, between: [zone/0, zone/1], mtbf: 30d, mttr: 10m}
      - &database-fails {kind: outage, stores: [clickhouse], availability: 99.9%, mttr: 30m}

  # Suppose that four in five node losses can be announced, as spot reclaims and upgrades are. Pods then get 30 s to
  # finish their turns. The node's collector would stop with them, so the SDKs write to the gateways themselves.
  drained: &drained
    <<: *today
    hops:
      sdk: {preset: otel-python-spans, per: replica, retry: {deadline: 1m}, to: {balance: gateway, by: episode}}
      gateway: *gateway
      topic: *topic
    faults:
      - *deploys
      - &some-crash {<<: *nodes-crash, mtbf: 150d}
      - &drains {kind: restart, domains: [node], mtbf: 37.5d, mttr: 5m, grace: 30s}
      - *zones-part
      - *database-fails

  # The same, with a grace that is long enough for nearly every turn.
  drained-slowly:
    <<: *drained
    faults: [*deploys, *some-crash, {<<: *drains, grace: 4m}, *zones-part, *database-fails]
