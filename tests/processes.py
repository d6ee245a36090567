"""The command line as a real process."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

LOGWITNESS = [sys.executable, "-m", "logwitness"]
HANG_S = 120


def wait_until(condition):
    deadline = time.monotonic() + HANG_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def in_shell(line, folder):
    """Run a line of bash in which `logwitness` is the command."""
    script = f'logwitness() {{ "$0" -m logwitness "$@"; }}; {line}'
    return subprocess.run(
        ["bash", "-c", script, sys.executable], cwd=folder, capture_output=True, text=True, timeout=HANG_S
    )


@contextmanager
def started(command, folder, **environment):
    """Start it as a terminal would. Its workers hold its pipes, so `communicate` waits for them too."""
    with subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def press_ctrl_c(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGINT)


def install(folder, module, source, **entry_points):
    """Put a package where `python -m` finds it. An entry point is given as `backends="name = Class"`."""
    (folder / f"{module}.py").write_text(source)
    info = folder / f"{module}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    groups = [f"[logwitness.{group}]\n{line.replace('= ', f'= {module}:')}\n" for group, line in entry_points.items()]
    (info / "entry_points.txt").write_text("".join(groups))
