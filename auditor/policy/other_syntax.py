"""Patterns that were surely meant as a list, a regular expression or a comparison, and so would match nothing."""

import re
from collections.abc import Collection, Iterator

from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.patterns import Regex
from logwitness.base.errors import quote

_SEVERAL_TOOLS = re.compile(r"[\w*.-]+(?: ?[|,] ?[\w*.-]+)+|.*\{.+,.+\}.*")
_SEVERAL_OPTIONS = re.compile(r"-[\w*-]+(?:(?: ?\| ?|, ?)-[\w*-]+)+")
_SEVERAL_WORDS = re.compile(r"[\w.-]+(?:\|[\w.-]+)+")
_REGEX = re.compile(r"\^.*\$|\.\*.+\.\*")
_COMPARISON = re.compile(r"[<>]=? ?-?\d[\d.]*")


def in_another_syntax(match: Match, but: Collection[str]) -> Iterator[str]:
    """Say in words what is wrong with each such pattern of the match."""
    values = [glob for globs in (*match.args.values(), *match.attribute.values()) for glob in globs]
    words = [glob for pattern in match.shell for glob in (*pattern.with_, *pattern.without, *pattern.writes)]
    for glob in (*match.tool, *match.event, *match.message, *match.result, *values, *words):
        if str(glob) in but:
            continue
        if isinstance(glob, Regex):
            if "\b" in glob:
                yield f"{quote(glob)} holds a backspace. Put it in single quotes, so that YAML keeps each backslash."
        elif glob in match.tool and _SEVERAL_TOOLS.fullmatch(glob):
            yield f"{quote(glob)} is read as the name of one tool. Write several as a list, in [brackets]."
        elif _SEVERAL_WORDS.fullmatch(glob) or _SEVERAL_OPTIONS.fullmatch(glob):
            yield f"{quote(glob)} is read as one text. Write several as a list, in [brackets]."
        elif _REGEX.fullmatch(glob):
            yield f"{quote(glob)} is read as a glob. Write a regular expression as {{regex: '...'}}."
        elif _COMPARISON.fullmatch(glob):
            yield f"{quote(glob)} is read as text, and compares no numbers. Match the digits with {{regex: '...'}}."
