"""Globs that were surely meant as a list, a regular expression or a comparison, and so would match nothing."""

import re

from logwitness.auditor.policy.match import Match
from logwitness.auditor.policy.patterns import Regex
from logwitness.base.errors import quote

_SEVERAL_NAMES = re.compile(r"[\w*.-]+(?: ?[|,] ?[\w*.-]+)+")
_ANCHORED = re.compile(r"\^.*\$")
_COMPARISON = re.compile(r"[<>]=? ?-?\d[\d.]*")


def in_another_syntax(match: Match) -> str | None:
    """Say in words what is wrong with the first such glob of the match, if it has one."""
    values = [glob for globs in (*match.args.values(), *match.attribute.values()) for glob in globs]
    for glob in (*match.tool, *match.event, *match.message, *match.result, *values):
        if isinstance(glob, Regex):
            continue
        if glob in match.tool and _SEVERAL_NAMES.fullmatch(glob):
            return f"{quote(glob)} is read as the name of one tool. Write several as a list, in [brackets]."
        if _ANCHORED.fullmatch(glob):
            return f"{quote(glob)} is read as a glob. Write a regular expression as {{regex: '...'}}."
        if _COMPARISON.fullmatch(glob):
            return f"{quote(glob)} is read as text, and compares no numbers. Match the digits with {{regex: '...'}}."
    return None
