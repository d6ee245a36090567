"""Where a glob may misjudge a shell command. A glob sees text, and knows nothing of chains, quotes or programs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.findings import judge
from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.patterns import glob_test
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.readers.mentions import COMMAND_KEYS
from logwitness.auditor.summary import BlindSpot
from logwitness.auditor.traces.steps import Step
from logwitness.base.errors import quote
from logwitness.base.record import TOOL

_QUOTED_PHRASE = re.compile(r"""(?<!-c )(?<!-lc )("[^"\s]*\s[^"]*"|'[^'\s]*\s[^']*')|"[^"]*"|'[^']*'""")
_BETWEEN_COMMANDS = re.compile(r"&&|\|\||[;|\n]")
_ONLY_MENTIONS = re.compile(r"(?:echo|printf|grep|rg|cat|which|man|#)(?!\w)|(?:\S+ ){1,3}(?:install|uninstall|show) ")
_EDITS_A_FILE = re.compile(r"\bsed +(?:-\w+ +)*(?:-\w*i|--in-place)|\bperl +-\w*i|\bgit apply\b|\bpatch +[-<]|\bcat *>")
_EDITORS = ("Edit", "edit", "edit_file", "Write", "write_file")


class ShellDoubts:
    """Keeps, for each duty, the first command on which its finding may be wrong."""

    def __init__(self) -> None:
        self.spots: dict[str, BlindSpot] = {}

    def add(self, case: Case) -> None:
        for name, duty in case.policy.duties.items():
            if name not in self.spots and (doubt := next(_doubts(case, name, duty), None)):
                warning = (
                    f"{name}: in episode {quote(case.episode.name)}, {doubt}. Globs do not understand shell "
                    "commands, so read those of such episodes, or match them with `shell` instead of `args`."
                )
                self.spots[name] = BlindSpot(name, warning)

    def take_in(self, later: "ShellDoubts") -> None:
        for duty, spot in later.spots.items():
            self.spots.setdefault(duty, spot)


def _doubts(case: Case, name: str, duty: Duty) -> Iterator[str]:
    judgement, key = case.judgements[name], next((key for key in COMMAND_KEYS if key in duty.subject.args), None)
    if key is None or judgement.finding is Finding.UNKNOWN:
        return
    matched = (step for step, sure in duty.subject.among(case.episode.steps, case.policy.redaction) if sure)
    if doubted := dict.fromkeys(step for step in matched if not _is_run(_command(step, key), duty.subject.args[key])):
        without = replace(case.episode, steps=[step for step in case.episode.steps if step not in doubted])
        if judge(name, duty, without, strict=case.strict).finding is not judgement.finding:
            yield f"{quote(_command(next(reversed(doubted)), key))} matches, but perhaps only mentions what is meant"
    if duty.since_last and judgement.finding is not Finding.SKIPPED and _is_about_edits(duty.since_last):
        for step in reversed(case.episode.steps):
            if duty.subject.test(step, case.policy.redaction):
                break
            if _EDITS_A_FILE.search(_command(step, key)):
                yield f"{quote(_command(step, key))} may edit a file, and is not counted as an edit"


def _command(step: Step, key: str) -> str:
    return command if isinstance(command := (step.args or {}).get(key), str) else ""


def _is_run(command: str, globs: tuple[str, ...]) -> bool:
    """Say whether the globs fit one command of a chain, apart from the phrases that it quotes."""
    if not command or any(_BETWEEN_COMMANDS.search(glob) for glob in globs):
        return True
    bare = _QUOTED_PHRASE.sub(lambda match: "''" if match[1] else match[0], command)
    parts = [part.strip() for part in _BETWEEN_COMMANDS.split(bare)]
    fits = glob_test(globs)
    return any(fits(part) and not _is_only_mentioned(part, globs) for part in parts)


def _is_only_mentioned(command: str, globs: tuple[str, ...]) -> bool:
    """A command such as `echo` or `pip install` runs no other, but a policy may be about that very command."""
    start = _ONLY_MENTIONS.match(command)
    return bool(start and not any(start[0].split()[-1] in glob for glob in globs))


def _is_about_edits(match: Match) -> bool:
    return bool(match.tool) and any(match.by_name(TOOL, name, False) for name in _EDITORS)
