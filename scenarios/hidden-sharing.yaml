# Are separate stores still separate behind one collector, or in one zone?
#
# Each role has its own store in all three. Each zone is down 5% of the time and each
# collector 5%, in every topology. Whatever the roles share fails for all of them at once,
# and takes the receipts along with the fields.
name: Separate stores that share a collector or a zone
episodes: 3000
interarrival: 20s

agents: {receipts: true}

topologies:
  apart:
    stores: [p, e, v]
    hops: &three
      to-p: {to: p}
      to-e: {to: e}
      to-v: {to: v}
    routes: &each {planner: to-p, executor: to-e, verifier: to-v}
    domains: &zones {zone-a: [p], zone-b: [e], zone-c: [v]}
    faults:
      - &zones-fail {kind: outage, domains: [zone-a, zone-b, zone-c], availability: 95%, mttr: 1m}
      - &collectors-fail {kind: outage, hops: [to-p, to-e, to-v], availability: 95%, mttr: 1m}
  one-collector:
    stores: [p, e, v]
    hops: *three
    routes: *each
    domains: {<<: *zones, collector: [to-p, to-e, to-v]}  # Three pipelines in one process.
    faults:
      - *zones-fail
      - {kind: outage, domains: [collector], availability: 95%, mttr: 1m}
  one-zone:
    stores: [p, e, v]
    hops: *three
    routes: *each
    domains: {zone-a: [p, e, v]}
    faults:
      - {kind: outage, domains: [zone-a], availability: 95%, mttr: 1m}
      - *collectors-fail
