"""Steps and matches in words that keep what matters of them: the command, the path, the argument that a duty reads."""

import re
from typing import Any

import msgspec

from logwitness.auditor.policy.commands.writers import FILE_IN_A_PATCH
from logwitness.auditor.policy.match import Match, as_written
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.readers.redaction import Redaction
from logwitness.auditor.readers.values import dig
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import MESSAGE
from logwitness.base.units import show_value

COMMAND_KEYS = ("command", "cmd", "keystrokes")
MAIN_KEYS = (*COMMAND_KEYS, "pattern", "file_path", "notebook_path", "path", "url")
"""The arguments that say what a call was about."""
EXCERPT = 100
_BETWEEN_COMMANDS = re.compile(r"&&|\|\||[;\n]")
_COMMANDS_TRIED = 200
_NO_COMMAND = "true"
"""A match that holds for this too is not about the command."""
_WILDCARDS = re.compile(r"[*?\[]")
_KINDS_IN_WORDS = {
    "tool": "{}",
    "event": "{}",
    "handoff": "a hand-off to {}",
    "message": "a message like `{}`",
    "from": "a message from the {}",
}


def excerpt(text: str) -> str:
    """Give the start of a text, on one line."""
    line = " ".join(text[: 4 * EXCERPT].split())
    return line if len(line) <= EXCERPT else f"{line[:EXCERPT]}..."


def main_arguments(step: Step) -> dict[str, Any]:
    return {key: value for key in MAIN_KEYS if (value := (step.args or {}).get(key))}


def gist(step: Step, duty: Duty | None, redaction: Redaction) -> str:
    """Give a call's command or path, and any other argument that the duty reads. It is empty if there is none."""
    matches, main = duty.subject_and_trigger if duty else [], main_arguments(step)
    parts = [_shortened(step, key, matches, redaction) for key in main] or _patched_files(step)
    read = [key for match in matches for written in written_alternatives(match) for key in written.get("args", ())]
    if duty and duty.same:
        read += [duty.same.requires, duty.same.trigger]
    for key in dict.fromkeys(read):
        if key not in main and (value := dig(step.args, key)) is not None:
            parts.append(f"{key}={excerpt(show_value(value))}")
    return " ".join(parts)


def _patched_files(step: Step) -> list[str]:
    texts = (value for value in (step.args or {}).values() if isinstance(value, str))
    paths = [path for text in texts if text.startswith("*** Begin Patch") for path in FILE_IN_A_PATCH.findall(text)]
    return [_both_ends(" ".join(paths))] if paths else []


def _shortened(step: Step, key: str, matches: list[Match], redaction: Redaction) -> str:
    """Of a long chain, keep the command that matches by itself. Of any other long value, keep both ends."""
    args = step.args or {}
    text = " ".join(map(show_value, args[key])) if isinstance(args[key], list) else show_value(args[key])

    def would_match(match: Match, command: str) -> bool:
        return bool(match.test(msgspec.structs.replace(step, args=args | {key: command}), redaction))

    # A duty's trigger is tried first. So is the end of a chain, which the text of a here-document comes before.
    for match in reversed(matches) if len(text) > EXCERPT and key in COMMAND_KEYS else ():
        if match.test(step, redaction) and not would_match(match, _NO_COMMAND):
            commands = [*enumerate(_BETWEEN_COMMANDS.split(text.strip()))]
            for index, command in reversed(commands[-_COMMANDS_TRIED:]):
                if would_match(match, command.strip()):
                    lead, trail = "... " if index else "", " ..." if index < len(commands) - 1 else ""
                    return lead + _both_ends(command) + trail
    return _both_ends(text)


def _both_ends(text: str) -> str:
    line = text.strip()
    return line if len(line) <= EXCERPT else f"{line[: EXCERPT // 2]}...{line[-EXCERPT // 2 :]}"


def action(step: Step, duty: Duty | None, redaction: Redaction) -> str:
    """Say what a step did, as in: Bash `git status`."""
    if step.kind == MESSAGE and step.text:
        return f'the {step.name or "speaker"}\'s message "{excerpt(step.text)}"'
    about = gist(step, duty, redaction)
    return f"{step.title} `{about}`" if about else step.title


def action_at(step: Step, duty: Duty | None, redaction: Redaction) -> str:
    """Say what a step did and where, as in: Bash `git status` at step 7."""
    return action(step, duty, redaction) + (f" at step {step.number}" if step.number else "")


def written_alternatives(match: Match) -> list[dict[str, Any]]:
    """List the ways to satisfy a match, as the policy writes them."""

    def spread(written: dict[str, Any]) -> list[dict[str, Any]]:
        shared = {key: value for key, value in written.items() if key != "any"}
        return [shared | way for inner in written.get("any", ()) for way in spread(inner)] or [shared]

    return spread(as_written(match))


def required(name: str, duty: Duty, example: Step | None, redaction: Redaction) -> str:
    """Say what a duty requires. A command that met it in this episode says so better than the policy's patterns."""
    written = written_alternatives(duty.subject)[0]
    arguments = written.get("args", {})
    if patterns := written.get("shell") or next((arguments[key] for key in COMMAND_KEYS if key in arguments), None):
        command = (example and gist(example, duty, redaction)) or _command_like(patterns)
        noun = "a test" if re.search(r"(?<![a-z])test", name.lower()) else "a command"
        return f"{noun} such as `{command}`" if command else "the required command"
    key = next((key for key in _KINDS_IN_WORDS if _first(written.get(key)) not in ("", "*")), None)
    if key is None:
        return "the required step"
    names = _globs(written[key])
    words = _KINDS_IN_WORDS[key].format(names[0])
    if key == "tool" and (len(names) > 1 or _WILDCARDS.search(words)):
        words = f"a call such as {example.title if example else words}"
    given = [f"{argument}={_first(value)}" for argument, value in arguments.items() if _first(value)]
    return f"{words} with `{' '.join(given)}`" if given else words


def _command_like(patterns: Any) -> str:
    """Make a command of the first pattern, as `pytest` of `*pytest*`."""
    first = patterns[0] if isinstance(patterns, list) else patterns
    parts = [first.get("runs"), first.get("with")] if isinstance(first, dict) else [first]
    return " ".join(word for part in parts for word in _first(part).replace("*", " ").split())


def _first(written: Any) -> str:
    return next(iter(_globs(written)), "")


def _globs(written: Any) -> list[str]:
    """List the globs in a value of a policy. A regular expression makes no example."""
    return [each for each in (written if isinstance(written, list) else [written]) if isinstance(each, str)]
