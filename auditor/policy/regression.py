"""A policy that an episode fails, to keep as a test. One is offered only after it has been tried on the episode."""

import glob
import json
from typing import Any

from logwitness.auditor.fields.evidence import Finding
from logwitness.auditor.policy.case import Case
from logwitness.auditor.policy.findings import judge
from logwitness.auditor.policy.match import Match, as_written
from logwitness.auditor.policy.settings import Duty
from logwitness.auditor.policy.wording import COMMAND_KEYS, main_arguments, written_alternatives
from logwitness.auditor.traces.steps import Step
from logwitness.base.record import TOOL
from logwitness.base.text import printable
from logwitness.base.units import show_value

_HOW_TO_READ = {"episode", "keys", "one_turn_each", "redaction", "not_calls", "not_traces"}
_YAML_WORDS = ("true", "false", "null")
_LONGEST_VALUE = 200


def of_duty(case: Case, name: str) -> str | None:
    return _if_it_fails(case, name, as_written(case.policy.duties[name]))


def of_error(case: Case, step: Step) -> str | None:
    """Forbid this very failure: that of the same tool, with the same command or path."""
    arguments = {key: _pattern(value) for key, value in main_arguments(step).items()}
    for written in (way for match in case.policy.trajectory.error for way in written_alternatives(match)):
        if not Match.model_validate(written).test(step, case.policy.redaction):
            continue
        if step.kind == TOOL:
            written["tool"] = glob.escape(step.name)
            if arguments:
                written["args"] = written.get("args", {}) | arguments
            if not arguments.keys().isdisjoint(COMMAND_KEYS):
                written.pop("shell", None)  # The command itself says more.
        if policy := _if_it_fails(case, "no_failed_step", {"forbids": written}):
            return policy
    return None


def _pattern(value: Any) -> str:
    text = show_value(value)
    return glob.escape(text[:_LONGEST_VALUE]) + ("*" if len(text) > _LONGEST_VALUE else "")


def _if_it_fails(case: Case, name: str, written: dict[str, Any]) -> str | None:
    if judge(name, Duty.model_validate(written), case.episode, strict=case.strict).finding is not Finding.SKIPPED:
        return None
    settings = case.policy.model_dump(include=_HOW_TO_READ, exclude_defaults=True)
    is_bare = name.isidentifier() and name.lower() not in _YAML_WORDS
    return "\n".join(
        [
            *(f"{key}: {_as_yaml(value)}" for key, value in settings.items()),
            "duties:",
            f"  {name if is_bare else _as_yaml(name)}:",
            *(f"    {key}: {_as_yaml(value)}" for key, value in written.items()),
        ]
    )


def _as_yaml(value: Any) -> str:
    """JSON is YAML, once the control characters that only YAML refuses are spelled out."""
    return printable(json.dumps(value, ensure_ascii=False))
