"""A backend that keeps its bytes elsewhere finds them again by an address that outlives the cell's path."""

import shutil
from collections import defaultdict

import pytest
from helpers import run_cell, scenario, shared

import logwitness
from logwitness.stores.backends import BACKENDS


@pytest.fixture(autouse=True)
def server(monkeypatch):
    held = defaultdict(list)

    class Remote:
        options = ("bucket",)
        uses_disk = False

        def __init__(self, chunks):
            self.append, self.erase, self.scan = chunks.append, chunks.clear, lambda: iter(chunks)

        @classmethod
        def from_address(cls, address):
            return cls(held[address.options["bucket"], address.run, address.cell, address.store])

    monkeypatch.setitem(BACKENDS._built_in, "remote", Remote)
    return held


REMOTE = shared(stores={"db": {"backend": "remote", "bucket": "logs"}})


def test_a_moved_cell_still_finds_its_store(tmp_path):
    cell = shutil.move(run_cell(tmp_path / "run", REMOTE), tmp_path / "moved")
    assert list((cell / "stores").iterdir()) == []
    assert logwitness.audit_cell(cell).summary() == logwitness.audit_cell(run_cell(tmp_path / "local")).summary()


def test_two_runs_do_not_share_a_store(tmp_path, server):
    cells = [run_cell(tmp_path / name, REMOTE) for name in ("one", "two")]
    assert [(bucket, cell.rpartition(".")[0], store) for bucket, _, cell, store in server] == [
        ("logs", cells[0].name, "db")
    ] * 2


def test_a_new_run_in_the_place_of_a_moved_one_leaves_its_stores_alone(tmp_path, server):
    name = run_cell(tmp_path / "run", REMOTE, record_loss=0.5).name
    run_cell(tmp_path / "run", REMOTE, record_loss=0.6)
    assert sum(map(bool, server.values())) == 1
    cell = shutil.move(tmp_path / "run", tmp_path / "old") / "cells" / name
    before = logwitness.audit_cell(cell).summary()
    run_cell(tmp_path / "run", REMOTE)
    assert logwitness.audit_cell(cell).summary() == before
    assert before.unjudgeable > 50


def test_a_key_that_the_backend_does_not_take_is_refused():
    with pytest.raises(logwitness.InputError, match=r"stores\.db\.bucket: unknown key"):
        logwitness.check(scenario(shared(stores={"db": {"backend": "jsonl", "bucket": "logs"}})))
