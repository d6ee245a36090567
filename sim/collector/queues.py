"""An exporter's queue, batches, retries and timeout, as the settings of a hop."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from logwitness.base.errors import Invalid
from logwitness.base.units import parse_count, parse_number, write_number, write_seconds
from logwitness.sim.collector.graph import PASSING, Behaviour, DraftSettings, Setting
from logwitness.sim.collector.section import Section, Value, parse_duration, parse_switch

T = TypeVar("T")

PRESET: DraftSettings = {("preset",): Setting("otel-collector")}
_UNITS = {"requests": "batches", "items": "records", "bytes": "bytes"}
# A default that the preset also has is left out of the scenario.
_OF_THE_PRESET = {
    ("senders",): "10",
    ("timeout",): "5s",
    ("retry", "first"): "5s",
    ("retry", "growth"): "1.5",
    ("retry", "jitter"): "0.5",
    ("retry", "cap"): "30s",
}


class Sending(NamedTuple):
    behaviour: Behaviour
    settings: DraftSettings
    timeout_s: float
    """How long it waits for whatever it sends to."""


def setting(value: Value[T], write: Callable[[T], str]) -> Setting:
    return Setting(write(value.value), str(value.origin))


def duration(section: Section) -> Setting:
    return setting(section.value(parse_duration), write_seconds)


def count(section: Section) -> Setting:
    return setting(section.value(parse_count), str)


def _write_limit(seconds: float) -> str:
    return write_seconds(seconds) if seconds else "unlimited"


def _parse_unit(sizer: object) -> str:
    if sizer not in _UNITS:
        raise Invalid("is no sizer", "Write requests, items or bytes.")
    return _UNITS[str(sizer)]


def holds_its_caller(settings: DraftSettings) -> bool:
    """Say whether a hop answers only once the next part has, so that its caller's timeout goes on running."""
    return ("ack",) in settings


def is_enabled(parent: Section, key: str) -> Value[bool]:
    """A section that is off by default is turned on by writing it."""
    switch = parent[key].mapping()["enabled"].value(parse_switch)
    return Value(True, parent[key].origin) if switch.is_default and key in parent else switch


def of_exporter(exporter: Section, patience_s: float) -> Sending:
    """`patience_s` is how long its own caller waits. With no queue in between, that cuts its retries short."""
    if (queued := is_enabled(exporter, "sending_queue")).value:
        behaviour, settings = of_queue(exporter["sending_queue"], patience_s)
    else:
        behaviour, settings = Behaviour.SENDS, PRESET | {("queue", "batches"): Setting("unlimited")} | PASSING
        settings["ack",] = Setting("delivered", f"it has no queue: {queued.origin}")
    if "batcher" in exporter and exporter["batcher"]["enabled"].value(parse_switch).value:
        behaviour, settings = Behaviour.SENDS, settings | _batch(exporter["batcher"], exporter["batcher"])

    timeout = exporter["timeout"].value(parse_duration)
    settings |= _retry(exporter, patience_s if holds_its_caller(settings) else math.inf)
    settings["timeout",] = setting(timeout, _write_limit)
    told = {
        key: each
        for key, each in settings.items()
        if not (each.text == _OF_THE_PRESET.get(key) and each.comment.endswith("(default)"))
    }
    return Sending(behaviour, told, timeout.value or math.inf)


def of_queue(queue: Section, patience_s: float) -> tuple[Behaviour, DraftSettings]:
    unit, settings = queue["sizer"].value(_parse_unit).value, dict(PRESET)
    if unit != "batches":
        settings["queue", "batches"] = Setting("unlimited")
    settings["queue", unit] = count(queue["queue_size"])
    if (blocking := queue["blocking" if "blocking" in queue else "block_on_overflow"].value(parse_switch)).value:
        settings["queue", "when_full"] = Setting("block", str(blocking.origin))
        if patience_s < math.inf:
            settings["queue", "block_for"] = Setting(write_seconds(patience_s), "then its caller stops waiting")
    on_disk = queue["persistent_storage_enabled"].value(parse_switch)
    if queue["storage"].data or on_disk.value:
        settings["queue", "storage"] = Setting(
            "disk", str(on_disk.origin if on_disk.value else queue["storage"].origin)
        )
    settings["senders",] = count(queue["num_consumers"])
    if (waits := queue["wait_for_result"].value(parse_switch)).value:
        settings["ack",] = Setting("delivered", str(waits.origin))
    if is_enabled(queue, "batch").value:
        return Behaviour.SENDS, settings | _batch(queue["batch"], queue)
    return Behaviour.SENDS if waits.value else Behaviour.QUEUES, settings


def _batch(batch: Section, queue: Section) -> DraftSettings:
    """These batches form behind the queue. They go by the queue's sizer unless they have their own."""
    unit = (queue if "sizer" in queue and "sizer" not in batch else batch)["sizer"].value(_parse_unit).value
    size = count(batch["min_size_items" if "min_size_items" in batch else "min_size"])
    if size.text == "0":  # Each request goes at once.
        return {}
    return {
        ("batch", "before_queue"): Setting("false"),
        ("batch", "bytes" if unit == "bytes" else "records"): size,
        ("batch", "delay"): duration(batch["flush_timeout"]),
    }


def _retry(exporter: Section, patience_s: float) -> DraftSettings:
    if not (enabled := is_enabled(exporter, "retry_on_failure")).value:
        return {("retry",): Setting("off", str(enabled.origin))}
    retry = exporter["retry_on_failure"]
    deadline = retry["max_elapsed_time"].value(parse_duration)
    limit = setting(deadline, _write_limit)
    if patience_s < (deadline.value or math.inf):
        limit = Setting(write_seconds(patience_s), "its caller waits no longer")
    return {
        ("retry", "deadline"): limit,
        ("retry", "first"): duration(retry["initial_interval"]),
        ("retry", "growth"): setting(retry["multiplier"].value(parse_number), write_number),
        ("retry", "jitter"): setting(retry["randomization_factor"].value(parse_number), write_number),
        ("retry", "cap"): duration(retry["max_interval"]),
    }
