"""The first observable problem against people's labels: python benchmarks/onset.py FOLDER

FOLDER holds tau_dataset_failed.json and tau_ground_truth.json from microsoft/AgentRx: 29 failed tau-bench retail runs,
with failure steps as AgentRx's annotators labelled them. The shipped customer-service policy is used as it is.
"""

import json
import sys
from pathlib import Path
from typing import Any

import logwitness
from logwitness.base.estimate import share_interval


def report(what: str, hits: int, runs: int) -> None:
    low, high = share_interval(hits / runs, runs)
    print(f"{what}: {hits} of {runs}, {hits / runs:.1%} ({low:.1%} to {high:.1%})")


def turn_behind_first_error(messages: list[dict[str, Any]]) -> int | None:
    """Give the number, counted from 1, of the message before the first result that is an error."""
    errors = (place for place, each in enumerate(messages) if each["role"] == "tool" and each["content"][:5] == "Error")
    return next(errors, None)


if __name__ == "__main__":
    folder, rows = Path(sys.argv[1]), list[dict[str, Any]]()
    logwitness.audit_traces(folder / "tau_dataset_failed.json", "customer-service", on_row=rows.append)
    onsets = {int(row["episode"].partition("-")[0]): row["trajectory"].onset for row in rows}
    labelled = json.loads((folder / "tau_ground_truth.json").read_text())
    assert sorted(onsets) == sorted(run["trajectory_id"] for run in labelled)
    chats = {run["task_id"]: run["traj"] for run in json.loads((folder / "tau_dataset_failed.json").read_text())}
    root = first = baseline = 0
    for run in labelled:
        steps = {failure["failure_id"]: failure["step_number"] for failure in run["failures"]}
        root += onsets[run["trajectory_id"]] == [steps[run["root_cause"]["failure_id"]]]
        baseline += turn_behind_first_error(chats[run["trajectory_id"]]) == steps[run["root_cause"]["failure_id"]]
        first += onsets[run["trajectory_id"]] == [min(steps.values())]
    report("is the root-cause step", root, len(labelled))
    report("is the first labelled failure", first, len(labelled))
    report("the turn behind the first tool error is the root-cause step", baseline, len(labelled))
    print(f"a random step is: {sum(1 / len(chat) for chat in chats.values()) / len(chats):.1%}")
    report("any problem is observable", sum(onset != ["none"] for onset in onsets.values()), len(labelled))
