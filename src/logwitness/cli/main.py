"""The `logwitness` command: which commands there are, and how each way of ending becomes an exit status."""

import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from logwitness import __version__
from logwitness.base.errors import InputError
from logwitness.base.text import printable
from logwitness.cli import auditing, deciding, files, publishing, simulating

BAD_INPUT = 2
INTERRUPTED = 130

app = App(
    name="logwitness",
    version=__version__,
    help="Find out what you can still prove about your AI agents when their logs go missing.\n\n"
    "Start with: logwitness run isolation",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
COMMANDS: list[Callable[..., int | None]] = [
    simulating.run,
    simulating.exact,
    deciding.check,
    deciding.design,
    auditing.audit,
    auditing.explain,
    auditing.replay,
    publishing.report,
    publishing.export,
    files.init,
    files.schema,
]
for position, command in enumerate(COMMANDS):
    app.command(command, sort_key=position)


def execute(arguments: Sequence[str]) -> int:
    """Run a command, and give its status: 0 when it is done, 1 if a gate failed, and 2 for bad input."""
    try:
        status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _refuse(f"{printable(error)}\n  Add --help to see what can be given.")
    except InputError as error:
        return _refuse(str(error))
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        cause = printable(f"{error.filename or 'logwitness'}: {error.strerror or error}")
        return _refuse(f"{cause}\n  Check the path, its permissions and the free space, then repeat the command.")
    except KeyboardInterrupt:
        print("\nInterrupted. With --out, the same command goes on from the finished cells.", file=sys.stderr)
        return INTERRUPTED
    return status or 0


def _refuse(message: str) -> int:
    print(message, file=sys.stderr)
    return BAD_INPUT


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The work is split by process; idle threads only cost time.
    gc.set_threshold(50_000)  # Millions of short-lived objects, and next to no cycles among them.
    sys.exit(execute(sys.argv[1:]))
