"""What a fault can do to records, stated so that it can be reasoned about without a run."""

import math
from dataclasses import dataclass, replace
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
    """A kind states all of its harm or none of it, so nothing can be left out by mistake."""

    refuses: bool
    """Whether it turns writes away and tells the sender, so that a retry or a failover can save them."""
    discards: bool
    """Whether it acknowledges writes and loses them, so that nothing upstream can save them."""
    selective: bool
    """Whether it spares some of the records that its timing hits. The fault's `picks` may say which."""
    by_record: bool
    """Whether a record's fate is the same whichever others came with it or before it. A run may then merge writes."""
    reach_s: float
    """How far from a firing the records that it refuses or discards can lie. `horizon` needs this to be 0."""
    cumulative: bool
    """Whether what it does depends on how long the run has gone on, as with a disk that fills. `horizon` refuses it."""

    # The run itself carries these two out, so they cannot be understated.
    erases: Erases = Erases.NOTHING
    """What the target loses as the fault begins. Such a fault need not last."""
    halts: bool = False
    """Whether a hop sends nothing while it lasts. That includes the hops that live in a targeted agent."""
    grace_s: float = 0.0
    """How long a hop may flush before it halts and its memory is erased."""

    delay: Distribution | None = None
    """How late it makes a write, or the answer to one, if its effect does that."""
    hangs: bool = False
    """Whether that delay is only a sender's wait for a refusal, which its own timeout cuts short."""
    holds_s: float = 0.0
    """How long it keeps records that it has acknowledged, before it passes them on."""
    retry_after_s: float = 0.0
    """How long its refusals ask a sender to stay away."""
    max_age_s: float = math.inf
    """It takes records that are older than this on arrival. Its `picks` need not allow for other faults' delays."""
    by_batch_size: bool = False
    """Whether it takes batches for their size, which grows with any backlog. `horizon` refuses it."""
    retried_in_vain: bool = False
    """Whether a sender goes on retrying a whole batch for a record that will never be taken."""
    rejects_batch: bool = False
    """Whether it refuses the whole batch of any record that it hits, and no retry helps."""
    stores_anyway: bool = False
    """Whether the writes that it refuses go through all the same."""

    @property
    def drops(self) -> bool:
        """Whether a write that it takes goes no further."""
        return self.discards or (self.refuses and not self.stores_anyway)

    @property
    def freezes(self) -> bool:
        """Whether the target stands still and answers nothing. A store then does not flush."""
        return self.halts and self.delay is not None

    @property
    def only_refuses(self) -> bool:
        """Whether it refuses each record that it hits, and does nothing else. `exact` needs that."""
        return replace(self, halts=False) == REFUSES


REFUSES = Harm(refuses=True, discards=False, selective=False, by_record=True, reach_s=0, cumulative=False)
"""The harm of a fault that refuses every record which its timing hits, and no other."""
DISCARDS = replace(REFUSES, refuses=False, discards=True)
"""The harm of a fault that discards every record which its timing hits, and no other."""
DELAYS = replace(REFUSES, refuses=False, selective=True, by_record=False)
"""The harm of a fault that only makes writes late, once its `delay` is filled in."""
UNSTATED = Harm(refuses=True, discards=True, selective=False, by_record=False, reach_s=math.inf, cumulative=True)
"""The worst case, which is taken for a kind that says nothing."""
