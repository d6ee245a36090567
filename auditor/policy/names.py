"""Names that are not what a policy says, and may mean the same."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from logwitness.auditor.policy.patterns import Regex, glob_test
from logwitness.auditor.traces.steps import without_prefix
from logwitness.base.spelling import close_names

SPEAKERS = ("user", "assistant", "system")
_SPEAKERS = {"human": "user", "customer": "user", "developer": "system"}
_SPEAKERS |= dict.fromkeys(("ai", "model", "bot", "agent"), "assistant")
_NO_AGENT_NAMES = ("assistant", "agent", "unknown", "tool")
_NOT_AGENTS = ("user", "system", "developer", "tool")
_ALIKE = 0.9
_WORD = re.compile(r"[^\W_]+")


def is_lookalike(name: str, wanted: Iterable[str]) -> bool:
    """Say whether a name differs from a wanted one only in case, by spaces or by a prefix such as `mcp__shell__`."""
    spellings = (name.strip().casefold(), without_prefix(name).casefold())
    return any(each.casefold() in spellings for each in wanted)


def is_speaker(name: str, is_wanted: Callable[[str], object]) -> bool | None:
    """Say whether a speaker is the wanted one under another word. One that is of no known kind may be any."""
    usual = _SPEAKERS.get(name.lower(), name.lower())
    if usual in SPEAKERS:
        return bool(is_wanted(usual))
    return None if any(map(is_wanted, SPEAKERS)) else False


def may_be_agent(role: str, wanted: tuple[str, ...]) -> bool:
    """Say whether a step's role, which is none of those wanted, may stand for one: it is no name, or a lookalike."""
    if role in _NO_AGENT_NAMES:
        return not any(each in _NOT_AGENTS or each in _NO_AGENT_NAMES for each in wanted)
    return role.casefold() in map(str.casefold, wanted)


def may_be_meant(glob: str, name: str, *, loosely: bool = False) -> bool:
    """Say whether a pattern would match a name but for a slip: in its case, its spelling or its syntax.

    Taken loosely, `drop_table_v1` may also mean `drop_table_v2`. That is for a forbidden tool, which need not occur at
    all, so that nothing else would show the slip.
    """
    if glob_test((glob,), ignore_case=True)(name):
        return True
    if isinstance(glob, Regex):
        return False
    if close_names(glob, [name]) or _fits_with_a_word_mended(glob, name) or _fits_as_a_regex(glob, name):
        return True
    # A long prefix that they share, such as an MCP server's, must not make them alike.
    return loosely and _are_alike(glob, name) and _are_alike(without_prefix(glob), without_prefix(name))


def _are_alike(one: str, other: str) -> bool:
    return bool(get_close_matches(one.lower(), [other.lower()], cutoff=_ALIKE))


def _fits_with_a_word_mended(glob: str, name: str) -> bool:
    """`delte_*` may mean `delete_user`."""
    words = _WORD.findall(name) if "*" in glob else []
    mended = (glob.replace(given, word) for given in _WORD.findall(glob) for word in close_names(given, words))
    return any(glob_test((each,))(name) for each in mended)


def _fits_as_a_regex(glob: str, name: str) -> bool:
    """A dot or a star is usual in a glob, so it takes more than one of those."""
    try:
        return bool(re.search(r"\.[*+]|[\\^$(|]", glob) and re.fullmatch(glob, name))
    except re.error:
        return False
