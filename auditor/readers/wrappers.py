"""Lists of values inside an object that no reader knows, such as {"runs": [...]}."""

from typing import Any

from logwitness.auditor.readers.chats.pieces import is_message
from logwitness.auditor.readers.completeness import calls_itself_partial
from logwitness.auditor.readers.mentions import calls_under


def chat_under_another_key(value: Any) -> dict[str, Any] | None:
    """Unwrapped like any other list, its messages would lose their id, and join those of the next chat."""
    if not isinstance(value, dict) or "messages" in value or not any(map(is_message, items := wrapped_items(value))):
        return None
    return {"messages" if item is items else key: item for key, item in value.items()}


def wrapped_items(value: Any) -> list[Any]:
    """Give the items of a list, or of the one list that a wrapper such as {"runs": [...]} holds."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        return lists[0] if len(lists) == 1 else []
    return value if isinstance(value, list) else []


def flaw_of(wrapper: dict[str, Any], items: list[Any]) -> str:
    """Say why the items may not be all that there is, if there is a reason."""
    if partial := calls_itself_partial(wrapper):
        return f"the export is partial: {partial}"
    beside = {key: value for key, value in wrapper.items() if value is not items}
    return "a call lies beside the list that was read" if calls_under(beside) else ""
