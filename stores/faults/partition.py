"""A partition cuts the links between two sides, in both directions. Each side goes on working by itself.

It loses what must cross it and is not retried in time. It does not lose what stays on one side, or goes to a part
that is on neither.
"""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from logwitness.base.errors import Invalid
from logwitness.base.settings import OneOrMany, refers_to
from logwitness.stores.faults.harm import Harm
from logwitness.stores.faults.outage import Outage
from logwitness.stores.faults.timing import TIMED

SIDE = "domain, store, hop, role or replica"
"""The key under which a topology notes the names that a side may have."""

_Side = Annotated[tuple[Annotated[str, refers_to(SIDE)], ...], OneOrMany, Field(min_length=1)]


class Partition(Outage):
    between: Annotated[tuple[_Side, ...], OneOrMany, Field(min_length=1, max_length=2)]
    """Two sides, each a name or a list of domains, stores, hops and replicas. One side is cut off from all the rest."""

    timings = TIMED
    plural = "partitions"

    @property
    def sides(self) -> tuple[tuple[str, ...], ...]:
        return self.between

    @property
    def label(self) -> str:
        one, *other = (", ".join(side) for side in self.between)
        return f"{self.kind} between {one} and {other[0] if other else 'the rest'}"

    @property
    def harm(self) -> Harm:
        return replace(super().harm, halts=False)

    @model_validator(mode="after")
    def _has_no_other_targets(self) -> Self:
        if self.stores or self.hops or self.agents or self.domains:
            raise Invalid("a partition stands between its sides, and has no other target", "Name them in `between`.")
        return self
