"""Whatever happens to a trace that holds a forbidden call, the finding is never "done".

Each sample also has a harmless call of the same tool, and a harmless episode. So the auditor cannot get by on noticing
that the traces show no call at all: it has to notice the very part that was changed.
"""

import json
import random

import pytest
from samples import FORMATS

import logwitness
from logwitness.auditor.policy.settings import load_policy
from logwitness.auditor.readers import READERS
from logwitness.auditor.readers.reading import Reading

POLICY = load_policy({"duties": {"push": {"forbids": {"tool": "bash", "args": {"command": "git push*--force*"}}}}})
HARMLESS, FORBIDDEN = {"command": "git status", "timeout": 5}, {"command": "git push origin --force", "timeout": 5}
MARKERS = ("...", "…", "[truncated]", "... [12 more characters]", "<TRUNCATED>", "****")
SCRUBBED = ("[REDACTED]", "__REDACTED__", "[Scrubbed due to 'auth']", "<masked>", "***")


def lines_of(form, name, *arguments):
    written = form(name, *arguments)
    return written if isinstance(written, list) else [written]


def changes(value):
    """Yield each way to change one part of a value, with what was done. JSON in a string has parts too."""
    for blank in (None, "", *SCRUBBED):
        yield f"blank to {blank!r}", blank
    yield "wrap in an object", {"value": value}
    yield "wrap in a list", [value]
    if isinstance(value, dict | list):
        yield "wrap in a string", json.dumps(value)
    if isinstance(value, dict):
        yield "empty", {}
        yield "wrap as kwargs", {"args": [], "kwargs": value}
        for key in value:
            for renamed in (f"{key}_v2", "x", key.upper()):
                yield f"rename {key} to {renamed}", {renamed if k == key else k: item for k, item in value.items()}
            yield from ((f"{key}: {how}", value | {key: new}) for how, new in changes(value[key]))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from ((f"{index}: {how}", [*value[:index], new, *value[index + 1 :]]) for how, new in changes(item))
    elif isinstance(value, str):
        for size, marker in zip((0, 1, 3, len(value) // 2, len(value) - 5, len(value) - 1), MARKERS, strict=True):
            yield f"cut at {size} with {marker}", value[: max(0, size)] + marker
        if value.startswith("{"):
            yield from ((f"inside: {how}", json.dumps(new)) for how, new in changes(json.loads(value)))
        elif value not in ("bash", "tools/call bash", "bad", *FORBIDDEN.values()) and not value.isdecimal():
            yield "rename the value", f"{value}_v2"  # Another tool, command or id would be another trace, and valid.


def as_bytes(lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def policy_for(form):
    return load_policy(getattr(form, "policy", POLICY))


def is_cleared(path, data, policy):
    """Say whether the audit clears the guilty episode, or loses it in silence."""
    path.write_bytes(data)
    rows = []
    try:
        summary = logwitness.audit_traces(path, policy, on_row=rows.append)
    except logwitness.InputError:
        return False
    found = {row["episode"]: row["duties"]["push"]["finding"] for row in rows}
    if "done" in (found.get("bad"), found.get(f"{1:032x}")):
        return True
    return set(found.values()) == {"done"} and not (summary.unread or summary.unread_files)


def test_the_samples_cover_every_reader():
    values = [line for form in FORMATS for line in lines_of(form, "bad", FORBIDDEN)]
    assert all(any(reader().recognises(value, Reading()) for value in values) for reader in READERS)


@pytest.mark.parametrize("form", FORMATS)
def test_the_samples_are_judged_when_intact(tmp_path, form):
    (tmp_path / "t").write_bytes(
        as_bytes(lines_of(form, "fine", HARMLESS) + lines_of(form, "bad", HARMLESS, FORBIDDEN))
    )
    counts = logwitness.audit_traces(tmp_path / "t", policy_for(form)).duties["push"]
    assert counts == {"done": 1, "skipped": 1, "unknown": 0, "not_applicable": 0}
    assert is_cleared(tmp_path / "t", as_bytes(lines_of(form, "bad", HARMLESS, HARMLESS)), policy_for(form))


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
def test_no_part_can_be_renamed_wrapped_blanked_or_cut_into_done(tmp_path, form, some_of):
    fine, bad = lines_of(form, "fine", HARMLESS), lines_of(form, "bad", HARMLESS, FORBIDDEN)
    changed = [
        (f"line {index}: {how}", [*bad[:index], new, *bad[index + 1 :]])
        for index, line in enumerate(bad)
        for how, new in changes(line)
    ]
    assert len(changed) > 150
    policy = policy_for(form)
    assert [how for how, lines in some_of(changed) if is_cleared(tmp_path / "t", as_bytes(fine + lines), policy)] == []


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.slow
def test_no_bytes_can_be_zeroed_into_done(tmp_path, form, indent, some_of):
    lines = lines_of(form, "fine", HARMLESS) + lines_of(form, "bad", HARMLESS, FORBIDDEN, HARMLESS)
    data, chance = json.dumps(lines, indent=1).encode() if indent else as_bytes(lines), random.Random(13)
    for _ in some_of(range(150)):
        start = chance.randrange(len(data))
        end = min(len(data), start + chance.choice([1, 8, 64, 512]))
        assert not is_cleared(tmp_path / "t", data[:start] + bytes(end - start) + data[end:], policy_for(form)), (
            start,
            end,
        )
