"""The least that a simulation of this kind can cost: python benchmarks/yardstick.py EPISODES

A process for each episode and each of its three turns, nine events through a tuned structlog into a JSON Lines file,
and one pass to count them back. It has no faults, draws, rules or scoring.
"""

import sys
from collections.abc import Iterator
from tempfile import TemporaryFile
from types import SimpleNamespace

import msgspec
import numpy as np
import simpy
import structlog


class Line(msgspec.Struct):
    episode: int
    role: str
    field: int
    done: bool
    time: float


def main(episodes: int) -> int:
    env, to_json = simpy.Environment(), msgspec.json.Encoder().encode
    with TemporaryFile() as store:
        root = structlog.wrap_logger(
            SimpleNamespace(info=lambda event: store.write(to_json(event) + b"\n")),
            processors=[lambda _logger, _method, event: ((event,), {})],
            wrapper_class=structlog.make_filtering_bound_logger("info"),
        )
        chain = [root.bind(role=role) for role in ("planner", "executor", "verifier")]

        def turn(log: structlog.typing.FilteringBoundLogger, number: int) -> Iterator[simpy.Event]:
            yield env.timeout(2)
            for slot in (0, 1, 2):
                log.info("duty", episode=number, field=slot, done=True, time=env.now)

        def task(number: int) -> Iterator[simpy.Event]:
            for log in chain:
                yield env.process(turn(log, number))

        def source() -> Iterator[simpy.Event]:
            for number in range(episodes):
                env.process(task(number))
                yield env.timeout(1)

        env.process(source())
        env.run()
        store.seek(0)
        from_json, tally = msgspec.json.Decoder(Line).decode_lines, np.zeros(episodes, np.int64)
        while lines := store.readlines(2**21):
            np.add.at(tally, [line.episode for line in from_json(b"".join(lines)) if line.done], 1)
    return int(tally.sum())


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])) != 9 * int(sys.argv[1]))
