"""What the words of the output mean. A metric states its own meaning, in the table of metrics."""

RULE_TERMS = {
    "complete_only": "A rule that judges a duty only if all its role's own records on it survived.",
    "missing_done": "A rule that reads a lost record as done.",
    "missing_not_done": "A rule that reads a lost record as not done.",
    "probability": "A rule that flags an episode when the chance of a skip, given what survived, reaches a threshold.",
    "triage": (
        "A rule that flags, clears or asks a person, whichever is cheapest. It never blames or clears a duty of which "
        "nothing survived."
    ),
    "learned": "Like probability, but it estimates the skip rate and the accuracy from the logs.",
    "naive": "A checker that ignores signs of loss, and reads every absence as a skip.",
}

LABEL_TERMS = {
    "outcome": "Whether the task passed.",
    "onset": "The first step at which a problem can be observed.",
    "coverage": "The weight of the checkpoints that were not missed.",
    "evolution": "Whether a problem stayed contained, spread, or was hidden behind a claim of success.",
    "recovery": "Whether a problem was mended by accident or explicitly, or was escalated to a person.",
    "evidence": "How well the result is backed: by claims, logs, artifacts or a check that can be repeated.",
}

_GENERAL = {
    "episode": "One task, from its start to its report.",
    "duty": "A step that an agent must not skip. A checkpoint is one too.",
    "gap": "An episode in which a duty was skipped. A missing record is a hole, never a gap.",
    "topology": "A log architecture: its stores, the routes to them, and their faults.",
    "hop": "A queue on the way to a store, such as an SDK's exporter or a collector.",
    "field": "A record in which an agent reports on its own duty.",
    "receipt": "A record in which an agent reports on the duty of the one that handed it work.",
    "finding": "What the surviving records say of one duty in one episode: done, skipped or unknown.",
    "seal": "Stamps on records that prove a log complete, and say what kind of record a hole was.",
    "unjudgeable": "What survived cannot say whether one of the episode's duties was done.",
    "blackout": "The same for two or more duties.",
    "points": "Percentage points: the difference between two shares, measured on the same episodes.",
    "seed": "The number from which all of a run's chance is drawn. The same seed gives the same run.",
}

TERMS = _GENERAL | RULE_TERMS
