"""Three agents, traced with the OpenTelemetry SDK, each writing a sealed log file of its own.

    python examples/three_agents.py logs
    logwitness audit logs --policy examples/policy.yaml

The models are scripts, so the run needs no key. Some of them cut corners. Each agent checks the work that it is
handed and records a receipt, which is what decides a duty when its owner's file is gone.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from logwitness.seal import hand_off, receipt, take_over
from logwitness.seal.otel import FileExporter, SealingProcessor

TASKS = 12
# The tool calls that each scripted model asks for, and the tasks on which it leaves out the first.
MODELS = {
    "planner": (["read_ticket", "write_plan"], {3}),
    "executor": (["back_up", "edit_config"], {5, 9}),
    "verifier": (["run_tests", "write_report"], {7}),
}


@dataclass
class Task:
    number: int
    results: set[str] = field(default_factory=set)
    """What the tools left behind, for the next agent to check."""
    ticket: str = ""


class Agent:
    def __init__(self, role: str, folder: Path) -> None:
        self.role, self.provider = role, TracerProvider()
        path = folder / f"{role}.jsonl"
        path.write_text("")  # The exporter appends, and each run of the example starts afresh.
        exporter = BatchSpanProcessor(FileExporter(path))
        self.provider.add_span_processor(SealingProcessor(exporter, role=role))
        self.tracer = self.provider.get_tracer("example")

    @contextmanager
    def span(self, operation: str, **attributes: str) -> Iterator[None]:
        attributes = {"gen_ai.operation.name": operation} | {f"gen_ai.{k}.name": v for k, v in attributes.items()}
        with self.tracer.start_as_current_span(operation, attributes=attributes):
            yield

    def accept(self, task: Task, duty: str, expected: str) -> None:
        take_over(self.tracer, task.ticket)
        receipt(self.tracer, duty, done=expected in task.results)

    def work(self, task: Task, then: str) -> None:
        tools, careless_on = MODELS[self.role]
        with self.span("chat"):
            calls = tools[1:] if task.number in careless_on else tools
        for tool in calls:
            with self.span("execute_tool", tool=tool):
                task.results.add(tool)
        task.ticket = hand_off(self.tracer, to=then)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    planner, executor, verifier = agents = [Agent(role, folder) for role in MODELS]
    for task in map(Task, range(TASKS)):
        with planner.span("invoke_agent", agent="planner"):
            planner.work(task, then="executor")
            with executor.span("invoke_agent", agent="executor"):
                executor.accept(task, "read_before_planning", expected="read_ticket")
                executor.work(task, then="verifier")
            with verifier.span("invoke_agent", agent="verifier"):
                verifier.accept(task, "back_up_before_editing", expected="back_up")
                verifier.work(task, then="planner")
            planner.accept(task, "test_before_reporting", expected="run_tests")
    for agent in agents:
        agent.provider.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "logs"))
