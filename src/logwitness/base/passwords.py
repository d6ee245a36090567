"""A password in a URL is taken out as the scenario is read, so that no file, report or message can hold it.

Only this process remembers it, and the workers that it tells.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "***"
_BEFORE_THE_HOST = re.compile(r"(://[^:/\s]*:)(?!\*\*\*@)\S+(?=@)")
_IN_PLACE_OF_A_USER = re.compile(r"(rediss?://)(?!\*\*\*@)[^:/@\s]+(?=@)")  # As redis-cli takes it.
_AS_A_SETTING = re.compile(r"(password=)(?!\*\*\*)[^&\s]+", re.IGNORECASE)
_MASKED = re.compile(r":\*\*\*(?=@)|(?<=[?&])\w*password=\*\*\*&?", re.IGNORECASE)

_originals: dict[str, str] = {}
"""Each text that held a password, by its masked form."""


def masked(text: str) -> str:
    for place in (_BEFORE_THE_HOST, _IN_PLACE_OF_A_USER, _AS_A_SETTING):
        text = place.sub(rf"\1{MASK}", text)
    return text


def without_passwords(data: Any) -> Any:
    """Give a copy of plain data in which passwords are masked, and remember them."""
    if isinstance(data, dict):
        return {masked(key): without_passwords(value) for key, value in data.items()}
    if isinstance(data, list):
        return [without_passwords(value) for value in data]
    if isinstance(data, str) and (safe := masked(data)) != data:
        _originals[safe] = data
        return safe
    return data


def text_without_passwords(text: str) -> str:
    """Mask the text that such data was read from. Known values go first, since only they show where they end."""
    for safe, original in _originals.items():
        text = text.replace(original, safe)
    return masked(text)


def is_forgotten(url: str) -> bool:
    """Say whether it had a password that this process was never told."""
    return bool(_MASKED.search(url)) and url not in _originals


def with_password(url: str) -> str:
    """Give the URL as it was written if this process has read it, or else with no password at all."""
    return _originals.get(url) or _MASKED.sub("", url).rstrip("?&")


def originals_of(values: Iterable[object]) -> dict[str, str]:
    """Give what another process must `remember` in order to use these values."""
    return {value: _originals[value] for value in values if isinstance(value, str) and value in _originals}


def remember(originals: Mapping[str, str]) -> None:
    _originals.update(originals)
