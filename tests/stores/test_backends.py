"""The contract that every backend must meet."""

import sqlite3
import sys
from contextlib import closing

import pytest
from helpers import run_cell, scenario, shared

import logwitness
from logwitness.base import plugins
from logwitness.stores.backends import BACKENDS

NAMES = ["jsonl", "sqlite", "memory"]


@pytest.fixture(params=NAMES)
def backend(request, tmp_path):
    return BACKENDS[request.param](tmp_path / "störe.1")


def test_it_gives_back_the_bytes_in_order(backend):
    pieces = [b'{"a":1}\n{"b":', '"é"}\n'.encode(), b"", b"\0\0torn", b"x" * 300_000 + b"\n"]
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
    assert list(tmp_path.iterdir()) == []


def test_results_do_not_depend_on_the_backend():
    faults = [{"kind": "torn_write", "per_write": 0.1}, {"kind": "wipe", "at": "50s"}]
    results = [logwitness.run(scenario(shared(*faults, stores={"db": {"backend": name}}))) for name in NAMES]
    assert results[0].row().lost.value > 0.2
    assert results[0] == results[1] == results[2]


def test_a_sqlite_store_can_be_queried(tmp_path):
    cell = run_cell(tmp_path, shared(stores={"db": {"backend": "sqlite"}}))
    with closing(sqlite3.connect(cell / "stores/db.sqlite")) as database:
        query = "SELECT count(*) FROM log WHERE json_extract(line, '$.role') = 'planner'"
        assert database.execute(query).fetchone() == (600,)


def test_another_package_adds_a_backend_and_a_rule(tmp_path, monkeypatch, request):
    (tmp_path / "acme.py").write_text(
        "from logwitness.stores.backends.jsonl import JsonLinesBackend\n"
        "def backend(stem): return JsonLinesBackend(stem.with_name(stem.name + '.acme'))\n"
        "def any_doubt(evidence, beliefs): return evidence.not_done.any(axis=1)\n"
    )
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[logwitness.backends]\nacme = acme:backend\n[logwitness.rules]\nany_doubt = acme:any_doubt\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    plugins._entry_points.cache_clear()
    request.addfinalizer(plugins._entry_points.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("acme"))

    cell = run_cell(tmp_path / "run", shared(stores={"db": {"backend": "acme"}}), audit={"rules": "any_doubt"})
    assert (cell / "stores/db.acme.jsonl").stat().st_size > 0
    assert logwitness.audit_cell(cell).summary().verdicts["any_doubt"]["gap"] > 70
