"""The contract that every backend must meet."""

import sqlite3
import sys
from contextlib import closing

import pytest
from helpers import run_cell, scenario, shared

import logwitness
from logwitness.base import plugins
from logwitness.sim.execution.folder import new_run_id
from logwitness.stores.backends import BACKENDS, SERVER_BACKENDS
from logwitness.stores.backends.address import StoreAddress, open_backend

NAMES = ["jsonl", "sqlite", "memory", "postgres", "redis", "s3"]


@pytest.fixture(params=NAMES)
def store(request):
    """A store's settings, with those of a real server if its backend needs one."""
    name = request.param
    return request.getfixturevalue(name).store if name in SERVER_BACKENDS else {"backend": name}


@pytest.fixture
def backend(store, tmp_path):
    address = StoreAddress(new_run_id(), "cell", "störe.1", store)
    return open_backend(BACKENDS[store["backend"]], tmp_path / address.store, address)


def test_it_gives_back_the_bytes_in_order(backend):
    pieces = [b'{"a":1}\n{"b":', '"é"}\n'.encode(), b"", b"\0\0torn", b"\n\n{}\r\n", b"x" * 300_000 + b"\n"]
    for piece in pieces:
        backend.append(piece)
    assert b"".join(backend.scan()) == b"".join(backend.scan()) == b"".join(pieces)


def test_an_erased_store_is_empty_and_usable(backend):
    backend.append(b"old\n")
    backend.erase()
    assert b"".join(backend.scan()) == b""
    backend.append(b"new\n")
    assert b"".join(backend.scan()) == b"new\n"


def test_a_store_never_written_is_missing_and_reading_does_not_make_it(backend, tmp_path):
    with pytest.raises(OSError, match=r"."):
        list(backend.scan())
    with pytest.raises(OSError, match=r"."):
        list(backend.scan())
    assert list(tmp_path.iterdir()) == []


def test_a_store_that_was_given_nothing_is_there_and_empty(backend):
    backend.append(b"")
    assert b"".join(backend.scan()) == b""


def test_results_do_not_depend_on_the_backend(store):
    def results(store):
        faults = [
            {"kind": "torn_write", "per_write": 0.1},
            {"kind": "wipe", "at": "50s"},
            {"kind": "crash", "at": "99s"},
        ]
        return logwitness.run(scenario(shared(*faults, stores={"db": store | {"flush_every": "9s"}}), episodes=400))

    in_a_file = results({})
    assert {loss.cause for loss in in_a_file.outcome().losses} == {"torn_write", "wipe", "crash"}
    assert results(store).to_json() == in_a_file.to_json()


def test_a_sqlite_store_can_be_queried(tmp_path):
    cell = run_cell(tmp_path, shared(stores={"db": {"backend": "sqlite"}}))
    with closing(sqlite3.connect(cell / "stores/db.sqlite")) as database:
        query = "SELECT count(*) FROM log WHERE json_extract(line, '$.role') = 'planner'"
        assert database.execute(query).fetchone() == (600,)


@pytest.mark.parametrize("name", ["acme", "s3", "postgres"])
def test_another_package_adds_a_backend_and_a_rule(name, tmp_path, monkeypatch, request):
    """Release 0.1.0 left the last two names free."""
    (tmp_path / "acme.py").write_text(
        "from logwitness.stores.backends.jsonl import JsonLinesBackend\n"
        "def backend(stem): return JsonLinesBackend(stem.with_name(stem.name + '.acme'))\n"
        "def any_doubt(evidence, beliefs): return evidence.not_done.any(axis=1)\n"
    )
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        f"[logwitness.backends]\n{name} = acme:backend\n[logwitness.rules]\nany_doubt = acme:any_doubt\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    plugins._entry_points.cache_clear()
    request.addfinalizer(plugins._entry_points.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("acme"))

    cell = run_cell(tmp_path / "run", shared(stores={"db": {"backend": name}}), audit={"rules": "any_doubt"})
    assert (cell / "stores/db.acme.jsonl").stat().st_size > 0
    assert logwitness.audit_cell(cell).summary().verdicts["any_doubt"]["gap"] > 70
