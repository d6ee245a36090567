"""The runs that are recorded. The edges of each outage lie between the times at which the client is due to try."""

from typing import NamedTuple


class Outage(NamedTuple):
    start_s: float
    end_s: float
    status: int = 503
    """What an HTTP server answers. A broker or a syslog server closes its port instead."""
    retry_after_s: int | None = None


class Changes(NamedTuple):
    """The settings that differ from the client's defaults. The real client and the preset both get them."""

    queue: int | None = None
    batch: int | None = None
    delay_s: float | None = None
    deadline_s: float | None = None
    max_age_s: float | None = None
    retry_for_ever: bool = False
    drop_when_full: bool = False
    pin_jitter: bool = False
    """Every wait is the middle of its range, so that the run can be repeated exactly."""


class Case(NamedTuple):
    preset: str
    title: str
    rate: int
    """Records a second, evenly spaced."""
    seconds: int
    outage: Outage
    changes: Changes = Changes()

    @property
    def name(self) -> str:
        return f"{self.preset}/{self.title}"

    @property
    def times(self) -> list[float]:
        """When each record is written. A record's id is its place in this list."""
        return [(record + 0.5) / self.rate for record in range(self.rate * self.seconds)]


PYTHON = "otel-python-spans"
PINNED = Changes(pin_jitter=True)

_CASES = [
    Case(PYTHON, "full-queue", 20, 20, Outage(3.25, 9.25), PINNED._replace(queue=64, batch=16, delay_s=0.5)),
    Case(PYTHON, "gives-up", 20, 35, Outage(3.25, 23.25), PINNED._replace(batch=16, delay_s=0.5)),
    Case(PYTHON, "long-pinned", 20, 50, Outage(7, 37), PINNED),
    Case(
        PYTHON,
        "full-and-gives-up",
        100,
        6,
        Outage(1.05, 4.05),
        PINNED._replace(queue=40, batch=10, delay_s=0.2, deadline_s=2),
    ),
    Case(PYTHON, "500-short", 20, 30, Outage(7, 12, 500)),
    Case(PYTHON, "500-long", 20, 50, Outage(7, 37, 500)),
    Case(PYTHON, "429-short", 20, 30, Outage(7, 12, 429, retry_after_s=30)),
    Case(PYTHON, "429-long", 20, 50, Outage(7, 37, 429, retry_after_s=30)),
    Case(PYTHON, "429-brief-wait", 20, 60, Outage(7, 45.5, 429, retry_after_s=3), PINNED),
    Case("langfuse", "short", 20, 30, Outage(7, 15.5)),
    Case("langfuse", "long", 20, 60, Outage(7, 39.5)),
    Case("langfuse", "long-pinned", 20, 60, Outage(7, 39.5), PINNED),
    Case("langfuse", "full-queue", 40, 12, Outage(3, 5.2), PINNED._replace(queue=64, batch=16)),
    Case("openai-agents", "short", 20, 30, Outage(7, 15.3)),
    Case("openai-agents", "long", 20, 60, Outage(7, 37.4)),
    Case("openai-agents", "long-pinned", 20, 60, Outage(7, 37.4), PINNED),
    Case("openai-agents", "429", 20, 60, Outage(7, 35, 429, retry_after_s=10)),
    Case("openai-agents", "full-queue", 100, 10, Outage(1, 3.5), PINNED._replace(queue=200)),
    Case("otel-js-spans", "short", 20, 35, Outage(7, 20.7)),
    Case("otel-js-spans", "long", 20, 70, Outage(7, 47)),
    Case("otel-js-spans", "long-pinned", 20, 70, Outage(7, 47), PINNED),
    Case("otel-js-spans", "full-queue", 20, 20, Outage(3.5, 10.4), PINNED._replace(queue=64, batch=16)),
    Case("librdkafka", "short", 5, 310, Outage(10, 290)),
    Case("librdkafka", "long", 5, 410, Outage(10, 390)),
    Case("librdkafka", "120s-timeout", 5, 400, Outage(50, 350), Changes(max_age_s=120)),
    Case("librdkafka", "full-queue", 10, 120, Outage(10, 100), Changes(queue=300)),
    Case("rsyslog", "short", 20, 60, Outage(7, 12)),
    Case("rsyslog", "long", 20, 120, Outage(7, 82)),
    Case("rsyslog", "long-with-retries", 20, 120, Outage(7, 82), Changes(retry_for_ever=True)),
    Case("rsyslog", "full-queue", 20, 60, Outage(7, 22), Changes(queue=200, retry_for_ever=True, drop_when_full=True)),
]
CASES = {case.name: case for case in _CASES}
