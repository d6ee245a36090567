"""Speed as ratios within one run: python benchmarks/speed.py [--rounds N] [--yardstick COMMAND] [GROUP...]

Groups: simulate, start, audit, scale. Each command is a whole process; they are interleaved, and the best round counts.
"""

import argparse
import compileall
import json
import os
import random
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import logwitness

ROLES = ("planner", "executor", "verifier")
LOGWITNESS = [sys.executable, "-m", "logwitness"]
OUTAGE = {"kind": "outage", "stores": ["db"], "mtbf": "9m", "mttr": "1m"}
DIRECT = {"stores": ["db"], "routes": dict.fromkeys(ROLES, "db"), "faults": [OUTAGE]}
SDK = DIRECT | {"hops": {"sdk": {"preset": "otel-python-spans", "to": "db"}}, "routes": dict.fromkeys(ROLES, "sdk")}


class Usage(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def measure(commands: dict[str, list[str]], rounds: int) -> dict[str, Usage]:
    taken: dict[str, list[Usage]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            began = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = status
            if status:
                sys.exit(f"failed: {shlex.join(command)}")
            taken[name].append(Usage(used.ru_utime + used.ru_stime, time.perf_counter() - began, used.ru_maxrss / 1024))
    return {name: Usage(*map(min, zip(*usages, strict=True))) for name, usages in taken.items()}


def compile_package() -> None:
    """Compile it as installing does, since the yardstick's libraries are not compiled at every start either."""
    for folder in Path(logwitness.__file__).parent.iterdir():
        compileall.compile_dir(folder, quiet=1) if folder.is_dir() else compileall.compile_file(folder, quiet=1)


def run(name: str, workers: int = 1, **keys: Any) -> list[str]:
    Path(f"{name}.yaml").write_text(json.dumps({"episodes": 100_000, "seeds": [1], "topologies": {"a": DIRECT}} | keys))
    return [*LOGWITNESS, "run", f"{name}.yaml", "--workers", str(workers)]


def simulate(yardstick: list[str], rounds: int) -> None:
    commands = {
        "yardstick": [*yardstick, "100000"],
        "one": run("one"),
        "sealed": run("sealed", agents={"receipts": True, "seals": True}),
        "three": run("three", topologies=dict.fromkeys("abc", DIRECT)),
        "sdk": run("sdk", topologies={"a": SDK}),
    }
    cpu = {name: usage.cpu_s for name, usage in measure(commands, rounds).items()}
    print(f"yardstick, 100,000 episodes: {cpu['yardstick']:.2f} s of CPU")
    print(f"one topology: {cpu['one'] / cpu['yardstick']:.2f}x")
    print(f"with receipts and seals: {cpu['sealed'] / cpu['yardstick']:.2f}x")
    print(f"each further topology: {(cpu['three'] - cpu['one']) / 2 / cpu['yardstick']:.2f}x")
    print(f"an SDK hop, against no hop: {cpu['sdk'] / cpu['one']:.2f}x")


def start(yardstick: list[str], rounds: int) -> None:
    commands = {
        "yardstick": [*yardstick, "18000"],
        **{name: [*LOGWITNESS, name, "benchmark"] for name in ("run", "exact")},
    }
    wall = {name: usage.wall_s for name, usage in measure(commands | {"help": [*LOGWITNESS, "--help"]}, rounds).items()}
    print(
        f"run benchmark: {wall['run'] / wall['yardstick']:.2f}x the wall time of 18,000 episodes "
        f"({wall['yardstick']:.2f} s)"
    )
    print(f"exact benchmark: {wall['exact']:.2f} s; --help: {wall['help']:.2f} s")


def _chat(rng: random.Random, number: int) -> dict[str, Any]:
    """Make a chat like a customer-service run: a long prompt, and some 25 messages of which a quarter are calls."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": "Follow the policy.\n" * 320}]
    for step in range(6):
        tool = rng.choice(["get_user_details", "get_reservation_details", "search", "cancel_reservation"])
        call = {
            "id": f"call{step}",
            "type": "function",
            "function": {"name": tool, "arguments": '{"reservation_id": "A1"}'},
        }
        messages += [
            {"role": "user", "content": "Please help. " * 10},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "name": tool, "content": '{"key": "value"}, ' * 40},
            {"role": "assistant", "content": "Here is what I found. " * 15},
        ]
    return {"id": number, "reward": rng.randint(0, 1), "messages": messages}


def _spans(rng: random.Random, number: int) -> dict[str, Any]:
    spans = []
    for step in range(12):
        tool = rng.choice(["get_user_details", "get_reservation_details", "search", "cancel_reservation"])
        values = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.result": "value " * 60,
        }
        values |= {"gen_ai.tool.call.arguments": '{"reservation_id": "A1"}'} | {f"app.{n}": "value" for n in range(8)}
        times = {
            "startTimeUnixNano": str(10**18 + 2 * step * 10**9),
            "endTimeUnixNano": str(10**18 + (2 * step + 1) * 10**9),
        }
        attributes = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
        spans.append(
            {
                "traceId": f"{number + 1:032x}",
                "spanId": f"{step + 1:016x}",
                "name": tool,
                **times,
                "attributes": attributes,
            }
        )
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def audit(_: list[str], rounds: int) -> None:
    for name, make in (("chats", _chat), ("spans", _spans)):
        rng, path = random.Random(1), Path(f"{name}.jsonl")
        with path.open("w") as file:
            for number in range(10**9):
                if file.write(json.dumps(make(rng, number)) + "\n") and file.tell() > 10**8:
                    break
        loads = [sys.executable, "-c", f"import json\nfor line in open('{path}'): json.loads(line)"]
        used = measure(
            {"loads": loads, "audit": [*LOGWITNESS, "audit", str(path), "--policy", "customer-service"]}, rounds
        )
        ratio = used["audit"].cpu_s / used["loads"].cpu_s
        print(
            f"100 MB of {name}: {ratio:.1f}x json.loads ({used['loads'].cpu_s:.2f} s), {used['audit'].peak_mb:.0f} MB"
        )


def scale(yardstick: list[str], rounds: int) -> None:
    seeds = {"episodes": 50_000, "seeds": list(range(8))}
    commands = {
        "small": run("small"),
        "large": run("large", episodes=10**6),
        "one": run("one", 1, **seeds),
        "two": run("two", 2, **seeds),
    }
    alone = shlex.join([*yardstick, "100000"])
    used = measure(commands | {"alone": ["sh", "-c", alone], "pair": ["sh", "-c", f"{alone} & {alone}; wait"]}, rounds)
    print(f"ten times the episodes: {used['large'].cpu_s / used['small'].cpu_s:.1f}x, {used['large'].peak_mb:.0f} MB")
    print(f"two workers: {used['one'].wall_s / used['two'].wall_s:.2f}x as fast as one")
    print(f"what this machine allows: two yardsticks at once are {2 * used['alone'].wall_s / used['pair'].wall_s:.2f}x")


if __name__ == "__main__":
    groups = {group.__name__: group for group in (simulate, start, audit, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(groups))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--yardstick", help="a command that takes a number of episodes, with absolute paths")
    options = parser.parse_args()
    own = [sys.executable, str(Path(__file__).resolve().with_name("yardstick.py"))]
    compile_package()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for group_name in options.groups:
            groups[group_name](shlex.split(options.yardstick) if options.yardstick else own, options.rounds)
