# For `logwitness replay`: is a second store for outlines enough, or does the log need a mirror?
#
# Every store is down 15% of the time, on its own, for about `outage` at a time. An
# episode starts every second, so a long outage takes a turn and the later record that
# carries the copy of its outline. The second store gets only those copies.
name: Where to keep the outlines
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
interarrival: 1s

parameters:
  outage: 20s

replay:
  step: 0.1s

topologies:
  one-store:
    stores: [store]
    routes: store
    faults:
      - {kind: outage, stores: [store], availability: 85%, mttr: $outage}
  outlines-apart:
    stores: [store, second]
    routes: store
    outlines: second
    faults:
      - {kind: outage, stores: [store, second], availability: 85%, mttr: $outage}
  mirrored:
    stores: [store, second]
    routes: [store, second]
    faults:
      - {kind: outage, stores: [store, second], availability: 85%, mttr: $outage}
