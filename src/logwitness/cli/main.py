"""The `logwitness` process. However a command ends, the exit status says so truly.

Ctrl-C gives a traceback until `main` has begun, so this module imports next to nothing before then.
"""

import gc
import os
import sys
from collections.abc import Sequence

from logwitness.cli.interrupts import Interrupts
from logwitness.cli.status import COULD_NOT_FINISH, DONE, INTERRUPTED
from logwitness.cli.streams import forgiving_streams


def execute(arguments: Sequence[str]) -> int:
    """Run a command in this process, and give its exit status."""
    from logwitness.cli.app import run_command

    return run_command(arguments)


def main() -> None:
    stdout = forgiving_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The work is split by process; idle threads only cost time.
    gc.set_threshold(250_000)  # More objects than loading the libraries makes. Next to none are garbage in cycles.
    interrupts = Interrupts()
    try:
        with interrupts:
            status = execute(sys.argv[1:])
            sys.stdout.flush()
    except BaseException as error:  # Left to Python, a crash would exit 1, and a plugin's `sys.exit()` 0.
        status = COULD_NOT_FINISH
        if not interrupts.heard:  # Libraries turn an interrupt into all sorts of errors.
            _report_crash(error)
    if interrupts.heard:
        advice = "" if sys.argv[1:2] == ["drill"] else " With --out, the same command goes on from the finished cells."
        print(f"\nInterrupted.{advice}", file=sys.stderr)
        status = INTERRUPTED
    elif stdout.failure:
        print(f"stdout: {stdout.failure.strerror}\n  The output is not whole. Send it elsewhere.", file=sys.stderr)
        if status == DONE:
            status = COULD_NOT_FINISH
    gc.freeze()  # Otherwise Python searches every loaded library for cycles as it exits.
    sys.exit(status)


def _report_crash(error: BaseException) -> None:
    import traceback

    from logwitness.base.errors import Problem, describe

    if os.environ.get("LOGWITNESS_TRACEBACK"):
        traceback.print_exception(error)
    remedy = "A backend, a rule or logwitness itself failed. To see where, set LOGWITNESS_TRACEBACK=1 and repeat."
    print(Problem("logwitness could not finish", describe(error), remedy), file=sys.stderr)
