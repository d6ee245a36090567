"""A command's arguments, told apart: options, their values, and operands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from logwitness.auditor.policy.commands.command import Words, is_known, program_of

_CONTAINER = (
    "-e -u -w -v -p -m --env --env-file --user --workdir --volume --name --network --platform --entrypoint --mount "
    "--publish --memory --cpus --gpus"
)
_NODE = "-C -w -p -F --prefix --workspace --cwd --dir --filter --package"
_UV = (
    "-p -w --python --with --with-requirements --with-editable --extra --group --package --project --directory --from "
    "--env-file --index --index-url"
)
_TAKE_A_VALUE = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "git/commit git/merge git/tag": "-m -F -C -c --message --file --author --date",
    "git/rebase": "-x --exec --onto",
    "git/clean": "-e --exclude",
    "dotenv": "-e",
    "git/log": "-S -G -n -L",
    "git/checkout git/switch": "-b -B -c -C",
    "git/push": "-o --push-option --repo",
    "bash sh zsh dash ksh ash": "-o -O --rcfile --init-file",
    "python": "-c -m -W -X",
    "pytest py.test": "-k -m -p -n -r -c -o -W --deselect --ignore --rootdir --tb",
    "node": "-e -p -r --eval --require --import --loader",
    "perl": "-e -E -I -M -m -F",
    "ruby": "-e -I -r",
    "sed gsed": "-e -f --expression --file",
    "cp mv install": "-t -S -m -o -g",
    "awk gawk": "-i -f -v -F",
    "curl": "-o -d -H -X -u --output --output-dir",
    "wget": "-O -P --output-document --directory-prefix",
    "patch": "-p -i -d -r -F --input --directory",
    "sort": "-o -k -t --output",
    "truncate": "-s -r --size",
    "ex vi vim nvim": "-c -u -S",
    "tox nox": "-e -s -c -f -k --session --sessions",
    "make gmake ninja": "-C -f -I --directory",
    "go": "-C",
    "cargo": "-C -Z --config --color",
    "npm npx pnpm yarn bun bunx": _NODE,
    "uv uvx": _UV,
    "poetry pdm pipenv hatch rye pixi pipx": "-C -P -p -e --directory --project --environment --spec",
    "conda mamba micromamba": "-n -p --name --prefix --cwd",
    "coverage": "-m --source --rcfile --include --omit --data-file",
    "docker podman": "-H -c --host --context",
    "docker/compose docker-compose": "-f -p --file --project-name --profile --env-file",
    "docker/run docker/exec docker/compose/run docker/compose/exec docker-compose/run docker-compose/exec": _CONTAINER,
    "podman/run podman/exec": _CONTAINER,
    "kubectl": "-n -c -o -l --namespace --container --context --kubeconfig",
    "gradle gradlew": "-x -p --exclude-task --tests",
    "ssh": "-b -c -E -F -i -J -l -L -o -p -R",
    "su runuser": "-c -s -u -g --command",
    "sudo doas": "-u -g -C -D -h -p -R -T -U --user --group --chdir",
    "env": "-u -C -S --unset --chdir",
    "timeout gtimeout": "-k -s --kill-after --signal",
    "time": "-f -o --format --output",
    "nice ionice watch": "-n -c --interval",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "flock": "-w -E -c",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter",
    "xvfb-run": "-n -s -e -f --server-args",
    "strace": "-e -o -p -s",
}
"""After a slash comes a subcommand, whose options are its own."""
_VALUED = {name: frozenset(options.split()) for names, options in _TAKE_A_VALUE.items() for name in names.split()}
_WITH_SUBCOMMANDS = frozenset(name.rpartition("/")[0] for name in _VALUED)
_NEVER_BUNDLE = frozenset(["find", "go", "java", "mvn", "mvnw", "gradle", "gradlew", "xcodebuild", "terraform"])
_ALSO_BUNDLE = "rm ls cat tar zip unzip gzip chmod chown ln mkdir rsync scp df du ps tee uniq wc head tail set shred"
_BUNDLE = frozenset([*_ALSO_BUNDLE.split(), *(name.partition("/")[0] for name in _VALUED)]) - _NEVER_BUNDLE
"""To any other program, `-an` may be one option as well as two."""
_VALUE_ONLY_IF_ATTACHED = {("git/commit", "S"), ("git/merge", "S")}
_END_THEIR_OPTIONS = frozenset(
    [
        *("sudo", "doas", "env", "xargs", "ssh", "timeout", "gtimeout", "time", "nice", "watch", "strace"),
        *(scope for scope in _VALUED if scope.endswith(("/run", "/exec"))),
    ]
)
"""The options after an operand of these may be those of the command that they run."""
_SAME_OPTIONS = {("rm", "-R"): "-r", ("rm", "--recursive"): "-r", ("rm", "--force"): "-f"}
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")


class Argument(NamedTuple):
    role: Literal["option", "value", "operand", "literal"]
    """A literal is an operand that follows `--`."""
    text: str
    at: int
    """The index of its word."""
    may_be_a_value: bool = False
    """Whether it is an operand right after an option that is not known, and so may belong to that."""
    is_doubtful: bool = False
    """Whether it may be no option of this program: only a letter of a longer one, or one of a command that it runs."""


def family_of(word: str) -> str:
    """Give the name under which the tables know a program."""
    program = program_of(word)
    return "python" if _PYTHON.fullmatch(program) else program


def arguments_of(words: Words) -> Iterator[Argument]:
    """An option comes in each spelling that a pattern may use: `-fu` also as `-f` and `-u`, and `--a=b` as `--a`.

    `--a=false` is not `--a`.
    """
    program = program_of(words[0])
    for argument in _arguments_as_written(words):
        yield argument
        if argument.role == "option" and (usual := _SAME_OPTIONS.get((program, argument.text))):
            yield argument._replace(text=usual)
        elif argument.role == "option" and program == "go" and argument.text.startswith("--"):
            yield argument._replace(text=argument.text[1:])


def _arguments_as_written(words: Words) -> Iterator[Argument]:
    program = scope = family_of(words[0])
    valued = _VALUED.get(program, frozenset())
    awaits_value = after_option = only_operands = is_past_own = False
    for at, word in enumerate(words[1:], start=1):
        follows_option, after_option = after_option, False
        if only_operands or awaits_value:
            yield Argument("value" if awaits_value else "literal", word, at)
            awaits_value = False
        elif word == "--":
            only_operands = True
        elif word == "-" or not word.startswith(("-", "+") if program == "cargo" else "-"):
            yield Argument("operand", word, at, follows_option)
            is_past_own |= scope in _END_THEIR_OPTIONS and not follows_option
            if scope in _WITH_SUBCOMMANDS:
                scope += f"/{word}"
                valued = _VALUED.get(scope, frozenset())
        elif word.startswith(("--", "+")) or program in _NEVER_BUNDLE or (program, word) == ("git", "-uno"):
            name, equals, value = word.partition("=")
            yield Argument("option", word, at, is_doubtful=is_past_own)
            if equals and value.lower() != "false":
                yield from (Argument("option", name, at, is_doubtful=is_past_own), Argument("value", value, at))
            awaits_value, after_option = word in valued, not equals
        else:
            is_doubtful = is_past_own or (len(word) > 2 and program not in _BUNDLE)
            for end, letter in enumerate(word[1:], start=2):
                if not letter.isalnum() and is_known(letter):
                    break
                yield Argument("option", f"-{letter}", at, is_doubtful=is_doubtful)
                if f"-{letter}" in valued:
                    awaits_value = end == len(word)
                    if not awaits_value:
                        yield Argument("value", word[end:], at)
                    break
                if not is_known(letter) or (scope, letter) in _VALUE_ONLY_IF_ATTACHED:
                    break
            else:
                after_option = True
            if len(word) > 2 and is_known(word):
                yield Argument("option", word, at, is_doubtful=is_past_own)


def operands_of(words: Words) -> list[Argument]:
    return [each for each in arguments_of(words) if each.role in ("operand", "literal")]


def options_of(words: Words) -> set[str]:
    return {each.text for each in arguments_of(words) if each.role == "option"}


def value_of(words: Words, *options: str) -> str | None:
    arguments = list(arguments_of(words))
    start = next((n for n, each in enumerate(arguments) if each.role == "option" and each.text in options), None)
    return None if start is None else next((each.text for each in arguments[start:] if each.role == "value"), None)
