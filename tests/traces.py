"""Small traces in each format."""

import json

import logwitness

LOOK_FIRST = {"duties": {"look": {"requires": {"tool": "look"}, "before": {"tool": "write"}}}}


def chat(*calls, **outer):
    """A call is a tool's name, or (name, arguments) or (name, arguments, result)."""
    messages = [{"role": "user", "content": "Grüß dich"}]
    for call in calls:
        given = (call,) if isinstance(call, str) else call
        name, args, result = (*given, *("", {}, "fine")[len(given) :])
        function = {"name": name, "arguments": json.dumps(args)}
        messages.append({"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": function}]})
        messages.append({"role": "tool", "tool_call_id": "c", "content": result})
    return {**outer, "messages": [*messages, {"role": "assistant", "content": "All done, successfully."}]}


def span(number, start, end, tool=None, parent=None, trace=1, status=0, **attributes):
    attributes = {key.replace("__", "."): value for key, value in attributes.items()}
    if tool:
        attributes |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": tool or "work",
        "startTimeUnixNano": str(10**18 + start * 10**9),
        "endTimeUnixNano": 10**18 + end * 10**9,
        "status": {"code": status},
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def atif(*tools, first=1, **outer):
    """A tool of None leaves its step out."""
    steps = [
        {"step_id": n, "source": "agent", "message": "", "tool_calls": [{"function_name": tool, "arguments": {}}]}
        for n, tool in enumerate(tools, start=first)
        if tool
    ]
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "bot"}, "steps": steps, **outer}


def write(path, *documents):
    path.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents), encoding="utf-8")
    return path


def rows_of(paths, policy=LOOK_FIRST, **options):
    rows = []
    logwitness.audit_traces(paths, policy, on_row=rows.append, **options)
    return {row["episode"]: row for row in rows}


def findings(paths, policy=LOOK_FIRST, **options):
    """For each episode, its first duty's finding."""
    return {
        name: next(iter(row["duties"].values()))["finding"] for name, row in rows_of(paths, policy, **options).items()
    }
