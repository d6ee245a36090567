"""What an operator would read off one instance of a hop."""

import math
from dataclasses import dataclass


@dataclass(slots=True)
class Gauges:
    peak_records: int = 0
    """The greatest depth of its queue."""
    recent_peak: int = 0
    """The same since whoever plots the depth last set this."""
    refused: int = 0
    """How many times it told a writer that it had no room for a record."""
    retried: int = 0
    """How many times it sent a record again."""
    oldest_s: float = 0.0
    """The longest time for which it held a record."""
    overflowed_s: float = -math.inf
    """When it last lost a record for want of room, or by its age."""
    least_sending_s: float = 0.0
    """How long each sender would have been busy so far, if every batch had been full."""

    def note_depth(self, records: int) -> None:
        if records > self.recent_peak:
            self.recent_peak, self.peak_records = records, max(records, self.peak_records)

    def note_age(self, age_s: float) -> None:
        if age_s > self.oldest_s:
            self.oldest_s = age_s
