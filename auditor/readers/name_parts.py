"""Names taken apart, so that their case and punctuation do not matter."""

import re
from functools import lru_cache


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """Give `run` and `tool` for `runTool` or `run_tool`."""
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]+", name))


@lru_cache(maxsize=4096)
def letters(text: str) -> str:
    """Spell `tool_calls`, `toolCalls` and `tool-calls` alike."""
    return re.sub(r"[^a-z]", "", text.lower())
