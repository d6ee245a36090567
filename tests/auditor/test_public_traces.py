import pytest
from helpers import TRACES, needs_traces
from traces import findings

import logwitness

pytestmark = needs_traces

WRITES = ["book_*", "cancel_*", "update_*", "send_certificate"]
AIRLINE = {
    "duties": {
        "user": {"requires": {"tool": "get_user_details"}, "before": {"tool": WRITES}},
        "reservation": {"requires": "get_reservation_details", "before": WRITES[1:3], "same": "reservation_id"},
    }
}


def test_the_known_answers_on_the_airline_runs():
    summary = logwitness.audit_traces(TRACES / "tau-airline", AIRLINE)
    assert [list(counts.values()) for counts in summary.duties.values()] == [[87, 31, 0, 82], [91, 4, 0, 105]]
    assert (summary.episodes, summary.with_holes, summary.tools["get_user_details"]) == (200, 0, 120)


def test_the_auditor_cannot_read_the_answers():
    policy = {"outcome": {"attribute": "info.task.user_id"}, "duties": AIRLINE["duties"]}
    assert logwitness.audit_traces(TRACES / "tau-airline", policy).trajectory.labels["outcome"] == {"undetermined": 200}


@pytest.mark.parametrize(
    ("path", "episodes", "records", "with_holes", "tools"),
    [
        ("otlp-agent-prism", 1, 18, 0, 0),
        ("otlp-kagent/helm.json", 1, 96, 0, 1),
        ("otlp-kagent/tempo_export_with_batches.json", 1, 86, 1, 1),
        ("otlp-spec", 1, 1, 1, 0),
        ("atif-harbor", 3, 6 + 2 + 4 + 5 + 4, 1, 2),
        ("tau-retail-failures/tau_dataset_failed.json", 29, 1074, 0, 284),
    ],
)
def test_every_file_is_read_with_the_right_counts(path, episodes, records, with_holes, tools):
    summary = logwitness.audit_traces(TRACES / path)
    assert (summary.episodes, summary.records, summary.with_holes) == (episodes, records, with_holes)
    assert (sum(summary.tools.values()), summary.damage.count) == (tools, 0)


def test_a_retriever_is_found_by_its_attribute():
    policy = {"duties": {"retrieve": {"requires": {"attribute": {"openinference.span.kind": "RETRIEVER"}}}}}
    assert list(findings(TRACES / "otlp-agent-prism", policy).values()) == ["done"]


@pytest.mark.slow
def test_sealed_airline_runs_are_never_misjudged_and_mostly_decided():
    results = logwitness.replay(TRACES / "tau-airline", AIRLINE, "lossy")
    for topology in ("scattered", "bursts"):
        sealed, bare = (results.outcome(topology, seals=seals).measures for seals in (True, False))
        assert sealed["replay.user.wrong"].value == sealed["replay.reservation.wrong"].value == 0
        assert bare["replay.user.wrong"].low > 0
    scattered = results.outcome("scattered", seals=True).measures
    assert scattered["replay.user.decided"].value >= 0.99
    assert results.outcome("bursts", seals=True).measures["replay.user.decided"].value >= 0.97
    assert scattered["replay.extra_bytes"].value <= 0.18
    assert scattered["replay.user.naive_blames"].holds(0.145)
