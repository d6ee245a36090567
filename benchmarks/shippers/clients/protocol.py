"""How the recorder talks to a client.

The one argument is JSON: the `port` of the server on 127.0.0.1, and the fields of `cases.Changes`. The client prints
its versions as a line of JSON, and waits for a line. Then it starts its timers, prints a line, and writes one record
for each id that it reads. When its input ends it flushes and exits.
"""

import json
import logging
import random
import sys
from collections.abc import Iterator
from types import SimpleNamespace


def wait_for_start(versions: dict[str, str]) -> SimpleNamespace:
    """Give the settings, once it is time to make the client."""
    settings = SimpleNamespace(**json.loads(sys.argv[1]))
    logging.disable()
    if settings.pin_jitter:
        random.uniform = lambda a, b: (a + b) / 2
    print(json.dumps(versions), flush=True)
    if not sys.stdin.readline():
        sys.exit("The recorder has gone.")
    return settings


def ids() -> Iterator[str]:
    """Say that the client has started, and yield each id when its record is due."""
    print("started", flush=True)
    for line in sys.stdin:
        yield line.strip()
