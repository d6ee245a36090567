"""The logs of Inspect's evaluations. Each epoch of each sample is an episode."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from logwitness.auditor.readers import remedies
from logwitness.auditor.readers.chats.conversation import episode_by_key, mark_commands_in_text, records_of
from logwitness.auditor.readers.chats.inspect_sample import turns_of
from logwitness.auditor.readers.protocol import EpisodeReader, hole, whole_episode
from logwitness.auditor.readers.reading import Reading
from logwitness.auditor.readers.values import as_id, as_list, dig, first_of, items, mappings
from logwitness.base.errors import quote
from logwitness.base.record import Record

_RUN_IDS = ("task_id", "run_id")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # Correct, partial, incorrect and no answer.
_RETRIED = "Run the sample again without `retry_on_error`."
_ATTRIBUTES = ("id", "epoch", "uuid", "metadata", "limit", "total_time", "working_time")
"""What a policy may read of a sample. The `target` is the right answer, and an auditor must not see the truth."""


@dataclass
class _Log:
    """A large log comes in several pieces, each with the whole header and some of the samples."""

    status: object
    planned: int
    found: set[tuple[str | None, str | None]] = field(default_factory=set)
    has_lost_some: bool = False


class InspectReader(EpisodeReader):
    name = "Inspect"

    def __init__(self) -> None:
        self._logs: dict[str, _Log] = {}

    def recognises(self, value: Any, reading: Reading) -> bool:
        return isinstance(value, dict) and (_is_a_log(value) or _is_a_sample(value))

    def reads_in_pieces(self, value: Any) -> bool:
        return _is_a_log(value) and "samples" in value

    def records(self, value: Any, reading: Reading, damage: str) -> Iterator[Record]:
        if not _is_a_log(value):
            yield from _records(value, {}, reading, damage)
            return
        run = str(first_of(value["eval"], _RUN_IDS))
        log = self._logs.setdefault(run, _Log(value.get("status"), _planned_samples(value)))
        written = as_list(value.get("samples"))
        samples = mappings(written)
        for sample in samples:
            log.found.add((as_id(sample.get("id")), as_id(sample.get("epoch"))))
            yield from _records(sample, value["eval"], reading, damage if sample is samples[-1] else "")
        log.has_lost_some |= not samples or len(samples) < len(written)

    def finish(self, reading: Reading) -> list[Record]:
        for log in self._logs.values():
            lacking = max(0, log.planned - len(log.found))
            if log.status != "success":
                _note_incomplete(f"the status of the log is {quote(log.status)}", lacking, reading)
            elif lacking:
                _note_incomplete(f"the log has {len(log.found):,} of its {log.planned:,} samples", lacking, reading)
            elif log.has_lost_some:
                _note_incomplete("the log has no samples, or one that is not understood", 1, reading)
        return []


def _is_a_log(value: dict[str, Any]) -> bool:
    spec = value.get("eval")
    return isinstance(spec, dict) and "task" in spec and "model" in spec and ("status" in value or "plan" in value)


def _is_a_sample(value: dict[str, Any]) -> bool:
    """One may have been taken out of its log."""
    return "messages" in value and (value.keys() >= {"epoch", "target"} or value.keys() >= {"events", "attachments"})


def _note_incomplete(cause: str, samples_lacking: int, reading: Reading) -> None:
    reading.note(cause)
    reading.unread += samples_lacking
    reading.unread_files.setdefault(reading.path, cause)


def _planned_samples(log: dict[str, Any]) -> int:
    """The size of the data set is no guide, since a run may be limited to a part of it."""
    stated = first_of(log, ("results.total_samples", "total_samples"))
    if type(stated) is not int:
        epochs = dig(log, "eval.config.epochs")
        return len(items(dig(log, "eval.dataset.sample_ids"))) * (epochs if type(epochs) is int else 1)
    return stated - len(items(dig(log, "results.early_stopping.early_stops")))


def _records(sample: dict[str, Any], spec: dict[str, Any], reading: Reading, damage: str) -> list[Record]:
    fields = {key: sample[key] for key in _ATTRIBUTES if key in sample} | _scores(sample)
    fields |= {key: spec[key] for key in ("task", "model") if key in spec}
    episode, source = episode_by_key(fields, reading) or _name(sample, spec, reading), reading.new_document()
    records = [whole_episode(episode, fields, source, reading)]
    # Two runs that went alike are two episodes, but a retry of a log holds copies of its samples.
    records[0].name = str(sample.get("uuid") or first_of(spec, _RUN_IDS))
    turns = turns_of(sample, reading.redaction)
    records += records_of(turns, episode, source, reading)
    offers_tools = any(event.get("tools") for event in mappings(sample.get("events")))
    mark_commands_in_text(records, reading.redaction, offers_tools=offers_tools)
    if sample.get("error_retries"):
        records.append(hole(episode, "an earlier attempt failed, and only its end is kept", source, 0, _RETRIED))
    if damage or not turns:
        records.append(hole(episode, damage or "the sample has no messages", source, remedy=remedies.DAMAGED))
    elif sample.get("error"):
        records.append(hole(episode, "the sample ended in an error", source, len(turns) + 1, remedies.UNFINISHED))
    return records


def _name(sample: dict[str, Any], spec: dict[str, Any], reading: Reading) -> str:
    name = reading.episode_id(sample.get("id")) or reading.name_from_file()
    is_repeated = dig(spec, "config.epochs") not in (None, 1) or sample.get("epoch") not in (None, 1)
    return f"{name}-{as_id(sample.get('epoch'))}" if is_repeated else name


def _scores(sample: dict[str, Any]) -> dict[str, Any]:
    """Give each scorer's value as `scores.NAME` and `scores.NAME.value`, and the first as `score` too."""
    written = sample["scores"] if isinstance(sample.get("scores"), dict) else {"score": sample.get("score")}
    values = {name: _graded(dig(score, "value")) for name, score in written.items()}
    scores = {name: {"value": value, **(value if isinstance(value, dict) else {})} for name, value in values.items()}
    flat = {f"scores.{name}": value for name, value in values.items()}
    return {"score": next(iter(values.values()), None), "scores": scores, **flat}


def _graded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _graded(item) for key, item in value.items()}
    return _GRADES.get(value, value) if isinstance(value, str) else value
