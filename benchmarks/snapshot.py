"""Records what the product gives, to show that a change alters no result.

    python benchmarks/snapshot.py FOLDER [INPUT...] [--only PATTERN]

Run it before and after the change, into two folders, and compare them with `diff -r`. It uses only the command line,
so it works on any revision. It covers every shipped scenario and the generated topologies of the swarm test. Each
INPUT is a folder of further scenarios and traces. Output is kept as text, and the files that a run writes as digests.
"""

import argparse
import hashlib
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from logwitness.base.shipped import shipped
from logwitness.cli.main import execute

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from swarm import generated_horizon, generated_scenario

Recording = Callable[[], Iterator[str]]

TRACE_SUFFIXES = (".json", ".jsonl", ".log")
PROGRESS_LINE = re.compile(r"\d+% of [\d,]+ \w+, about \d+ s to go\n")
CODE_FINGERPRINT = re.compile(rb'"fingerprint":"\w*"')
SHORTENED = {"isolation": ("--episodes", 2000, "--set", "interarrival=10s")}
POLICIES = ("coding", "customer-service")


def command(*arguments: object) -> str:
    """Run one command, and return its status and all that it printed."""
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        status = execute([str(argument) for argument in arguments])
    stdout.seek(0)
    errors = PROGRESS_LINE.sub("", stderr.getvalue())
    return f"$ {' '.join(map(str, arguments))}\n{stdout.read()}{errors}exit {status}\n"


def digests(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith(".logwitness"):
            content = CODE_FINGERPRINT.sub(b"", path.read_bytes())
            yield f"{hashlib.sha256(content).hexdigest()[:16]} {path}\n"


def record_scenario(scenario: str | Path, *, with_report: bool) -> Iterator[str]:
    run = partial(command, "run", scenario, *SHORTENED.get(str(scenario), ()))
    yield command("check", scenario, "--json")
    yield command("check", scenario)
    yield command("exact", scenario, "--json")
    yield run("--out", "run", "--workers", 1, "--json")
    if cells := sorted(Path("run").glob("cells/*")):
        yield run("--out", "run", "--workers", 1)
        yield run("--out", "run", "--workers", 1, "--details", "--require", "unjudgeable<5%")
        yield command("audit", cells[0], "--json", "--out", "rows.jsonl")
        yield command("audit", cells[-1], "--fail-on", "unknown>5%")
        yield from (command("explain", cells[0], episode) for episode in (0, 7, 31))
    if with_report:
        yield command("report", "run")
        if report := next(Path().glob("run/report.html"), None):
            yield re.sub(r"(?s)<svg.*?</svg>", "", report.read_text(encoding="utf-8"))
        if len(cells) <= 50:
            yield command("export", "run")
    yield from digests(Path())


def record_generated(scenario: dict[str, object]) -> Iterator[str]:
    Path("s.yaml").write_text(json.dumps(scenario))
    return record_scenario("s.yaml", with_report=False)


def record_design(scenario: str | Path, requirement: str) -> Iterator[str]:
    yield command("design", scenario, "--require", requirement, "--workers", 1, "--json")


def record_traces(path: Path) -> Iterator[str]:
    inventory = command("audit", path, "--json")
    yield inventory
    yield command("audit", path)
    first_episode = re.search(r'"first_episodes": \[\s*"([^"]*)"', inventory)
    for policy in POLICIES:
        for strict in ([], ["--strict"]):
            yield command("audit", path, "--policy", policy, *strict, "--json", "--out", "rows.jsonl")
            yield from digests(Path())
        yield command("audit", path, "--policy", policy, "--fail-on", "skipped>50%", "--fail-on", "unknown>50%")
        if first_episode:
            yield command("explain", path, first_episode[1], "--policy", policy)
            yield command("explain", path, first_episode[1], "--policy", policy, "--json")
    for scenario in ("lossy", "noisy-neighbour"):
        replay = ["replay", path, "--policy", POLICIES[1], "--scenario", scenario, "--set", "seeds=1,2"]
        yield command(*replay, "--json")
    yield command(*replay, "--details")


def recordings(inputs: list[Path]) -> dict[str, Recording]:
    found: dict[str, Recording] = {"design-production": partial(record_design, "production", "unjudgeable<0.01%")}
    for name in shipped("scenario"):
        found[f"shipped-{name}"] = partial(record_scenario, name, with_report=True)
    for path in sorted(path.resolve() for folder in inputs for path in folder.rglob("*")):
        name = f"{path.parent.name}-{path.name}"
        if path.suffix == ".yaml":
            found[f"input-{name}"] = partial(record_scenario, path, with_report=False)
            if "design:" in path.read_text(encoding="utf-8"):
                found[f"design-{name}"] = partial(record_design, path, "unjudgeable<1%")
        elif path.suffix in TRACE_SUFFIXES or (path.is_dir() and any(path.glob("*.json"))):
            found[f"traces-{name}"] = partial(record_traces, path)
    for seed in range(150):
        found[f"swarm-{seed}"] = partial(record_generated, generated_scenario(seed))
    for seed in range(20):
        found[f"horizon-{seed}"] = partial(record_generated, generated_horizon(seed))
    return found


def record(recording: Recording, target: Path) -> None:
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        target.write_text("".join(recording()), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("inputs", nargs="*", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the names to record")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    chosen = {name: each for name, each in recordings(options.inputs).items() if re.search(options.only, name)}
    targets = [options.folder.resolve() / f"{name}.txt" for name in chosen]
    with ProcessPoolExecutor() as pool:
        list(pool.map(record, chosen.values(), targets))
