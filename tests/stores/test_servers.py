"""Runs whose stores are on real servers."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import files_of, outage, run_cell, scenario, shared
from processes import LOGWITNESS
from servers import free_port, running, url_of
from traces import write

import logwitness
from logwitness.auditor.fields.manifest import read_manifest
from logwitness.base import passwords
from logwitness.sim.engines import simulate
from logwitness.stores.backends import SERVER_BACKENDS
from logwitness.stores.backends import postgres as postgres_backend
from logwitness.stores.backends.redis import RedisBackend

DOWN = outage(mtbf="60s", mttr="20s")
SECRET = "hunter2-secret"


@pytest.fixture(params=SERVER_BACKENDS)
def server(request):
    return request.getfixturevalue(request.param)


def on(store, **keys):
    return scenario(shared(DOWN, stores={"db": store}), **{"episodes": 60} | keys)


def cell_of(folder, store, **keys):
    return run_cell(folder, shared(DOWN, stores={"db": store}), **{"episodes": 60} | keys)


def backend_of(cell):
    return read_manifest(cell).backend(cell, "db")


@pytest.mark.slow
def test_another_process_audits_a_run_that_was_moved_and_it_can_be_explained_and_exported(server, cli, tmp_path):
    name = cell_of(tmp_path / "run", server.store).name
    cell, in_a_file = shutil.move(tmp_path / "run", tmp_path / "moved") / "cells" / name, cell_of(tmp_path / "file", {})
    audited = subprocess.run([*LOGWITNESS, "audit", cell, "--json"], capture_output=True, check=True)
    assert json.loads(audited.stdout) == cli("audit", in_a_file, "--json").json
    assert cli("explain", cell, 3).out == cli("explain", in_a_file, 3).out != ""
    assert cli("export", "moved").status == cli("export", "file").status == 0
    assert (tmp_path / "moved/dataset/episodes.csv").read_text() == (tmp_path / "file/dataset/episodes.csv").read_text()


def test_records_can_be_queried_with_the_server_s_own_tools(postgres, redis, s3, tmp_path):
    stores = {"p": postgres.store, "r": redis.store, "s": s3.store}
    cell = run_cell(tmp_path, {"stores": stores, "routes": list(stores)}, episodes=20)
    address = read_manifest(cell).address

    query = f"SELECT count(*) FROM logwitness_{address.run} WHERE store = 'p' AND record ->> 'role' = 'planner'"
    assert postgres.client.execute(query).fetchone() == (60,)
    entries = redis.client.xrange(f"logwitness:{address.run}:{address.cell}:r")
    assert [json.loads(fields[b"record"])["role"] for _, fields in entries].count("planner") == 60
    bucket, folder = s3.store["url"].split("/")[2], f"team a/logwitness/{address.run}/{address.cell}/s/"
    objects = [s3.client.get_object(Bucket=bucket, Key=key) for key in s3.names() if key.startswith(folder)]
    lines = [line for each in objects for line in each["Body"].read().splitlines()]
    assert [json.loads(line)["role"] for line in lines].count("planner") == 60


def test_two_runs_never_mix_and_each_can_be_removed_alone(server, cli, tmp_path):
    before = server.names()
    one = cell_of(tmp_path / "one", server.store)
    with_one, summary = server.names(), logwitness.audit_cell(one).summary()
    two = cell_of(tmp_path / "two", server.store, record_loss=0.5)
    assert logwitness.audit_cell(one).summary() == summary != logwitness.audit_cell(two).summary()

    assert cli("remove-stores", "two").out == "Removed 1 store.\n"
    assert server.names() == with_one != before
    assert logwitness.audit_cell(one).summary() == summary
    gone = cli("audit", two)
    assert (gone.status, "the store is missing" in gone.err) == (2, True)
    assert logwitness.remove_stores(tmp_path / "one") == logwitness.Removal(removed=1)
    assert server.names() == before


def test_nothing_stays_of_a_run_that_keeps_no_stores_or_was_replaced(server, tmp_path):
    before = server.names()
    logwitness.run(on(server.store, audit={"threshold": "tuned"}))
    logwitness.run(on(server.store), out=tmp_path / "run", keep_stores=False)
    assert server.names() == before

    copy = shutil.copytree(cell_of(tmp_path / "run", server.store), tmp_path / "copy")
    cell_of(tmp_path / "run", server.store, record_loss=0.5)
    with pytest.raises(logwitness.InputError, match="the store is missing"):  # It must not get the new run's records.
        logwitness.audit_cell(copy)
    cell_of(tmp_path / "run", {})
    assert server.names() == before


def test_a_copied_folder_that_is_run_again_leaves_the_stores_of_the_original(redis, tmp_path):
    cell = cell_of(tmp_path / "run", redis.store)
    summary = logwitness.audit_cell(cell).summary()
    copy = shutil.copytree(tmp_path / "run", tmp_path / "copy")
    with pytest.raises(logwitness.InputError, match="--force"):
        logwitness.remove_stores(copy)
    cell_of(copy, redis.store, record_loss=0.5)
    assert logwitness.remove_stores(copy) == logwitness.Removal(removed=1, left_alone=1)
    assert logwitness.audit_cell(cell).summary() == summary

    bare = shutil.copytree(tmp_path / "run", tmp_path / "bare", ignore=shutil.ignore_patterns(".*"))
    assert logwitness.remove_stores(bare, force=True) == logwitness.Removal(removed=1)
    assert logwitness.remove_stores(copy, force=True) == logwitness.Removal(not_found=2)


def test_stores_that_were_not_found_are_not_called_removed_or_forgotten(redis, cli, tmp_path, monkeypatch):
    before, url = redis.names(), os.environ["TEST_REDIS"]
    cell_of(tmp_path / "run", redis.store)
    with monkeypatch.context() as patch:
        patch.setenv("TEST_REDIS", url.removesuffix("0") + "1")
        assert cli("remove-stores", "run").out.startswith("Removed 0 stores.\nDid not find 1:")
    assert (cli("remove-stores", "run").out, redis.names()) == ("Removed 1 store.\n", before)


def test_a_mistyped_url_leaves_an_earlier_run_whole(postgres, tmp_path):
    cell_of(tmp_path, postgres.store)
    before = files_of(tmp_path)
    with pytest.raises(logwitness.OutsideError, match="does not exist"):
        cell_of(tmp_path, {"backend": "postgres", "url": os.environ["TEST_POSTGRES"] + "-typo"})
    assert files_of(tmp_path) == before


def test_a_server_that_loses_finished_cells_in_mid_run_is_noticed(redis, tmp_path, monkeypatch):
    adopt = simulate.RunFolder.adopt
    with monkeypatch.context() as patch:
        patch.setattr(simulate.RunFolder, "adopt", lambda *arguments: (adopt(*arguments), redis.client.flushall()))
        with pytest.raises(logwitness.OutsideError, match="no longer holds the records"):
            logwitness.run(on(redis.store, seeds=[1, 2]), out=tmp_path)
    logwitness.run(on(redis.store, seeds=[1, 2]), out=tmp_path)
    assert logwitness.export(tmp_path).episodes == 120


def test_an_interrupt_while_stores_are_being_removed_leaves_none(redis, monkeypatch):
    before, remove, interrupts = redis.names(), RedisBackend.remove, [KeyboardInterrupt()]

    def interrupted_once(self):
        if interrupts:
            raise interrupts.pop()
        return remove(self)

    monkeypatch.setattr(RedisBackend, "remove", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        logwitness.run(on(redis.store))
    assert redis.names() == before


def test_of_two_passwords_that_of_the_override_counts(redis):
    url = os.environ["TEST_REDIS"] + "?decode_responses=True"
    placeholder = {"backend": "redis", "url": f"redis://:CHANGE-ME@{url.partition('@')[2]}"}
    assert logwitness.run(on(placeholder), {"topologies.t.stores.db.url": url}) == logwitness.run(on({}))


def test_names_stay_text(server, tmp_path):
    names = ["x'); DROP TABLE users; --", '%s {0} "q"', "*", "..", "a:b", "a/b", "é" * 200]
    before, topology = server.names(), {"stores": dict.fromkeys(names, server.store), "routes": {"balance": names}}
    results = logwitness.run({"episodes": 20, "seeds": 1, "topologies": {names[0]: topology}}, out=tmp_path)
    assert results.row().lost.value == 0
    assert all(0 < each.complete.value < 1 for each in results.outcome().stores)
    assert all("logwitness" in name and "/../" not in name for name in server.names() - before)
    logwitness.remove_stores(tmp_path)
    assert server.names() == before


def test_a_resumed_run_makes_again_only_the_cells_whose_stores_have_changed(server, tmp_path):
    results = logwitness.run(on(server.store, seeds=[1, 2, 3]), out=tmp_path)
    cells = [tmp_path / "cells" / name for name in results.outcome().cells]
    made_at = [(cell / "manifest.json").stat().st_mtime_ns for cell in cells]
    backend_of(cells[0]).append(b"\n")
    backend_of(cells[1]).remove()
    with pytest.raises(logwitness.InputError, match="no longer hold what the run scored"):
        logwitness.export(tmp_path)

    assert logwitness.run(on(server.store, seeds=[1, 2, 3]), out=tmp_path) == results
    kept = [(cell / "manifest.json").stat().st_mtime_ns == then for cell, then in zip(cells, made_at, strict=True)]
    assert kept == [False, False, True]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["redis", "postgres"])
def test_a_server_that_goes_away_gives_status_3_and_the_run_resumes(backend, cli, tmp_path, monkeypatch):
    written = on({"backend": backend, "url_env": "LOG_DB"}, seeds=[1, 2, 3])
    command = ["run", write(tmp_path / "s.yaml", written), "--out", "run", "--workers", 1, "--json"]
    with running(backend) as server:
        monkeypatch.setenv("LOG_DB", url_of(backend, server))
        with monkeypatch.context() as patch:
            adopt = simulate.RunFolder.adopt
            patch.setattr(simulate.RunFolder, "adopt", lambda *arguments: (adopt(*arguments), server.kill()))
            failed = cli(*command)
        assert (failed.status, failed.err.startswith("the store db: ")) == (3, True)
        assert server.password not in failed.err
        [finished] = (tmp_path / "run/cells").iterdir()
        assert cli("audit", finished).status == cli("remove-stores", "run").status == 3
        made_at = finished.stat().st_mtime_ns

        server.disconnect()
        server.wait_until_ready()
        monkeypatch.setenv("LOG_DB", url_of(backend, server))
        assert cli(*command).out == logwitness.run(on({}, seeds=[1, 2, 3]), {"name": "s"}).to_json()
        assert finished.stat().st_mtime_ns == made_at


def test_a_server_that_loses_what_it_took_is_not_taken_for_a_modelled_loss(redis, monkeypatch):
    """The mirror has every record, so the ledger alone would not notice."""
    append = RedisBackend.append
    monkeypatch.setattr(
        RedisBackend, "append", lambda self, data: (append(self, data), redis.client.xtrim(self.key, 5, False))
    )
    with pytest.raises(logwitness.OutsideError, match="the store a: it no longer holds the records that it took"):
        logwitness.run(scenario({"stores": {"a": redis.store, "b": {}}, "routes": ["a", "b"]}))


@pytest.mark.slow
def test_a_postgres_that_stops_answering_is_not_waited_for_for_ever():
    with running("postgres") as server:
        backend = postgres_backend.PostgresBackend(server.address, server._own_connection, answer_s=0.2)
        server.freeze()
        with pytest.raises(OSError, match="closed"):
            backend.append(b"{}\n")


def test_an_s3_store_with_an_object_missing_is_not_read_as_whole(s3, tmp_path):
    cell = cell_of(tmp_path, s3.store, episodes=1000)
    backend = backend_of(cell)
    s3.client.put_object(Bucket=backend.bucket, Key=f"{backend.folder}notes.txt", Body=b"mine")
    s3.client.delete_object(Bucket=backend.bucket, Key=f"{backend.folder}00000001.jsonl")
    assert "db" in logwitness.audit_cell(cell).unreadable
    logwitness.remove_stores(tmp_path)
    assert [name for name in s3.names() if name.startswith(backend.folder)] == [f"{backend.folder}notes.txt"]


def test_an_empty_s3_object_does_not_ask_to_continue(s3, tmp_path):
    """With many versions of botocore, MinIO's answer to that stalls the next write until it times out."""
    backend, sent = backend_of(cell_of(tmp_path, s3.store)), []
    backend._client.meta.events.register("before-send.s3.PutObject", lambda request, **_: sent.append(request.headers))
    backend.erase()
    assert [(headers.get("Content-Length"), headers.get("Expect")) for headers in sent] == [("0", None)]


@pytest.mark.parametrize("backend", SERVER_BACKENDS)
def test_an_absent_server_gives_status_3(backend, cli, tmp_path, request, monkeypatch):
    store = {"backend": backend, "url": f"{backend}://me:{SECRET}@127.0.0.1:{free_port()}/0"}
    if backend == "s3":
        monkeypatch.setattr("logwitness.stores.backends.s3._ATTEMPTS", 1)
        store = request.getfixturevalue("s3").store | {"endpoint": f"http://127.0.0.1:{free_port()}"}
    ran = cli("run", write(tmp_path / "s.yaml", on(store)), "--workers", 1)
    assert (ran.status, ran.out) == (3, "")
    assert ("the store db: " in ran.err, "127.0.0.1" in ran.err, SECRET in ran.err) == (True, True, False)


@pytest.mark.slow
@pytest.mark.parametrize(("backend", "variable"), [("redis", "REDISCLI_AUTH"), ("postgres", "PGPASSWORD")])
def test_a_password_in_a_url_is_used_and_never_kept(backend, variable, request, cli, tmp_path, monkeypatch):
    url = os.environ[request.getfixturevalue(backend).store["url_env"]]
    password = url.split("@")[0].rpartition(":")[2]
    text = json.dumps(on({"backend": backend, "url": "$db"}, parameters={"db": url}, seeds=[1, 2]))
    (tmp_path / "s.yaml").write_text(f"# was redis://:{SECRET}@old\n{text}")
    printed = [cli("run", "s.yaml", "--set", f"db={url}", "--out", "run", "--workers", 2), cli("export", "run")]
    assert [ran.status for ran in printed] == [0, 0]
    everything = repr([files_of(tmp_path / "run"), printed])
    assert (password in everything, SECRET in everything, ":***@" in everything) == (False, False, True)

    monkeypatch.setattr(passwords, "_originals", {})  # As in another process.
    cell = next((tmp_path / "run/cells").iterdir())
    refused = cli("audit", cell)
    assert (refused.status, variable in refused.err) == (3, True)
    monkeypatch.setenv(variable, password)
    assert cli("audit", cell).status == 0


@pytest.mark.parametrize(
    ("store", "message"),
    [
        ({"backend": "redis", "url": f"postgres://u:{SECRET}@h"}, "url: it is not a URL of this backend"),
        ({"backend": "postgres", "url": f"host=h password={SECRET}"}, "url: it is not a URL of this backend"),
        ({"backend": "postgres", "url": f"postgres://u:a@{SECRET}@h/db"}, "write %40 for @"),
        ({"backend": "postgres", "url": f"postgres://u:{SECRET}/x@h/db"}, "write %40 for @"),
        ({"backend": "postgres", "url": f"postgres://u:{SECRET}%@h/db"}, "write %40 for @"),
        ({"backend": "redis", "url_env": f"redis://:{SECRET}@h"}, "not the name of an environment variable"),
        ({"backend": "redis", "url": "redis://h", "url_env": "A"}, "takes the place of `url`"),
        ({"backend": "redis", "url_env": "NOT_SET_ANYWHERE"}, "'NOT_SET_ANYWHERE' is not set"),
        ({"backend": "s3", "url": f"s3://key:{SECRET}@bucket"}, "keys as for the AWS tools"),
        ({"backend": "redis", "url": f"redis://{SECRET}@h"}, "Write it like redis://:password@host"),
        ({"backend": "redis", "url": "redis://h/abc"}, "not a well-formed URL"),
        ({"backend": "redis", "url": f"redis://:{SECRET}@127.0.0.1:1?foo=1"}, "does not take its URL"),
        ({"backend": "postgres", "url": f"postgres://u:{SECRET}@127.0.0.1:1/db?foo=1"}, "does not take its URL"),
        ({"backend": "postgres", "url": "postgres://u:$pw@h/db"}, "a $name is not filled in"),
        ({"backend": "postgres", "url": "postgres://u:a", f"{SECRET}@h/db": None}, "YAML cuts it at a comma"),
        ({"backend": "redis", "uri": f"redis://:{SECRET}@h"}, "Did you mean 'url'?"),
        ({"backend": "s3"}, "the key 'url' is missing"),
        ({"url": f"redis://:{SECRET}@h"}, "write `backend: postgres`, `backend: redis` or `backend: s3`"),
        (f"redis://:{SECRET}@h", "expected a mapping"),
    ],
)
def test_bad_settings_are_refused_without_the_password(store, message, cli, tmp_path):
    ran = cli("run", write(tmp_path / "s.yaml", on(store)))
    assert (ran.status, message in ran.err, SECRET in ran.err) == (2, True, False), ran.err


def test_a_missing_client_is_refused_by_a_run_with_its_extra_and_not_needed_by_check(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    path = write(tmp_path / "s.yaml", on({"backend": "postgres", "url_env": "NOT_SET_ANYWHERE"}))
    assert cli("check", path).status == 0
    ran = cli("run", path)
    assert (ran.status, "`postgres` extra" in ran.err) == (2, True)


def test_a_store_with_no_url_is_kept_in_a_file_and_the_run_says_so(tmp_path):
    results = logwitness.run(on({"backend": "redis"}), out=tmp_path)
    assert results.results == logwitness.run(on({})).results
    assert any("No `url` or `url_env` is given for db" in warning for warning in results.warnings)
    assert next(tmp_path.glob("cells/*/stores/db.jsonl")).stat().st_size


@pytest.mark.slow
def test_a_cluster_s_workers_write_to_the_servers(postgres, redis, s3, tmp_path):
    from distributed import LocalCluster

    stores = {"p": {"backend": "postgres", "url": os.environ["TEST_POSTGRES"]}, "r": redis.store, "s": s3.store}
    written = scenario({"stores": stores, "routes": {"balance": list(stores)}}, episodes=50, seeds=[1, 2, 3])
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "workers"}
    with LocalCluster(n_workers=1, threads_per_worker=3, scheduler_port=0, **options) as cluster:
        results = logwitness.run(written, out=tmp_path / "run", scheduler=cluster.scheduler_address)
    assert results.results == logwitness.run(written, {"topologies.t.stores": list(stores)}).results
    assert logwitness.export(tmp_path / "run")[1] == 150
