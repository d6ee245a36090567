"""Charts are drawn in another process, because the renderer aborts its process when it is short of memory.

Its JavaScript engine reserves tens of gigabytes of address space, so a generous `ulimit -v` is enough for that.
"""

import atexit
import base64
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from logwitness.base.errors import outside_error

_COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("renderer_process.py"))]


class Renderer:
    """It starts its process when that is first needed, and keeps it, since a start takes longer than a chart."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._one_at_a_time = threading.Lock()
        atexit.register(self._stop)

    def svg(self, spec: dict[str, Any]) -> str:
        """Draw a Vega-Lite specification. Raises OutsideError if the renderer fails."""
        return self._ask({"spec": spec})

    def png(self, svg: str) -> bytes:
        return base64.b64decode(self._ask({"svg": svg}))

    def _ask(self, request: dict[str, Any]) -> str:
        with self._one_at_a_time:
            try:
                answer: dict[str, str] = json.loads(self._exchange(json.dumps(request)))
            except (OSError, ValueError):
                self._stop()
                remedy = "It needs much address space: lift any `ulimit -v`, and repeat the command."
                raise outside_error("the chart renderer", "it crashed or was killed.", remedy) from None
            except BaseException:  # Its answer would be taken for that of the next request.
                self._stop()
                raise
        if "error" in answer:
            raise outside_error("the chart renderer", answer["error"], "Try another version of vl-convert-python.")
        return answer["drawn"]

    def _exchange(self, line: str) -> str:
        self._process = process = self._process or subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # Ctrl-C does not reach it. It ends when its input does.
        )
        assert process.stdin
        assert process.stdout
        print(line, file=process.stdin, flush=True)
        return str(process.stdout.readline())

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


@cache
def _renderer_of(process_id: int) -> Renderer:
    return Renderer()


def renderer() -> Renderer:
    """Give this process's own renderer. A forked child must not share its parent's."""
    return _renderer_of(os.getpid())
