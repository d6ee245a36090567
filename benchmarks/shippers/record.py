"""Runs the real clients on the wall clock, side by side, each in a process of its own and with a server of its own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shippers import servers
from shippers.cases import Case
from shippers.recordings import Recording, describe

SCRIPTS = Path(__file__).with_name("clients")
PASSED_ON = ("PATH", "NODE_PATH", "LD_LIBRARY_PATH", "RSYSLOG_MODDIR")
"""The only environment variables that a client sees. So no proxy, key or endpoint of the user's can redirect it."""
STAGGER_S = 0.37
"""The time between starts, which keeps the clients from all sending at the same moments."""
MOST_LATE_S = 0.25
"""A run in which a record was written later than this is not kept."""


class Client(NamedTuple):
    script: str
    make_server: Callable[[], servers.Server]


CLIENTS = {
    "otel-python-spans": Client("otel_python.py", partial(servers.HttpServer, servers.ids_in_otlp_protobuf)),
    "langfuse": Client("langfuse_sdk.py", partial(servers.HttpServer, servers.ids_in_otlp_protobuf)),
    "openai-agents": Client("openai_agents.py", partial(servers.HttpServer, servers.ids_in_openai_json)),
    "otel-js-spans": Client("otel_js.cjs", partial(servers.HttpServer, servers.ids_in_otlp_json)),
    "librdkafka": Client("librdkafka.py", servers.MockBroker),
    "rsyslog": Client("rsyslog.py", servers.SyslogServer),
}


class Run:
    """One case. Making it starts the server and loads the client; clients/protocol.py says how the two talk."""

    def __init__(self, case: Case, cleanup: ExitStack) -> None:
        client = CLIENTS[case.preset]
        self.case, self.server = case, client.make_server()
        program = sys.executable if client.script.endswith(".py") else "node"
        settings = json.dumps({"port": self.server.port, **case.changes._asdict()})
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        command = [program, SCRIPTS / client.script, settings]
        self.process = cleanup.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True)
        )
        self.versions = json.loads(self._hear())

    def _hear(self) -> str:
        if not (line := self.process.stdout.readline()):
            raise RuntimeError(f"the client of {self.case.name} did not start; docs/presets.md says what to install")
        return line

    def _say(self, line: object) -> None:
        print(line, file=self.process.stdin, flush=True)

    def play(self, after_s: float) -> Recording:
        case, outage = self.case, self.case.outage
        steps = [(time_s, partial(self._say, record)) for record, time_s in enumerate(case.times)]
        steps += [(outage.start_s, partial(self.server.go_down, outage)), (outage.end_s, self.server.come_back)]
        steps.sort(key=lambda step: step[0])

        time.sleep(after_s)
        self._say("start")
        self._hear()
        began, late_s = time.monotonic(), 0.0
        for due_s, step in steps:
            time.sleep(max(0.0, began + due_s - time.monotonic()))
            late_s = max(late_s, time.monotonic() - began - due_s)
            step()
        self.process.communicate(timeout=60)
        stored = self.server.finish()

        if self.process.returncode:
            raise RuntimeError(f"the client ended with status {self.process.returncode}")
        if late_s > MOST_LATE_S:
            raise RuntimeError(f"the machine was too busy, and a record was written {late_s:.2f} s late")
        return Recording(describe(case), self.versions, set(range(len(case.times))) - stored)


def record(cases: Sequence[Case]) -> dict[str, Recording]:
    """Give the recordings of the runs that succeeded, and report the others."""
    recordings = {}
    with ExitStack() as cleanup, ThreadPoolExecutor(len(cases)) as pool:
        runs = [Run(case, cleanup) for case in cases]  # All load first, since loading would slow those under way.
        playing = {run.case.name: pool.submit(run.play, place * STAGGER_S) for place, run in enumerate(runs)}
        for name, future in playing.items():
            if error := future.exception():
                print(f"{name} was not recorded: {error}", file=sys.stderr)
            else:
                recordings[name] = future.result()
    return recordings
