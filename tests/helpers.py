"""Small scenarios, and ways to look inside a run."""

import json
from pathlib import Path

import pytest

import logwitness

ROOT = Path(__file__).parent.parent
TRACES = ROOT.parent / "shared" / "traces"
ROLES = ("planner", "executor", "verifier")
DIAMOND = {
    "roles": ["planner", "search", "code", "verifier"],
    "flow": {"planner": ["search", "code"], "search": "verifier", "code": "verifier"},
    "receipts": True,
}

needs_traces = pytest.mark.skipif(not TRACES.is_dir(), reason="the public traces are not beside the checkout")


def everyone(route):
    return dict.fromkeys(ROLES, route)


def shared(*faults, **more):
    """One store, `db`. It is the target of any fault that names none."""
    targeted = [f if {"stores", "hops", "agents", "domains"} & set(f) else {**f, "stores": "db"} for f in faults]
    return {"stores": ["db"], "routes": everyone("db"), "faults": targeted, **more}


def behind(hop, *faults, **more):
    """One hop, `hop`, in front of `db`."""
    return shared(*faults, hops={"hop": {"to": "db", **hop}}, routes=everyone("hop"), **more)


def separate(*faults):
    stores = ["p", "e", "v"]
    faults = [{"stores": stores, **fault} for fault in faults]
    return {"stores": stores, "routes": dict(zip(ROLES, stores, strict=True)), "faults": faults}


def outage(**timing):
    return {"kind": "outage", **timing}


def scenario(topology=None, **keys):
    return {"episodes": 200, "seeds": [1], "topologies": {"t": topology or shared()}, **keys}


def losses(topology, **keys):
    return {(loss.place, loss.cause): loss.records for loss in outcome(topology, **keys).losses}


def outcome(topology, **keys):
    return logwitness.run(scenario(topology, **keys)).outcome()


def run_cell(folder, topology=None, **keys):
    """Run one cell into `folder`, and give its path."""
    results = logwitness.run(scenario(topology, **keys), out=folder)
    return folder / "cells" / results.outcomes[0].cells[0]


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def first_episode(cell):
    """List when each record of episode 0 in `db` was written, by whom, and what it is."""
    records = read_lines(cell / "stores/db.jsonl")
    return [(r["time"], r["role"], r["kind"], r.get("name")) for r in records if r["episode"] == 0]


def files_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".lock"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_in(item, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy
