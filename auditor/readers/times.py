"""Times as logs write them, in seconds since the epoch. One that names no zone is taken as UTC."""

import math
from datetime import UTC, datetime

_LATEST_EPOCH_S = 1e11  # Larger numbers are in milli-, micro- or nanoseconds.


def seconds(value: object) -> float | None:
    """Read a number since the epoch, or ISO 8601. Anything else raises ValueError or OverflowError."""
    if value is None:
        return None
    try:
        number = float(str(value))
    except ValueError:
        moment = datetime.fromisoformat(str(value).strip().removesuffix(" UTC"))
        return None if moment.year == 1 else _timestamp(moment)  # Go writes the year 1 for a time that was never set.
    if not math.isfinite(number):
        raise ValueError(value)
    while number > _LATEST_EPOCH_S:
        number /= 1000
    return number


def iso_seconds(value: object) -> float | None:
    """Read a text in ISO 8601. Anything else is an unknown time."""
    try:
        return _timestamp(datetime.fromisoformat(value)) if isinstance(value, str) else None
    except ValueError:
        return None


def _timestamp(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
