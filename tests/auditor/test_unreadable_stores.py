"""A store that cannot be read is not a store that lost its records."""

import shutil

import pytest
from helpers import outage, run_cell, separate, shared

import logwitness
from logwitness.stores.backends import BACKENDS
from logwitness.stores.backends.jsonl import JsonLinesBackend


class DriverError(Exception):
    pass


@pytest.fixture
def plugin(monkeypatch):
    """A backend that works until it is given an error to raise as it is made, or as it is scanned."""

    class Plugin(JsonLinesBackend):
        when_made = when_scanned = None

        def __init__(self, stem):
            if self.when_made:
                raise self.when_made
            super().__init__(stem)

        def scan(self):
            if self.when_scanned:
                raise self.when_scanned
            return super().scan()

    monkeypatch.setitem(BACKENDS._built_in, "plugin", Plugin)
    return Plugin


def stored_in(backend):
    return shared(stores={"db": {"backend": backend}})


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def make_a_folder(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize("backend", ["jsonl", "sqlite"])
@pytest.mark.parametrize("harm", [lambda path: shutil.rmtree(path.parent), zero, make_a_folder])
def test_a_cell_with_no_readable_store_file_is_refused(cli, tmp_path, backend, harm):
    cell = run_cell(tmp_path / "run", stored_in(backend))
    harm(cell / f"stores/db.{backend}")
    for command in (["audit", cell, "--out", "rows.jsonl"], ["explain", cell, 0]):
        ran = cli(*command)
        assert (ran.status, ran.out, "could not read any of its stores (db: " in ran.err) == (2, "", True)
    assert not (tmp_path / "rows.jsonl").exists()


@pytest.mark.slow
def test_a_cell_that_was_kept_in_memory_is_not_audited_but_its_run_is_reported(cli, tmp_path):
    ran = cli("audit", run_cell(tmp_path / "run", stored_in("memory")))
    assert (ran.status, "in memory only" in ran.err) == (2, True)
    assert cli("report", "run").status == 0


@pytest.mark.parametrize("when", ["when_made", "when_scanned"])
@pytest.mark.parametrize("error", [ConnectionRefusedError("no route"), DriverError("no route")], ids=repr)
def test_a_backend_that_fails_is_a_failure_outside(tmp_path, plugin, when, error):
    cell = run_cell(tmp_path, stored_in("plugin"))
    setattr(plugin, when, error)
    with pytest.raises(OSError, match=r"could not read any of its stores \(db: .*no route"):
        logwitness.audit_cell(cell)


@pytest.mark.parametrize("policy", [[], ["--policy", "five-checkpoints"]])
def test_with_one_store_unread_the_audit_goes_on_and_every_gate_fails(cli, tmp_path, policy):
    cell = run_cell(tmp_path / "run", separate(), agents={"trajectory": True}, episodes=30)
    duty = next(iter(cli("audit", cell, *policy, "--json").json["duties"]))
    gate = ["audit", cell, *policy, "--fail-on", f"{duty}.skipped>99%"]
    assert cli(*gate).status == 0

    (cell / "stores/v.jsonl").unlink()
    plain, gated = cli("audit", cell, *policy), cli(*gate)
    assert (plain.status, "Could not read the store 'v'" in plain.prose) == (0, True)
    assert (gated.status, "Could not read the store 'v'" in gated.err) == (1, True)
    assert "Could not read the store 'v'" in cli("explain", cell, 0, *policy).prose


def test_a_driver_that_fails_for_one_store_costs_only_that_store(tmp_path, plugin):
    cell = run_cell(tmp_path, separate() | {"stores": {"p": {}, "e": {}, "v": {"backend": "plugin"}}})
    plugin.when_made = DriverError("no route")
    audit = logwitness.audit_cell(cell)
    assert audit.summary() == audit.summary()
    assert [counts["unknown"] for counts in audit.summary().duties.values()] == [0, 0, 200]
    assert ["no route" in warning for warning in audit.summary().warnings] == [True]


def test_a_store_that_fails_on_the_second_reading_stops_the_audit(tmp_path, plugin):
    audit = logwitness.audit_cell(run_cell(tmp_path, stored_in("plugin"), agents={"trajectory": True}, episodes=5))
    plugin.when_scanned = ConnectionResetError("gone")
    with pytest.raises(OSError, match=r"db: .*gone"):
        audit.summary()


def test_a_run_whose_store_cannot_be_read_back_gives_no_result(tmp_path, plugin):
    plugin.when_scanned = ConnectionResetError("gone")
    with pytest.raises(OSError, match="gone"):
        run_cell(tmp_path, stored_in("plugin"))


@pytest.mark.parametrize("backend", ["jsonl", "sqlite"])
@pytest.mark.parametrize("fault", [outage(at="0s", lasts="1d"), {"kind": "torn_write", "per_write": 1}])
def test_a_store_that_a_fault_left_without_records_was_read(cli, tmp_path, backend, fault):
    cell = run_cell(tmp_path / "run", shared(fault, stores={"db": {"backend": backend}}), agents={"fields": 1})
    summary = cli("audit", cell, "--json").json
    assert (summary["unjudgeable"], summary["warnings"]) == (200, [])
