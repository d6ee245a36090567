"""The exit statuses. Only a command whose gate failed gives 1, and only one that did all its work gives 0."""

DONE = 0
GATE_FAILED = 1
BAD_INPUT = 2
COULD_NOT_FINISH = 3
INTERRUPTED = 130
