"""What a program can rely on, as one line for each name, argument, flag, file key and JSON key.

At a release, keep the lines that it adds: python tests/interface.py
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import re
import tempfile
from pathlib import Path

from logwitness import __version__
from logwitness.cli.main import execute

FIXTURES = Path(__file__).parent / "fixtures"
MODULES = ("logwitness", "logwitness.seal", "logwitness.seal.otel")
SCENARIO = """
episodes: 20
seeds: [1, 2]
agents: {receipts: true, trajectory: true}
topologies:
  direct:
    stores: [db]
    routes: {planner: db, executor: db, verifier: db}
    faults: &faults [{kind: outage, stores: [db], per_episode: 0.2}]
  mirror:
    stores: [db, b]
    routes: {planner: [db, b], executor: [db, b], verifier: [db, b]}
    faults: *faults
design: {sharing: [shared], mirrors: [1], receipts: [false]}
"""
LOG = '{"run_id": "a", "tool": "push"}\n{"run_id": "b", "tool": "pull"}\n'
POLICY = "duties: {no_push: {forbids: push}}"
JSON_COMMANDS = [
    "run s.yaml --out run --workers 1 --require unjudgeable<90%",
    "exact s.yaml --set trajectory=false",
    "check s.yaml",
    "design s.yaml --workers 1 --require unjudgeable<90%",
    "audit run/cells/direct_seed=1",
    "explain run/cells/direct_seed=1 0",
    "audit log.jsonl --policy p.yaml",
    "explain log.jsonl a --policy p.yaml",
    "replay log.jsonl --policy p.yaml --scenario lossy --set seeds=1,2",
]


def printed(*arguments):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="utf-8")) as out:
        assert execute(arguments) == 0, arguments
    out.seek(0)
    return out.read()


def arguments_of(name, function):
    """A line for each argument. Its place counts if it can be given by place, and so does having a default."""
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name}({argument.name})"
        if argument.kind == argument.POSITIONAL_OR_KEYWORD:
            yield f"{name}({argument.name}) is at {place}"
        if argument.default is not argument.empty:
            yield f"{name}({argument.name}) is optional"


def members_of(name, cls):
    ours = [each for each in cls.__mro__ if each.__module__.startswith("logwitness")]
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    members = {*fields, *(key for each in ours for key in (*vars(each), *inspect.get_annotations(each)))}
    for member in members:
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(method := getattr(cls, member, None)):
                yield from arguments_of(f"{name}.{member}", method)
    if fields or any("__init__" in vars(each) for each in ours):
        yield from arguments_of(name, cls)


def python_lines():
    for module in map(importlib.import_module, MODULES):
        for public in module.__all__:
            name, value = f"{module.__name__}.{public}", getattr(module, public)
            yield name
            if inspect.isclass(value):
                yield from members_of(name, value)
            elif inspect.isfunction(value):
                yield from arguments_of(name, value)


def flag_lines():
    for command in re.findall(r"(?m)^│ ([a-z][a-z-]+) ", printed("--help")):
        yield f"command {command}"
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]+", printed(command, "--help")):
            yield f"command {command} {flag}"


def key_lines():
    """Keys are named by their path in the file, since the models that hold them may be renamed."""
    for file in ("scenario", "policy"):
        schema = json.loads(printed("schema", file))
        yield from _keys_in(schema, schema, file, ())


def _keys_in(part, schema, path, inside):
    if not isinstance(part, dict):
        return
    if (model := part.get("$ref", "").rpartition("/")[2]) and model not in inside:
        yield from _keys_in(schema["$defs"][model], schema, path, (*inside, model))
    for key, value in part.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _keys_in(value, schema, f"{path}.{key}", inside)
    for inner in (*part.get("anyOf", ()), part.get("items"), part.get("additionalProperties")):
        yield from _keys_in(inner, schema, path, inside)


def json_lines():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in {"s.yaml": SCENARIO, "log.jsonl": LOG, "p.yaml": POLICY}.items():
            Path(name).write_text(text, encoding="utf-8")
        for command in JSON_COMMANDS:
            words = command.split()
            yield from _paths_in(json.loads(printed(*words, "--json")), f"json {words[0]} {words[1]} ")


def _paths_in(value, path):
    if isinstance(value, list):
        for item in value:
            yield from _paths_in(item, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _paths_in(inner, f"{path}.{key}")


def released():
    return {line for path in FIXTURES.glob("interface-*.txt") for line in path.read_text(encoding="utf-8").splitlines()}


def interface():
    return {*python_lines(), *flag_lines(), *key_lines(), *json_lines()}


if __name__ == "__main__":
    added = "".join(f"{line}\n" for line in sorted(interface() - released()))
    with (FIXTURES / f"interface-{__version__}.txt").open("a", encoding="utf-8") as file:
        file.write(added)
