# The collector is 99.9% available and five episodes start every second. What keeps
# unjudgeable episodes under 0.01%, and what is the cheapest design that does?
#
#   logwitness check production
#   logwitness run production
#   logwitness design production --require 'unjudgeable<0.01%'
#
# Prices are made-up monthly figures. Put in your own.
name: One collector in front of three zones
horizon: 30d
sample: 24000
interarrival: 200ms
agents: {replicas: 4}

topologies:
  today:
    price: &zones 60        # Three zones.
    stores: &stores {a: {price: 100}, b: {price: 100}, c: {price: 100}}
    hops:
      sdk: &sdk {preset: otel-python-spans, per: replica, to: collector}
      collector: &collector {preset: otel-collector, price: 40, to: {quorum: 2, of: [a, b, c]}}
    routes: &routes {planner: sdk, executor: sdk, verifier: sdk}
    domains: {zone-a: [a, collector], zone-b: [b], zone-c: [c]}
    faults:
      - &collector-fails {kind: outage, hops: [collector], availability: 99.9%, mttr: 43m}
      - &zones-fail {kind: outage, domains: [zone-a, zone-b, zone-c], availability: 99.99%, mttr: 2h}

  standby:                 # A second collector in another zone, used when the first refuses.
    price: *zones
    stores: *stores
    hops:
      sdk: {<<: *sdk, to: {failover: [collector, standby]}}
      collector: *collector
      standby: *collector
    routes: *routes
    domains: {zone-a: [a, collector], zone-b: [b, standby], zone-c: [c]}
    faults:
      - {<<: *collector-fails, hops: [collector, standby]}
      - *zones-fail

  standby-joint:           # The same, if 5% of a collector's downtime hits both, as a bad rollout does.
    price: *zones
    stores: *stores
    hops:
      sdk: {<<: *sdk, to: {failover: [collector, standby]}}
      collector: *collector
      standby: *collector
    routes: *routes
    domains: {zone-a: [a, collector], zone-b: [b, standby], zone-c: [c]}
    faults:
      - {<<: *collector-fails, hops: [collector, standby], joint: 5%}
      - *zones-fail

  no-collector:            # The SDKs write to the stores themselves.
    price: *zones
    stores: *stores
    hops:
      sdk: {<<: *sdk, to: {quorum: 2, of: [a, b, c]}}
    routes: *routes
    domains: {zone-a: [a], zone-b: [b], zone-c: [c]}
    faults:
      - *zones-fail

design:                    # What `logwitness design` may combine, besides the four above.
  sharing: [shared, separate]
  mirrors: [1, 2]
  zones: [1, 2, 3]
  receipts: [false, true]
  presets: [otel-python-spans]
  store: {price: 100}
  collector:
    price: 40
    faults: [{kind: outage, availability: 99.9%, mttr: 43m}]
  zone:
    price: 20
    faults: [{kind: outage, availability: 99.99%, mttr: 2h}]
  receipts_price: 30
