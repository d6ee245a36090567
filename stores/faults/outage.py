"""An outage refuses writes, and a hop that is out sends nothing.

It loses what nobody retries in time. It does not lose what the target already holds. A frozen target loses nothing
itself: the writes wait for it, and fail only if it is killed meanwhile.
"""

import math
from dataclasses import replace
from typing import Any, Literal, Self

import simpy
from pydantic import model_validator

from logwitness.base.errors import Invalid
from logwitness.base.record import Record
from logwitness.base.settings import Seconds
from logwitness.stores.faults.effect import Effect, Refuse, Site
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.harm import DELAYS, REFUSES, Harm
from logwitness.stores.faults.timing import DRAWN, FOR_GOOD, STOPPING, TIMED
from logwitness.stores.ledger import UNDELIVERED
from logwitness.stores.parts import Answer, Reply, down_since_s, then


class Outage(Fault):
    answer: Literal["refuse", "reject", "hang", "freeze"] = "refuse"
    """A refusal that may be retried, like a 503; one that is not, like a 500; or no answer until it is over.

    After a `hang` the writes that waited have failed, and after a `freeze` they go through.
    """
    retry_after: Seconds | None = None
    """A refusal asks the sender to stay away for this long, as a 429 does."""

    timings = (*DRAWN, *STOPPING)
    plural = "outages"

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if isinstance(data, dict) and str(data.get("answer")).isdecimal():
            remedy = (
                "Write `refuse` for a 503, `reject` for a 500 that is not retried, or `retry_after: 30s` for a 429."
            )
            raise Invalid("shippers differ in what they make of a status", remedy, ("answer",))
        return data

    def effect(self, site: Site) -> Effect:
        if self.answer == "hang":
            return _Hang(site)
        if self.answer == "freeze":
            return _Freeze(site)
        return Refuse(site, for_good=self.answer == "reject", after_s=self.retry_after or 0.0)

    @property
    def harm(self) -> Harm:
        harm = replace(REFUSES, halts=True, retry_after_s=self.retry_after or 0.0)
        if self.answer == "hang":
            return replace(harm, delay=self.down, hangs=True)
        if self.answer == "freeze":
            return replace(DELAYS, halts=True, delay=self.down)
        return replace(harm, rejects_batch=self.answer == "reject" and self.timing not in FOR_GOOD)

    @model_validator(mode="after")
    def _check_answer(self) -> Self:
        if self.answer in ("hang", "freeze") and self.timing not in TIMED:
            raise Invalid("a write waits until the fault is over", "Time it by `at`, `every` or `mtbf`.", ("answer",))
        if self.retry_after and (self.answer != "refuse" or self.timing in FOR_GOOD):
            cause = "only a refusal that may be retried can ask the sender to wait"
            raise Invalid(cause, "Remove it, or use `answer: refuse` with a timing in time.", ("retry_after",))
        return self


class _Hang(Refuse):
    """The write never arrives. A sender that is still waiting when the fault ends then hears that it failed."""

    def affect(self, records: list[Record]) -> Answer:
        reply = super().affect(records)
        return then(self.site.env.timeout(_left_s(self.site)), lambda _: reply)


class _Freeze(Effect):
    """Writes wait for the end of the fault, unless another takes the target down."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._waiting: dict[simpy.Event, list[Record]] = {}

    def affect(self, records: list[Record]) -> Answer:
        env, target = self.site.env, self.site.target
        if down_since_s(target, env.now) < math.inf:
            return target.offer(records)
        self.drop(records)  # Only for now, so that a sender which is held up can say by what.
        self._waiting[killed := env.event()] = records

        def go_on(_: Reply) -> Answer:
            return Reply(retry=records, rejected=[]) if killed.triggered else target.offer(self._waiting.pop(killed))

        return then(env.timeout(_left_s(self.site)) | killed, go_on)

    def forget(self, cause: str) -> None:
        for killed, records in self._waiting.items():
            self.site.ledger.drop(records, self.site.place, cause)
            killed.succeed()
        self._waiting.clear()

    def close(self) -> None:
        self.forget(UNDELIVERED)


def _left_s(site: Site) -> float:
    return max(trigger.over_at(site.env.now) for trigger in site.triggers) - site.env.now
