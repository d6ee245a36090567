"""Seals and receipts: what lets a reader prove a log complete, and say what kind of record a hole was.

For OpenTelemetry, see `logwitness.seal.otel`.
"""

from logwitness.seal.handoff import hand_off, receipt, take_over
from logwitness.seal.structured import Sealer, turn

__all__ = ["Sealer", "hand_off", "receipt", "take_over", "turn"]
