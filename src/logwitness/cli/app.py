"""Which commands there are, and how each way of failing becomes a message and an exit status."""

import errno
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from logwitness import __version__
from logwitness.base.errors import InputError, OutsideError, Problem
from logwitness.base.passwords import masked
from logwitness.base.text import printable
from logwitness.cli import auditing, changing, deciding, files, publishing, simulating
from logwitness.cli.status import BAD_INPUT, COULD_NOT_FINISH, DONE

_BAD_PATH = {
    errno.EACCES,
    errno.EEXIST,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EPERM,
    errno.EROFS,
}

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
    simulating.drill,
    deciding.check,
    deciding.design,
    changing.solve,
    changing.sensitivity,
    changing.compare,
    auditing.audit,
    auditing.explain,
    auditing.replay,
    publishing.report,
    publishing.export,
    publishing.remove_stores,
    files.init,
    files.schema,
]
for position, command in enumerate(COMMANDS):
    app.command(command, sort_key=position)


def run_command(arguments: Sequence[str]) -> int:
    """Run a command and give its status. An error that nobody foresaw is left to the caller."""
    try:
        return app(arguments, exit_on_error=False, print_error=False) or DONE
    except CycloptsError as error:
        return _fail(BAD_INPUT, f"{printable(masked(str(error)))}\n  Add --help to see what can be given.")
    except InputError as error:
        return _fail(BAD_INPUT, error)
    except OutsideError as error:
        return _fail(COULD_NOT_FINISH, error)
    except OSError as error:
        place, cause = str(error.filename or "logwitness"), str(error.strerror or error)
        if error.filename and error.errno in _BAD_PATH:
            return _fail(BAD_INPUT, Problem(place, cause, "Check the path and its permissions."))
        remedy = "Check the stores, the disk and its free space, then repeat the command."
        return _fail(COULD_NOT_FINISH, Problem(place, cause, remedy))
    except MemoryError:
        remedy = "Allow it more, or use less input or fewer --workers."
        return _fail(COULD_NOT_FINISH, Problem("logwitness", "out of memory", remedy))


def _fail(status: int, message: object) -> int:
    print(message, file=sys.stderr)
    return status
