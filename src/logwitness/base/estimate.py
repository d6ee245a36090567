"""A figure with its 95% interval."""

import msgspec

CONFIDENCE = 0.95
Z = 1.959963984540054


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        """Make an estimate that is rounded to ten digits, beyond which machines differ."""
        return cls(*(float(f"{number:.10g}") + 0.0 for number in (value, min(low, value), max(high, value))))

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls.of(value, value, value)

    def times(self, factor: float) -> "Estimate":
        return self.of(self.value * factor, self.low * factor, self.high * factor)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def share_interval(share: float, trials: float) -> tuple[float, float]:
    """Give Clopper-Pearson bounds for a share seen in this many independent trials, which may be a fraction."""
    from scipy.special import betaincinv

    tail, hits = (1 - CONFIDENCE) / 2, share * trials
    low = betaincinv(hits, trials - hits + 1, tail) if hits > 0 else 0.0
    high = betaincinv(hits + 1, trials - hits, 1 - tail) if hits < trials else 1.0
    return float(low), float(high)


def student_t(degrees: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + CONFIDENCE) / 2))
