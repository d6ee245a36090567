"""What a kill takes from servers that flush by their own settings, beside the `flush_every` that describes them.

    python benchmarks/own_timers.py [KILLS]

A drill tells its servers when to flush. Here nothing does: each takes 100 records a second for a random time, and is
then killed and started again. The model says that a kill takes half a period on average, and never more than one.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import mean, stdev
from typing import NamedTuple

from logwitness.base.record import Record, encode_records
from logwitness.sim.engines.drill.play import find_installations
from logwitness.sim.engines.drill.sandbox import Sandbox
from logwitness.sim.engines.drill.server import Installation

RATE = 100
_SHORTEST_S, _LONGEST_S = 4.0, 10.0  # The difference is a whole number of each period.


class Setting(NamedTuple):
    backend: str
    flags: str
    flush_every_s: float


SETTINGS = [
    Setting("redis", "--appendonly yes --appendfsync everysec", 1.0),
    Setting("redis", "--appendonly no --save 1 1", 2.0),
    Setting("redis", "--appendonly no --save 2 1", 3.0),
    Setting("postgres", "--synchronous_commit=on", 0.0),
    Setting("postgres", "--synchronous_commit=off", 0.6),
    Setting("postgres", "--synchronous_commit=off --wal_writer_delay=2s", 6.0),
]


def seconds_lost(setting: Setting, installation: Installation, sandbox: Sandbox, kills: int) -> list[float]:
    rng, lost_s = random.Random(setting.flags), []
    line = encode_records([Record(1, 1, "executor", "field", "executor", 1.0, True, size=1000)])
    with closing(installation.new_server(sandbox, setting.flags, 0.0)) as server:
        command = server._command
        server._command = lambda: [*command(), *setting.flags.split()]
        server.wait_until_ready()
        for _ in range(kills):
            held, began_s = server.count(), time.monotonic()
            written = round(RATE * rng.uniform(_SHORTEST_S, _LONGEST_S))
            for number in range(written):
                time.sleep(max(0.0, began_s + number / RATE - time.monotonic()))
                server.backend.append(line)
            server.kill()
            server.disconnect()
            server.wait_until_ready()
            lost_s.append((held + written - server.count()) / RATE)
    return lost_s


if __name__ == "__main__":
    kills, installed = int(sys.argv[1]) if sys.argv[1:] else 30, find_installations(["redis", "postgres"])
    with Sandbox() as sandbox, ThreadPoolExecutor(len(SETTINGS)) as threads:
        runs = threads.map(lambda each: seconds_lost(each, installed[each.backend], sandbox, kills), SETTINGS)
        for setting, lost_s in zip(SETTINGS, runs, strict=True):
            margin_s = 2 * stdev(lost_s) / kills**0.5
            print(
                f"{setting.backend} {setting.flags}: a kill took {mean(lost_s):.2f}s ±{margin_s:.2f} of records, "
                f"and at most {max(lost_s):.2f}s; flush_every: {setting.flush_every_s:g}s"
            )
