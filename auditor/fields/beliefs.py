"""What an auditor may believe before it reads a record."""

from typing import Annotated

import msgspec

from logwitness.base.role_graph import Receipt

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Costs(msgspec.Struct, frozen=True):
    """What a missed gap, a false alarm and a review by a person each cost, in any one unit."""

    miss: float = 5.0
    false_alarm: float = 1.0
    review: float = 0.5

    @property
    def break_even(self) -> float:
        """The probability of a gap at which calling it costs as much as letting it go."""
        return self.false_alarm / (self.false_alarm + self.miss) if self.false_alarm + self.miss else 0.5


class Beliefs(msgspec.Struct, frozen=True):
    skip_rates: tuple[Share, ...]
    """For each duty, the chance that it is skipped."""
    accuracies: tuple[Share, ...]
    """For each role, how often what it writes is right."""
    threshold: Share
    costs: Costs = Costs()
    tuned_threshold: Share | None = None
    """It takes the place of `threshold` in the `probability` rule, for which it was tuned."""
    independent_skips: bool = False
    """Whether each duty is skipped whatever becomes of the others. If not, at most one is."""
    lies: Share = 0.0
    """The chance that all of a skipper's fields say done."""
    covered: tuple[Receipt, ...] = ()
    """The receipts that always say done."""
