# Can a chatty executor push the other roles' records out of a shared collector?
#
# While the store is down the collector's queue fills and drops its oldest records,
# whoever wrote them. The same 6,000 places, split into a queue for each role, keep the
# quiet roles' records, and the verifier's receipt then speaks for the executor.
name: A chatty executor and a shared queue
episodes: 1000
interarrival: 2s

agents:
  receipts: true
  chatter: {executor: 100}  # Records a turn, beside its three fields and its receipt.

topologies:
  one-queue:
    stores: [backend]
    hops:
      collector: &collector
        queue: {records: 6000, when_full: drop_oldest}
        batch: {records: 512, delay: 1s}
        retry: {first: 1s, cap: 10s}
        to: backend
    routes: &routes {planner: collector, executor: collector, verifier: collector}
    faults: &outage
      - {kind: outage, stores: [backend], at: 5m, lasts: 10m}
  queue-each:
    stores: [backend]
    hops:
      collector: {<<: *collector, per: role, queue: {records: 2000, when_full: drop_oldest}}
    routes: *routes
    faults: *outage
