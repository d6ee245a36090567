"""Settings that are a positive amount, or `unlimited`."""

import math
from collections.abc import Callable
from typing import Annotated, Any

from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import parsed_by
from logwitness.base.units import parse_bytes, parse_count, parse_number, parse_seconds


def _limit(parse: Callable[[object], float]) -> tuple[Any, ...]:
    def parse_limit(value: object) -> float:
        if str(value).lower() in ("unlimited", "forever", "never", "none", "inf"):
            return math.inf
        if (limit := parse(value)) <= 0:
            raise Invalid(f"a limit of {quote(value)} allows nothing", "Use more than 0, or `unlimited`.")
        return limit

    return parsed_by(parse_limit, "string", "number")


CountLimit = Annotated[float, *_limit(parse_count)]
RateLimit = Annotated[float, *_limit(parse_number)]
BytesLimit = Annotated[float, *_limit(parse_bytes)]
TimeLimit = Annotated[float, *_limit(parse_seconds)]
