"""Which commands there are, and how each way of failing becomes a message and an exit status."""

import errno
import re
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Group, Parameter, UnknownCommandError, UnknownOptionError, UnusedCliTokensError

from logwitness import __version__
from logwitness.base.errors import InputError, OutsideError, Problem, quote, suggest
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
    "Start with: logwitness run isolation\n"
    "For a command's flags: logwitness COMMAND --help",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
COMMANDS_BY_JOB: dict[str, list[Callable[..., int | None]]] = {
    "Describe your log architecture": [files.init, deciding.check, files.schema],
    "Compare topologies": [simulating.run, simulating.exact, deciding.design],
    "Decide on a change": [changing.solve, changing.compare, changing.sensitivity],
    "Check against real servers": [simulating.drill],
    "Audit real traces": [auditing.audit, auditing.explain, auditing.replay],
    "Share and clean up": [publishing.report, publishing.export, publishing.remove_stores],
}
for job, commands in COMMANDS_BY_JOB.items():
    group = Group.create_ordered(job)
    for position, command in enumerate(commands):
        app.command(command, group=group, sort_key=position)
app["--help"].group = app["--version"].group = Group.create_ordered("About logwitness")
app["--help"].help, app["--version"].help = "Show this help.", "Show the version."


def run_command(arguments: Sequence[str]) -> int:
    """Run a command and give its status. An error that nobody foresaw is left to the caller."""
    try:
        return app(arguments, exit_on_error=False, print_error=False) or DONE
    except CycloptsError as error:
        return _fail(BAD_INPUT, _about_usage(error))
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


def _about_usage(error: CycloptsError) -> str:
    """Word a bad command line. The parser's own hints are left out: they offer any name that shares some letters."""
    remedy = "Add --help to see what can be given."
    if isinstance(error, UnknownCommandError) and error.unused_tokens:
        given = masked(error.unused_tokens[0])
        commands = [name for name in app if not name.startswith("-")]
        cause, remedy = f"Unknown command {quote(given)}.", suggest(given, commands)
    elif isinstance(error, UnknownOptionError):
        given = masked(error.token.keyword or error.token.value).partition("=")[0]
        flags = [name for each in error.argument_collection for name in each.names if name.startswith("--")]
        cause, remedy = f"Unknown flag {quote(given)}.", suggest(given, [*flags, "--help"])
    elif isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        cause = f"The command takes no further argument, and was given {quote(masked(error.unused_tokens[0]))}."
    else:
        cause = re.sub(" Did you mean .*", "", masked(str(error)))
    return f"{printable(cause)}\n  {printable(remedy)}"


def _fail(status: int, message: object) -> int:
    print(message, file=sys.stderr)
    return status
