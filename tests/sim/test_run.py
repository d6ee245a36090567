import numpy as np
import pytest
from helpers import behind, everyone, files_of, outage, scenario, separate, shared

import logwitness
from logwitness.sim.execution import job

DOWN = outage(mtbf="60s", mttr="20s")
TOPOLOGIES = {
    "direct": separate(DOWN),
    "queued": behind({"preset": "otel-python-spans"}, DOWN, stores={"db": {"backend": "sqlite"}}),
    "blocking": behind({"preset": "vector", "queue": {"records": 20}}, DOWN),
}
MIXED = scenario(topologies=TOPOLOGIES, seeds=[1, 2], record_loss=0.1)


@pytest.mark.slow
def test_the_same_scenario_gives_the_same_bytes_on_any_number_of_workers(tmp_path):
    for workers in (1, 2, 5):
        logwitness.run(MIXED, out=tmp_path / str(workers), workers=workers)
    assert len(files_of(tmp_path / "1")) > 30
    assert files_of(tmp_path / "1") == files_of(tmp_path / "2") == files_of(tmp_path / "5")


@pytest.mark.parametrize("name", TOPOLOGIES)
def test_a_cell_does_not_depend_on_its_siblings(tmp_path, name):
    logwitness.run(MIXED, out=tmp_path / "all")
    logwitness.run(MIXED | {"topologies": {name: TOPOLOGIES[name]}, "seeds": [2]}, out=tmp_path / "alone")
    alone = files_of(tmp_path / f"alone/cells/{name}_seed=2")
    assert alone
    assert alone == files_of(tmp_path / f"all/cells/{name}_seed=2")


def test_no_name_places_a_file_outside_the_run(tmp_path):
    store = "../../../../escaped"
    topology = {"stores": [store, "/tmp/absolute"], "routes": everyone(store)}
    written = scenario(topologies={"../../up": topology}, parameters={"../p": ["../../v", "A", "a"]})
    results = logwitness.run(written, out=tmp_path / "a/b/c/run")
    cells = tmp_path / "a/b/c/run/cells"
    assert all(name.startswith("a/b/c/run/") for name in files_of(tmp_path))
    assert len({path.name.lower() for path in cells.iterdir()}) == 3
    assert logwitness.audit_cell(cells / results.outcomes[0].cells[0]).summary().unjudgeable == 0


@pytest.mark.parametrize("name", ["notes.txt", "results.json", "logwitness-run.json"])
def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(logwitness.InputError, match="new or empty folder"):
        logwitness.run(scenario(), out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_interrupted_run_does_not_look_finished_and_resumes(tmp_path, monkeypatch):
    logwitness.run(MIXED, out=tmp_path / "whole")
    logwitness.run(scenario(shared()), out=tmp_path / "cut")
    finish, made = job.Job._finish, []

    def finish_until_interrupted(self, cell, task, *rest):
        made.append(task.name)
        if len(made) == 4:
            raise KeyboardInterrupt
        return finish(self, cell, task, *rest)

    monkeypatch.setattr(job.Job, "_finish", finish_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        logwitness.run(MIXED, out=tmp_path / "cut")
    assert not (tmp_path / "cut/results.json").exists()

    logwitness.run(MIXED, out=tmp_path / "cut")
    assert len(made) == 4 + 4, "the first job's two cells were kept"
    assert files_of(tmp_path / "cut") == files_of(tmp_path / "whole")


@pytest.mark.parametrize("change", [{"record_loss": 0.2}, {"audit": {"costs": {"miss": 1}}}, {"interarrival": "2s"}])
def test_a_changed_scenario_reuses_no_stale_cell(tmp_path, change):
    before = logwitness.run(MIXED, out=tmp_path)
    assert logwitness.run(MIXED | change, out=tmp_path) == logwitness.run(MIXED | change) != before


def test_two_runs_cannot_write_one_folder(tmp_path):
    refusals = []

    def intrude(*_):
        with pytest.raises(logwitness.InputError, match="another run") as refusal:
            logwitness.run(scenario(), out=tmp_path)
        refusals.append(refusal)

    logwitness.run(scenario(), out=tmp_path, on_progress=intrude)
    assert refusals
    assert (tmp_path / "results.json").exists()


def test_a_cell_whose_store_was_deleted_is_made_again_and_not_exported(tmp_path):
    logwitness.run(scenario(), out=tmp_path)
    whole = files_of(tmp_path)
    (tmp_path / "cells/t_seed=1/stores/db.jsonl").unlink()
    with pytest.raises(logwitness.InputError, match="no longer hold what the run scored"):
        logwitness.export(tmp_path)
    logwitness.run(scenario(), out=tmp_path)
    assert files_of(tmp_path) == whole


def test_numpy_s_values_can_be_swept(tmp_path):
    results = logwitness.run("starter", {"outage": np.linspace(0, 0.5, 2), "episodes": np.int64(10)}, out=tmp_path)
    assert results.row("shared", outage=0.5, receipts=True).episodes == 50
