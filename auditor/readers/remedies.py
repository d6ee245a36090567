"""What would mend each kind of doubt."""

LOST = "Audit it together with another copy of the log."
DAMAGED = "Restore the file from a copy, or repair that line."
ELSEWHERE = "Repair that place or restore its file from a copy: it may have held a record of this episode."
UNNAMED = "Record the tool's name with each call; on a span, as `gen_ai.tool.name` or `tool.name`."
NOT_UNDERSTOOD = "Convert it to a format in docs/traces.md, such as OpenAI's `tool_calls` or one event to a line."
UNREAD_SPAN = (
    "If it is a call, give it the attributes `gen_ai.operation.name: execute_tool` and `gen_ai.tool.name`. "
    "If not, list its name under `not_calls` in the policy."
)
UNREAD_EVENT = (
    "If it is a call, say where the tool's name is, as in `keys: {tool: name}` in the policy. "
    "If not, list its event name under `not_calls`."
)
REQUESTED = "Find the call's own record, or log that tool where it runs."
HAND_OFF = "Record hand-offs with logwitness.seal.hand_off, or match the framework's own as a `tool` or an `event`."
IN_TEXT = "Log each command as a tool call, or judge the text with a `message` match."
NO_MESSAGES = "Audit the chat itself, or log each message as a line with `text` and `speaker`."
REPLY_BESIDE = "If it does, put it at the end of the messages."
NOT_RUN = "If such lines are no calls, list that word under `not_calls` in the policy. If they are, log another word."
REFUSED = "Add `ok: true` to the match, to count only the calls that ran and succeeded."
BLOCKED = "Look at that step, and at the agent's own log, to see whether it ran."
WRAPPED = "Log each inner call on its own. If this tool runs none, list it under `not_calls` in the policy."
PARTIAL = "Export it again in full, as one list if it came in pages."
HIDDEN = "Audit a copy in which it was not scrubbed or cut."
CLOCK = "If the times are right, sort the file by them. If the order of the lines is, take the times out."
ASSUMED = "Seal the log, or leave out --strict."
CUT_SEAL = "Raise the limit on the length of values, in the collector or the store, or exempt the keys logwitness.*."
