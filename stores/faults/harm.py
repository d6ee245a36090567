"""What a fault can do to records, stated so that it can be reasoned about without a run."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from logwitness.base.distributions import Distribution


class Erases(Enum):
    """What a target loses of the records that it already holds."""

    NOTHING = auto()
    MEMORY = auto()
    DISK = auto()
    """The disk and the memory."""


@dataclass(frozen=True, kw_only=True)
class Harm:
    """Each default is the cautious answer, so a kind that says nothing is never taken for harmless.

    `erases` and `halts` are carried out by the run itself, so they cannot be understated.
    """

    refuses: bool = True
    """It turns writes away and tells the sender, so a retry or a failover can save them."""
    discards: bool = True
    """It acknowledges writes and loses them, so nothing upstream can save them."""
    erases: Erases = Erases.NOTHING
    """This is lost as the fault begins, so such a fault need not last."""
    halts: bool = False
    """While it lasts a hop sends nothing, and neither do the hops that live in a targeted agent."""
    selective: bool = False
    """It takes only some of the records that it meets, or none, so only a run can tell how many."""
    by_record: bool = False
    """What happens to a record does not depend on which others came with it or before it."""
    reach_s: float = math.inf
    """How far from the time of a firing the records that it refuses or discards can lie."""
    cumulative: bool = False
    """What it does depends on the whole run, such as on how full a disk has become."""
    delay: Distribution | None = None
    """How late it makes a write."""

    @property
    def only_refuses(self) -> bool:
        """Whether it refuses each record that it hits, and does nothing else."""
        plain = Harm(refuses=True, discards=False, halts=self.halts, by_record=True, reach_s=0)
        return self == plain


UNSTATED = Harm()
