# Does a quorum of two stores in three help, and must they be in different zones?
#
# Every zone and every store is down 5% of the time. Three copies in one zone cure the
# stores' own outages and not the zone's; three zones cure both.
name: Quorum across zones
episodes: 3000
interarrival: 20s

topologies:
  one-store:
    stores: [a]
    hops:
      sdk: {preset: otel-python-spans, to: a}
    routes: &routes {planner: sdk, executor: sdk, verifier: sdk}
    domains: {zone-a: [a]}
    faults:
      - {kind: outage, stores: [a], availability: 95%, mttr: 2m}
      - &zone-fails {kind: outage, domains: [zone-a], availability: 95%, mttr: 2m}
  one-zone:
    stores: [a, b, c]
    hops: &quorum
      sdk: {preset: otel-python-spans, to: {quorum: 2, of: [a, b, c]}}
    routes: *routes
    domains: {zone-a: [a, b, c]}
    faults:
      - &stores-fail {kind: outage, stores: [a, b, c], availability: 95%, mttr: 2m}
      - *zone-fails
  three-zones:
    stores: [a, b, c]
    hops: *quorum
    routes: *routes
    domains: {zone-a: [a], zone-b: [b], zone-c: [c]}
    faults:
      - *stores-fail
      - {kind: outage, domains: [zone-a, zone-b, zone-c], availability: 95%, mttr: 2m}
