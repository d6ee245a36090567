"""What a program does with its arguments: the commands and the code that it runs."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import Literal, NamedTuple

from logwitness.auditor.policy.commands.command import SOME_TEXT, SOME_WORDS, Words, is_known, program_of
from logwitness.auditor.policy.commands.options import arguments_of, family_of, operands_of, options_of, value_of

_OPERANDS_BEFORE_THE_COMMAND = {
    0: (
        "env, sudo, doas, time, nohup, nice, ionice, stdbuf, setsid, exec, command, builtin, xargs, xvfb-run, strace, "
        "valgrind, unbuffer, cross-env, npx, bunx, uvx, nyc, c8, busybox, yarn, pnpm, uv run, uv tool run, poetry run, "
        "pipenv run, pdm run, hatch run, rye run, pixi run, pipx run, conda run, mamba run, micromamba run, npm exec, "
        "pnpm exec, pnpm dlx, yarn exec, yarn dlx, yarn run, bun x, bundle exec, composer exec, mise exec, "
        "dotenv, rtk, git bisect run"
    ),
    1: (
        "timeout, gtimeout, flock, taskset, chroot, docker exec, docker run, podman exec, podman run, kubectl exec, "
        "docker compose exec, docker compose run, docker-compose exec, docker-compose run, yarn workspace, rustup run, "
        "direnv exec"
    ),
}
_WRAPPERS = {
    tuple(name.split()): skipped for skipped, names in _OPERANDS_BEFORE_THE_COMMAND.items() for name in names.split(",")
}
_WRAPPING = frozenset(name[0] for name in _WRAPPERS)
_LONGEST_NAME = max(map(len, _WRAPPERS))
_SHELLS = frozenset(["bash", "sh", "zsh", "dash", "ksh", "ash", "source", "."])
_KEYWORDS = frozenset(["{", "!", "if", "then", "else", "do", "while", "coproc"])
"""After `time`, they parse as programs."""
_OTHER_LAUNCHERS = frozenset(["tmux", "screen", "parallel", "script", "expect", "nix-shell", "fish", "cmd"])
_EXTENSIONS = {"python": ".py", "coverage": ".py", "node": ".js", "ruby": ".rb", "perl": ".pl", "php": ".php"}
_CODE_OPTIONS = {
    "python": ("-c",),
    "coverage": (),
    "node": ("-e", "-p", "--eval"),
    "ruby": ("-e",),
    "perl": ("-e", "-E"),
    "php": (),
}
_DETACH = {
    **dict.fromkeys(("docker", "podman", "docker-compose"), ("-d", "--detach")),
    "ssh": ("-f",),
}
_IGNORE_THE_STATUS = ("find", "trap", "watch", "setsid")
_CHANGE_FOLDER = {"env": ("-C", "--chdir"), "sudo": ("-D", "--chdir"), "git": ("-C",), "patch": ("-d", "--directory")}
_ASSIGNMENT = re.compile(r"\w+=")


class Inner(NamedTuple):
    """Something that a program runs in its turn."""

    kind: Literal["command", "script", "code", "text"]
    """A script is for a shell, code is in another language, and a text holds commands in some way that is not known."""
    words: Words
    """The command, or else the text in pieces. With none, the text comes from the standard input."""
    is_sure: bool = True


def run_by(words: Words) -> Iterator[Inner]:
    program = family_of(words[0])
    if program == "node" and words[1:2] in (("--check",), ("-c",)):
        return
    if program in _SHELLS:
        yield from _of_shell(words)
    elif program in _CODE_OPTIONS:
        yield from _of_interpreter(words, _CODE_OPTIONS[program])
    elif program == "find":
        yield from _of_find(words)
    elif program in ("eval", "watch", "ssh"):
        operands = operands_of(words)[1:] if program == "ssh" else operands_of(words)
        yield Inner("script", words[operands[0].at :] if operands else ())
    elif program in ("su", "runuser", "flock") and (script := value_of(words, "-c", "--command")):
        yield Inner("script", (script,))
    elif program == "env" and (split := value_of(words, "-S")):
        yield Inner("script", (split, *(each.text for each in operands_of(words))))
    elif program in ("powershell", "pwsh") and (at := _index_of(words, "-command", "-c")):
        yield Inner("script", words[at + 1 :])
    elif program == "git" and "foreach" in words and "submodule" in words:
        yield Inner("script", tuple(dropwhile(lambda word: word.startswith("-"), words[words.index("foreach") + 1 :])))
    elif program == "git" and "rebase" in words and (script := value_of(words, "-x", "--exec")):
        yield Inner("script", (script,))
    elif program == "trap":
        yield Inner("script", words[1:2], is_sure=False)
    elif program in _KEYWORDS and words[1:]:
        yield Inner("command", words[1:], is_sure=False)
    elif program in _OTHER_LAUNCHERS:
        yield Inner("text", words)
    elif program in _WRAPPING:
        for number, inner in enumerate(_wrapped(words)):
            yield Inner("command", _with_input(words, inner) if program == "xargs" else inner, is_sure=number == 0)


def passes_on_the_status(words: Words, inner: Words) -> bool:
    """Say whether a program waits for what it runs, and ends as that did."""
    program = program_of(words[0])
    own_words = words[: max(1, len(words) - len(inner))]
    is_detached = program in _DETACH and not options_of(own_words).isdisjoint(_DETACH[program])
    return program not in _IGNORE_THE_STATUS and not is_detached


def folder_of(words: Words) -> str | None:
    """Give the folder that a program goes to before it does its work."""
    if not (options := _CHANGE_FOLDER.get(program_of(words[0]))):
        return None
    operands = operands_of(words)
    return value_of(words[: operands[0].at] if operands else words, *options)


def _index_of(words: Words, *options: str) -> int | None:
    return next((at for at, word in enumerate(words) if word.lower() in options), None)


def _wrapped(words: Words) -> Iterator[Words]:
    """Yield the command, and then what it would be if a long option that is not known took a value."""
    program, operands = program_of(words[0]), operands_of(words)
    if program == "command" and words[1:2] in (("-v",), ("-V",)):
        return
    for length in reversed(range(min(_LONGEST_NAME, len(operands) + 1))):
        skipped = _WRAPPERS.get((program, *(each.text for each in operands[:length])))
        if skipped is not None:
            rest = [each for each in operands[length:] if each.text != "-" and not _ASSIGNMENT.match(each.text)]
            yield from (words[each.at :] for each in rest[skipped : skipped + 1])
            if any(each.may_be_a_value and words[each.at - 1].startswith("--") for each in rest[: skipped + 1]):
                yield from (words[each.at :] for each in rest[skipped + 1 : skipped + 2] if is_known(each.text))
            return


def _with_input(xargs: Words, inner: Words) -> Words:
    if mark := value_of(xargs[: len(xargs) - len(inner)], "-I"):
        return tuple(word.replace(mark, SOME_TEXT) for word in inner)
    return (*inner, SOME_WORDS)


def _of_find(words: Words) -> Iterator[Inner]:
    rest = iter(words)
    for word in rest:
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            inner = takewhile(lambda each: each not in (";", "+"), rest)
            if command := tuple(each.replace("{}", f"./{SOME_TEXT}") for each in inner):
                yield Inner("command", command)


def _of_shell(words: Words) -> Iterator[Inner]:
    first = next((each for each in operands_of(words) if each.text != "-"), None)
    options = options_of(words[: first.at] if first else words)
    if options & {"-n", "--version", "--help"}:
        return
    if first is None or "-s" in options or first.text == "/dev/stdin":
        yield Inner("script", ())
    elif "-c" in options or first.text == f"/dev/fd/{SOME_TEXT}":
        yield Inner("script", (first.text if "-c" in options else SOME_WORDS,))
    else:
        yield _file(words[first.at :], ".sh")


def _of_interpreter(words: Words, code_options: Words) -> Iterator[Inner]:
    option = ""
    for role, text, at, _, _ in arguments_of(words):
        if role == "option":
            option = text
        elif role == "value" and option in code_options:
            yield Inner("code", (text,))
            return
        elif role == "value" and option == "-m":
            yield Inner("command", (text, *words[at + 1 :]))
            return
        elif text == "-":
            break
        elif role != "value" and words[at - 1 : at + 1] != (words[0], "run"):  # As in `coverage run`.
            yield _file(words[at:], _EXTENSIONS[family_of(words[0])])
            return
    yield Inner("code", ())


def _file(words: Words, extension: str) -> Inner:
    """A script's file counts as a program. One whose name is not known is taken to have the usual extension."""
    name = words[0].replace(SOME_WORDS, SOME_TEXT)
    return Inner("command", (name + extension if name.endswith(SOME_TEXT) else name, *words[1:]))
