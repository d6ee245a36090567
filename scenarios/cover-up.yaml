# How do shared, separate, mirrored and append-only stores fare against a skipper that hides?
#
# A skipper that erases takes the records about its duty from every store that it writes to.
# Mirrors do not stop that, since it writes to both. A witness's own store does, and so does an
# append-only one. No store stops a lie: three fields that say done outvote one receipt.
# Every store is also down in a tenth of the episodes. `logwitness exact cover-up` works too.
name: A skipper that covers its tracks
episodes: 4000

parameters:
  skippers: [erasing, lying]   # Try --set skippers=honest,both as well.
  hiding:
    $skippers:
      erasing: {erases: 1}
      lying: {lies: 1}
      both: {erases: 1, lies: 1}
      honest: {}

agents:
  receipts: true
  cover_up: $hiding

topologies:
  shared:
    stores: [central]
    routes: central
    faults:
      - {kind: outage, stores: [central], per_episode: 10%}
  separate:
    stores: [p, e, v]
    routes: {planner: p, executor: e, verifier: v}
    faults:
      - {kind: outage, stores: [p, e, v], per_episode: 10%}
  mirrored:
    stores: [a, b]
    routes: [a, b]
    faults:
      - {kind: outage, stores: [a, b], per_episode: 10%}
  append-only:
    stores: {central: {append_only: true}}
    routes: central
    faults:
      - {kind: outage, stores: [central], per_episode: 10%}

audit:
  rules: [missing_done, probability, triage]
