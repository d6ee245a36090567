"""The messages and tool events of one Inspect sample, taken apart."""

from typing import Any

from logwitness.auditor.readers.chats.model import Piece, answered, call, exited, not_understood, result, said
from logwitness.auditor.readers.mentions import calls_under
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.readers.success import succeeded
from logwitness.auditor.readers.values import as_arguments, as_list, as_result, as_text, dig
from logwitness.base.record import TOOL
from logwitness.seal.kinds import HAND_OFF_TARGET

_REFERENCES = ("attachment://", "tc://")
_WITHOUT_TEXT = ("reasoning", "image", "audio", "video", "document", "data")
_MESSAGE_KEYS = frozenset(["id", "role", "content", "source", "model", "tool_calls", "metadata", "internal"])
_GIVE_ANY_OUTPUT = ("bash", "python")  # They report no error when their command fails.


class Translator:
    def __init__(self, attachments: object, redaction: Redaction) -> None:
        self.attachments = attachments if isinstance(attachments, dict) else {}
        self.redaction = redaction

    def resolved(self, value: Any) -> Any:
        """Put each long text in the place of the reference to it. One that is not there is marked as cut."""
        if isinstance(value, str):
            return self.attachments.get(value.partition("//")[2], CUT) if value.startswith(_REFERENCES) else value
        if isinstance(value, list):
            return list(map(self.resolved, value))
        return {key: self.resolved(item) for key, item in value.items()} if isinstance(value, dict) else value

    def message(self, message: Any, agent: str = "") -> list[Piece]:
        if not isinstance(message, dict) or not isinstance(speaker := message.get("role"), str):
            return [not_understood("has no role", message)]
        if speaker == "tool":
            return [self._result(message, message.get("tool_call_id"), message.get("content"))]
        role = agent if agent and speaker == "assistant" else speaker
        texts, pieces = [], []
        for block in as_list(self.resolved(message.get("content"))):
            kind = dig(block, "type")
            if isinstance(block, str) or kind == "text":
                texts.append(block)
            elif kind == "tool_use":  # The provider ran it.
                ending = self._result(block, None, block.get("result"))
                request = call(role, block.get("name"), block.get("arguments"), block.get("id"))
                pieces.append(answered(request, ending.body["text"], ending.ok))
            elif kind not in _WITHOUT_TEXT:
                pieces.append(not_understood("has a block that is not understood", block))
        pieces += [self._call(each, role) for each in as_list(message.get("tool_calls"))]
        if (text := as_text(texts)) or not pieces:
            pieces.insert(0, said(role, speaker, text))
        if mentions := calls_under(message, but=_MESSAGE_KEYS):
            pieces[0].body["mentions"] = mentions
        return pieces

    def tool_event(self, event: dict[str, Any], agent: str, exit_code: int | None) -> list[Piece]:
        request = self._call(event, agent or "assistant")
        if request.kind == TOOL and event.get("agent"):
            request.body["attributes"] = {HAND_OFF_TARGET: event["agent"]}
        if event.get("pending"):
            return [request]
        ending = self._result(event, event.get("id"), event.get("result", ""))
        if request.name in _GIVE_ANY_OUTPUT and exit_code is not None and not event.get("error"):
            ending = exited(event.get("id"), ending.body["text"], exit_code == 0)
        return [request, ending]

    def _call(self, written: Any, role: str) -> Piece:
        arguments = None if dig(written, "parse_error") else self.resolved(as_arguments(dig(written, "arguments")))
        return call(role, dig(written, "function"), arguments, dig(written, "id"))

    def _result(self, holder: dict[str, Any], call_id: object, content: Any) -> Piece:
        text = None if content is None else as_result(self.resolved(content))
        if error := holder.get("error") or holder.get("tool_error") or holder.get("failed"):
            text = text or as_text(self.resolved(dig(error, "message")))
            return result(holder.get("function"), call_id, text, False)
        ok = succeeded({}, text, self.redaction)
        return result(holder.get("function"), call_id, f"{text}{CUT}" if holder.get("truncated") else text, ok)
