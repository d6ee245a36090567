"""The times at which a fault begins: durations from the start of the run, or timestamps beside a `start`."""

from datetime import datetime
from typing import Annotated

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from logwitness.base.errors import Invalid, inside, quote
from logwitness.base.settings import parsed_by
from logwitness.base.units import parse_seconds

START = "start"
"""The key under which a scenario notes its `start`, as written."""
MAX_MOMENTS = 100


def _timestamp(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(value).strip())
    except ValueError:
        return None


def _parse_start(value: object) -> datetime:
    if (start := _timestamp(value)) is None:
        raise Invalid(f"{quote(value)} is not a timestamp", "Write it like 2026-03-01T14:05:00Z.")
    return start


def _seconds_into_run(value: object, written_start: object) -> float:
    if (moment := _timestamp(value)) is None:
        try:
            return parse_seconds(value)
        except Invalid as error:
            raise Invalid(error.cause, f"{error.remedy} Or write a timestamp, like 2026-03-01T14:05:00Z.") from None
    if (start := _timestamp(written_start)) is None:
        raise Invalid("a timestamp needs the time at which the run starts", "Add a timestamp as `start:`, at the top.")
    if (moment.tzinfo is None) != (start.tzinfo is None):
        raise Invalid("only one of this and `start` has a time zone", "Give both one, like Z or +02:00, or neither.")
    if moment < start:
        raise Invalid(f"{quote(value)} is before `start`", "Make `start` earlier.")
    return (moment - start).total_seconds()


def _parse_moments(value: object, info: ValidationInfo) -> tuple[float, ...]:
    start = (info.context or {}).get(START)
    if not isinstance(value, list):
        return (_seconds_into_run(value, start),)
    if not 1 <= len(value) <= MAX_MOMENTS:
        raise Invalid(f"a list of {len(value):,} times", f"Give 1 to {MAX_MOMENTS}, or use `every`.")
    moments = set()
    for index, item in enumerate(value):
        with inside(index):
            moments.add(_seconds_into_run(item, start))
    return tuple(sorted(moments))


Start = Annotated[datetime, *parsed_by(_parse_start, "string")]
Moments = Annotated[
    tuple[float, ...], PlainValidator(_parse_moments), WithJsonSchema({"type": ["string", "number", "array"]})
]
