"""What an imported config does when it is run, against figures worked out by hand."""

import socket

import pytest
from configs import config, imported, lost_in, topology

import logwitness

FOR_EVER = {"retry_on_failure": {"max_elapsed_time": 0}}
NO_QUEUE = {"sending_queue": {"enabled": False}}
AT_ONCE = NO_QUEUE | {"retry_on_failure": {"enabled": False}}


def hop(tmp_path, **parts):
    return topology(imported(tmp_path, config(**parts)))["hops"]["collector"]


def test_fifty_batches_of_five_seconds_ride_out_250_seconds(tmp_path):
    made = imported(
        tmp_path, config({"batch": {"timeout": "5s"}}, {"otlp": {"sending_queue": {"queue_size": 50}} | FOR_EVER})
    )
    assert lost_in(made, outage_s=180) == 0
    assert lost_in(made, outage_s=600) == pytest.approx(350, rel=0.05)


def test_with_no_batch_processor_a_full_queue_refuses_and_the_sdk_gives_up(tmp_path):
    made = imported(tmp_path, config(exporters={"otlp": {"sending_queue": {"queue_size": 30}}}))
    outcome = logwitness.run(made.scenario, {"episodes": 400, "seeds": [1], "topologies.current.faults": outage(200)})
    assert [(loss.place, loss.because) for loss in outcome.outcome().losses] == [("sdk", "queue_full at collector")]
    # Three SDKs each send every 5 s, so 30 requests are 50 s.
    assert lost_in(made, outage_s=200) == pytest.approx(150, rel=0.1)


def outage(seconds):
    return [{"kind": "outage", "stores": "backend", "at": "60s", "lasts": f"{seconds}s"}]


def test_with_no_queue_the_retries_end_when_the_caller_stops_waiting(tmp_path):
    assert lost_in(imported(tmp_path, config(exporters={"otlp": NO_QUEUE})), outage_s=120) == pytest.approx(
        110, rel=0.15
    )
    assert lost_in(imported(tmp_path, config({"batch": None}, {"otlp": NO_QUEUE})), outage_s=120) == 0


@pytest.mark.parametrize(
    ("queue", "expected"),
    [
        ({"sizer": "items", "queue_size": 7}, {"batches": "unlimited", "records": 7}),
        ({"sizer": "bytes", "queue_size": 7000}, {"batches": "unlimited", "bytes": 7000}),
        ({"storage": "file_storage"}, {"batches": 1000, "storage": "disk"}),
        ({"persistent_storage_enabled": True}, {"batches": 1000, "storage": "disk"}),
        ({"block_on_overflow": True}, {"batches": 1000, "when_full": "block", "block_for": "10s"}),
        ({"blocking": True}, {"batches": 1000, "when_full": "block", "block_for": "10s"}),
    ],
)
def test_old_and_new_keys_of_a_queue(tmp_path, queue, expected):
    assert hop(tmp_path, exporters={"otlp": {"sending_queue": queue}})["queue"] == expected


@pytest.mark.parametrize(
    "exporter",
    [
        {"sending_queue": {"batch": {"min_size": 100, "flush_timeout": "2s"}}},
        {"batcher": {"enabled": True, "min_size_items": 100, "flush_timeout": "2s"}},
    ],
)
def test_an_exporter_s_own_batches_form_behind_its_queue(tmp_path, exporter):
    assert hop(tmp_path, exporters={"otlp": exporter})["batch"] == {
        "before_queue": False,
        "records": 100,
        "delay": "2s",
    }


@pytest.mark.parametrize(("name", "timeout"), [("otlp", None), ("otlphttp", "30s"), ("otlp_http/x", "30s")])
def test_each_type_has_its_own_timeout(tmp_path, name, timeout):
    assert hop(tmp_path, exporters={name: None}).get("timeout") == timeout


@pytest.mark.parametrize(("second", "kept"), [({}, 0.5), ({"hash_seed": 22}, 0.25), ({"mode": "proportional"}, 0.25)])
def test_two_head_samplers_keep_the_same_traces_unless_their_seeds_differ(tmp_path, second, kept):
    half = {"sampling_percentage": 50}
    made = imported(tmp_path, config({"probabilistic_sampler": half, "probabilistic_sampler/2": half | second}))
    assert unjudgeable(made).holds(1 - kept)
    bounds = logwitness.check(made.scenario).topologies[0].range
    assert 0.95 - kept < bounds.low <= 1 - kept <= bounds.high


def unjudgeable(made):
    faults = [each for each in topology(made)["faults"] if "keep" in each]
    overrides = {"episodes": 600, "seeds": [1, 2], "topologies.current.faults": faults}
    return logwitness.run(made.scenario, overrides).row().unjudgeable


def test_a_tail_sampler_s_share_goes_by_the_trace_id_however_late_a_span_comes(tmp_path):
    policies = [{"type": "status_code"}, {"type": "probabilistic", "probabilistic": {"sampling_percentage": 30}}]
    made = imported(tmp_path, config({"tail_sampling": {"decision_wait": "1s", "policies": policies}}))
    assert unjudgeable(made).holds(0.7)
    assert "also decides by content or traffic (status_code)" in " ".join(made.warnings)


def test_a_tail_sampler_that_keeps_only_errors_is_not_taken_to_keep_the_rest(tmp_path):
    made = imported(tmp_path, config({"tail_sampling": {"policies": [{"type": "status_code"}]}}))
    assert unjudgeable(made).value == 1


def with_failover(first):
    written = config(exporters={"otlp/a": first | {"endpoint": "a:1"}, "otlp/b": {"endpoint": "b:1"}})
    written["connectors"] = {"failover": {"priority_levels": [["traces/a"], ["traces/b"]]}}
    written["service"]["pipelines"] = {
        "traces": {"receivers": ["otlp"], "exporters": ["failover"]},
        "traces/b": {"receivers": ["failover"], "exporters": ["otlp/b"]},
        "traces/a": {"receivers": ["failover"], "exporters": ["otlp/a"]},
    }
    return written


def test_a_failover_helps_only_if_its_exporter_has_no_queue_to_hide_the_outage_in(tmp_path):
    assert lost_in(imported(tmp_path, with_failover(AT_ONCE)), outage_s=100, store="a") == 0
    no_retry = {"retry_on_failure": {"enabled": False}}
    assert lost_in(imported(tmp_path, with_failover(no_retry)), outage_s=100, store="a") == pytest.approx(100, rel=0.1)


def test_each_exporter_has_a_queue_of_its_own(tmp_path):
    exporters = {"otlp/a": {"endpoint": "a:1", "sending_queue": {"queue_size": 1}}, "otlp/b": {"endpoint": "b:1"}}
    made = imported(tmp_path, config({"batch": None}, exporters | {"debug": None}))
    assert made.path == ["sdk", "collector", "collector-a", "collector-b", "a", "b"]
    assert lost_in(made, outage_s=100, store="a") == lost_in(made, outage_s=100, store=["a", "b"]) == 0
    assert "exporters that keep nothing: debug" in made.ignored


def test_a_load_balancer_makes_a_pool_of_its_gateways(tmp_path):
    resolver = {"static": {"hostnames": [f"gateway-{n}.gateway:4317" for n in range(4)]}}
    agent = config(exporters={"loadbalancing": {"resolver": resolver, "protocol": {"otlp": {"timeout": "1s"}}}})
    hops = topology(imported(tmp_path, agent=agent, gateway=config()))["hops"]
    assert (hops["agent"]["timeout"], hops["gateway"]["replicas"]) == ("1s", 4)
    assert hops["agent"]["to"] == {"balance": "gateway", "by": "episode", "detect": "1y"}


def test_it_copies_no_secret_and_contacts_nothing(tmp_path, monkeypatch, cli):
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setenv("TOKEN", "SECRET-1")
    exporter = {
        "endpoint": "https://user:SECRET-2@SECRET-3.example.com/SECRET-4",
        "headers": {"X-SECRET-5": "SECRET-6", "authorization": "${env:TOKEN}"},
        "auth": {"authenticator": "basicauth/SECRET-7"},
        "datasource": "tcp://SECRET-8",
        "sending_queue": {"queue_size": "${http://localhost:1/SECRET-9}"},
    }
    imported(tmp_path, config(exporters={"otlphttp": exporter}))
    ran = cli("init", "s.yaml", "--from", "otel.yaml")
    assert "SECRET" not in (ran.out + ran.err + (tmp_path / "s.yaml").read_text()).upper()
    assert "queue_size (otel.yaml:" in ran.prose
    with pytest.raises(logwitness.InputError) as error:
        imported(tmp_path, config(exporters={"otlp": {"timeout": "${env:TOKEN}"}}), env={"TOKEN": "SECRET"})
    assert "SECRET" not in str(error.value)


def test_what_it_cannot_model_is_told(tmp_path):
    processors = {"filter/noise": None, "acme": None, "resource": None, "memory_limiter": None}
    made = imported(tmp_path, config(processors, {"acme_cloud": {"sending_queue": {"queue_sise": 5}}}))
    assert [name for name in ("filter/noise", "acme ", "acme_cloud") if name not in " ".join(made.warnings)] == []
    assert "keys of acme_cloud: sending_queue.queue_sise" in made.ignored
    assert all(line in " ".join(made.text.replace("#", "").split()) for line in made.warnings + made.ignored)


@pytest.mark.slow
def test_the_guessed_rates_run(tmp_path):
    made = imported(tmp_path, config(exporters={"otlp": AT_ONCE}))
    assert [line for line in made.text.splitlines() if "availability" in line and "GUESS" not in line] == []
    # Nothing rides out the backend's 0.1% of downtime, or the Collector's 2 minutes in 30 days.
    assert logwitness.run(made.scenario, {"sample": 20_000}).row().unjudgeable.holds(0.001 + 2 / (30 * 1440))


@pytest.mark.parametrize(
    ("written", "told"),
    [
        (config(exporters={"debug": None}), "no pipeline of traces or logs leads to an exporter that keeps records"),
        (config(exporters={"otlp": {"timeout": 10}}), r"otel.yaml:\d+: exporters.otlp.timeout: cannot be used"),
        (config(exporters={"otlp": {"sending_queue": {"queue_size": 0}}}), r"otel.yaml:\d+: exp.*allows nothing"),
        (config(exporters={"otlp": "${file:otlp.yaml}"}), "exporters.otlp: expected a mapping"),
        (config() | {"exporters": {}}, "'otlp' is not defined"),
        ({"episodes": 5}, "holds no Collector config"),
    ],
)
def test_a_config_that_cannot_be_followed_is_refused(tmp_path, written, told):
    with pytest.raises(logwitness.InputError, match=told):
        imported(tmp_path, written)


def test_a_loop_of_connectors_is_refused(tmp_path):
    written = config() | {"connectors": {"forward": None}}
    written["service"]["pipelines"]["traces"] = {"receivers": ["otlp", "forward"], "exporters": ["forward", "otlp"]}
    with pytest.raises(logwitness.InputError, match="lead back to it"):
        imported(tmp_path, written)


def test_proportional_samplers_on_the_same_line_of_two_files_multiply(tmp_path):
    half = {"probabilistic_sampler": {"sampling_percentage": 50, "mode": "proportional"}}
    assert unjudgeable(imported(tmp_path, a=config(half, {"otlp": {"endpoint": "b:4317"}}), b=config(half))).holds(0.75)


@pytest.mark.parametrize(("salt", "kept"), [(None, "50%"), ("other", "75%")])
def test_tail_policies_add_up_only_if_their_salts_differ(tmp_path, salt, kept):
    shares = [{"sampling_percentage": 50, "hash_salt": each} for each in (None, salt)]
    policies = [{"type": "probabilistic", "probabilistic": each} for each in shares]
    assert topology(imported(tmp_path, config({"tail_sampling": {"policies": policies}})))["faults"][-1]["keep"] == kept


def test_routing_whose_default_stores_nothing_takes_a_way_that_does(tmp_path):
    router = {"default_exporters": ["debug"], "table": [{"exporters": ["otlp/ai"]}]}
    made = imported(tmp_path, config({"routing": router}, {"debug": None, "otlp/ai": None}))
    assert (made.path[-1], "taken to go to otlp/ai" in made.warnings[0]) == ("ai", True)


@pytest.mark.parametrize(
    ("written", "read"), [("500us", "0.5ms"), ("1m0.5s", "1m0.5s"), ("1.5h", "1h30m"), (0, "unlimited")]
)
def test_durations_are_go_s(tmp_path, written, read):
    assert hop(tmp_path, exporters={"otlp": {"timeout": written}})["timeout"] == read
