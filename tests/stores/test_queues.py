"""Expiry, batching in front of a queue, restarts, and the answers that senders treat differently."""

import pytest
from helpers import behind, losses, outage, outcome, shared

PERSISTENT = {"first": "1s", "growth": 1}
DOWN = outage(at="50s", lasts="60s")
PER_SECOND = 9


@pytest.mark.parametrize("hop", [{}, {"senders": "unlimited"}, {"batch": {"delay": "1s"}}], ids=repr)
def test_records_expire_in_the_queue_and_in_flight(hop):
    lost = losses(behind({"queue": {"max_age": "20s"}, "retry": PERSISTENT, **hop}, DOWN))
    assert list(lost) == [("hop", "expired")]
    assert 40 <= lost["hop", "expired"] / PER_SECOND <= 42  # A retry or a batch can be a second late.


def test_age_counts_from_when_a_record_entered_the_queue():
    hops = {"front": {"batch": {"delay": "30s"}, "to": "hop"}, "hop": {"queue": {"max_age": "1s"}, "to": "db"}}
    assert losses(shared(hops=hops, routes="front")) == {}


def test_batches_in_flight_can_count_toward_the_queue():
    def lost(counts):
        queue = {"records": 90, "counts_in_flight": counts}
        return losses(behind({"queue": queue, "senders": 10, "retry": PERSISTENT}, DOWN))["hop", "queue_full"]

    assert [lost(True), lost(False)] == pytest.approx([540 - 90, 540 - 90 - 10 * 3], abs=3)


@pytest.mark.parametrize("size", ["16667B", "20000B"])
def test_a_queue_that_can_take_no_more_sends_its_batch(size):
    hop = {"queue": {"bytes": "1MB"}, "batch": {"bytes": "1MB", "delay": "5s"}}
    assert losses(behind(hop), interarrival="50ms", agents={"size": size}) == {}


def test_a_sender_that_wakes_at_a_level_leaves_full_batches_waiting():
    def peak(batch):
        return outcome(behind({"queue": {"records": 100}, "batch": {"records": 9, "delay": "1h"} | batch})).hops[0]

    assert (peak({}).peak_records, peak({"wake_at": "70%"}).peak_records) == (9, 72)


class TestBatchingBeforeTheQueue:
    BATCH = {"delay": "5s", "starts_with_run": True}  # noqa: RUF012
    HOP = {"preset": "otel-collector", "batch": BATCH, "retry": PERSISTENT | {"jitter": 0}}  # noqa: RUF012

    def behind_an_sdk(self, queue, *faults):
        hops = {"sdk": {"retry": PERSISTENT, "to": "hop"}, "hop": self.HOP | {"queue": queue, "to": "db"}}
        return outcome(shared(*faults, hops=hops, routes="sdk"))

    def test_the_queue_counts_whole_batches(self):
        assert self.behind_an_sdk({"batches": 13}, DOWN).losses == []

    def test_a_full_queue_drops_and_refuses_nobody(self):
        result = self.behind_an_sdk({"batches": 4}, DOWN)
        [loss] = result.losses
        assert (loss.place, loss.cause, loss.because) == ("hop", "queue_full", "outage at db")
        assert loss.records == pytest.approx(40 * PER_SECOND, abs=5 * PER_SECOND)
        assert [(each.hop, each.refused) for each in result.hops] == [("sdk", 0), ("hop", 0)]

    def test_a_crash_takes_the_batch_that_is_forming_though_the_queue_is_on_disk(self):
        [loss] = self.behind_an_sdk({"storage": "disk"}, DOWN, {"kind": "crash", "hops": "hop", "at": "78.5s"}).losses
        assert (loss.cause, loss.records) == ("crash", 4 * PER_SECOND)  # Those of seconds 75 to 78.


class TestAnswers:
    PATIENT = {"retry": PERSISTENT | {"deadline": "2m"}, "senders": "unlimited"}  # noqa: RUF012

    def test_a_rejection_is_not_retried(self):
        assert losses(behind(self.PATIENT, DOWN)) == {}
        assert losses(behind(self.PATIENT, DOWN | {"answer": "reject"})) == {("db", "outage"): 60 * PER_SECOND}

    @pytest.mark.parametrize(("timeout", "oldest_s"), [("unlimited", 60), ("10s", 5)])
    def test_a_failover_waits_for_a_store_that_hangs_until_its_share_of_the_timeout(self, timeout, oldest_s):
        hop = {"timeout": timeout, "senders": "unlimited", "to": {"failover": ["db", "standby"]}}
        result = outcome(behind(hop, DOWN | {"answer": "hang"}) | {"stores": ["db", "standby"]})
        assert (result.losses, result.hops[0].oldest_s) == ([], oldest_s)
        assert result.stores[0].complete.value == pytest.approx(0.7)

    @pytest.mark.parametrize(
        ("retry", "lost_s", "oldest_s"),
        [
            ({}, 0, 80),
            ({"deadline": "30s"}, 60, 0),
            ({"when_throttled": "ignore"}, 0, 60),
            ({"when_throttled": "give_up"}, 60, 0),
        ],
    )
    def test_a_sender_that_is_asked_to_stay_away(self, retry, lost_s, oldest_s):
        hop = self.PATIENT | {"retry": self.PATIENT["retry"] | retry}
        result = outcome(behind(hop, DOWN | {"retry_after": "40s"}))
        assert sum(loss.records for loss in result.losses) == lost_s * PER_SECOND
        assert result.hops[0].oldest_s == oldest_s

    def test_full_jitter_halves_the_mean_wait(self):
        def retried(jitter):
            hop = {"retry": PERSISTENT | jitter}
            return outcome(behind(hop, outage(at="50s", lasts="1000s"))).hops[0].retried / 3

        assert [retried({}), retried({"jitter_from": 0})] == pytest.approx([1000, 2000], rel=0.05)


class TestRestart:
    SLOW = {"batch": {"records": 3, "delay": "1h", "wake_at": 1}, "latency": "1s"}  # noqa: RUF012

    @pytest.mark.parametrize(("grace_s", "lost"), [(0, 72), (10.5, 72 - 30), (30, 0)])
    def test_what_is_not_flushed_within_the_grace_is_lost(self, grace_s, lost):
        restart = {"kind": "restart", "hops": "hop", "at": "100s", "grace": f"{grace_s}s"}
        result = outcome(behind(self.SLOW, restart), episodes=8)
        assert [(loss.cause, loss.records) for loss in result.losses] == [("restart", lost)] * bool(lost)

    def test_it_refuses_writes_for_as_long_as_it_lasts(self):
        restart = {"kind": "restart", "hops": "hop", "at": "50s", "lasts": "20s"}
        assert losses(behind({"batch": {"delay": "9s"}}, restart)) == {("hop", "restart"): 20 * PER_SECOND}

    def test_a_replica_still_logs_during_the_grace(self):
        restart = {"kind": "restart", "agents": "executor", "at": "50s", "lasts": "30s", "grace": "10s"}
        assert losses(behind({"per": "replica", "batch": {"delay": "7s"}}, restart)) == {("executor", "restart"): 60}

    @pytest.mark.parametrize(
        ("hop", "lost_s"),
        [
            ({"retry": PERSISTENT}, 0),
            ({"retry": PERSISTENT | {"while_stopping": False}}, 50),
            ({"retry": PERSISTENT | {"while_stopping": False}, "queue": {"storage": "disk"}}, 0),
        ],
    )
    def test_a_backlog_is_saved_by_retries_in_the_grace_or_by_a_disk(self, hop, lost_s):
        result = outcome(behind(hop, DOWN, {"kind": "restart", "hops": "hop", "at": "99.5s"}))
        assert result.faults[1].fired == 1
        told = [(loss.cause, loss.because, loss.records) for loss in result.losses]
        assert told == [("restart", "outage at db", lost_s * PER_SECOND)] * bool(lost_s)


@pytest.mark.parametrize("batch", [{"records": 1}, {"records": 10, "delay": "1s"}], ids=repr)
def test_a_reader_that_is_too_slow_delivers_all_that_it_can_read(batch):
    hop = {"queue": {"max_age": "15s"}, "batch": batch, "throughput": {"records": 4.5}}
    assert losses(behind(hop), episodes=2000) == {("hop", "expired"): pytest.approx(9000, rel=0.02)}


def test_a_batch_that_expired_on_the_wire_is_not_retried():
    hop = {"queue": {"max_age": "2s"}, "latency": "3s", "senders": "unlimited", "retry": PERSISTENT}
    result = outcome(behind(hop, DOWN))
    assert ([loss.records for loss in result.losses], result.hops[0].retried) == ([60 * PER_SECOND], 0)


@pytest.mark.parametrize("kind", ["crash", "restart"])
def test_a_new_process_is_not_suspended(kind):
    faults = [outage(at="100.5s", lasts="2s"), {"kind": kind, "hops": "hop", "at": "105.5s"}]
    assert sum(losses(behind({"preset": "rsyslog"}, *faults)).values()) == 5 * PER_SECOND
