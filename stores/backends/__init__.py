"""Backends hold bytes. They know nothing of records, faults or time."""

from logwitness.base.plugins import Registry
from logwitness.stores.backends.jsonl import JsonLinesBackend
from logwitness.stores.backends.memory import MemoryBackend
from logwitness.stores.backends.protocol import Backend, BackendFactory
from logwitness.stores.backends.sqlite import SqliteBackend

__all__ = ["BACKENDS", "LOCAL_BACKENDS", "Backend", "BackendFactory"]

BACKENDS: Registry[BackendFactory] = Registry(
    "backend", {"jsonl": JsonLinesBackend, "sqlite": SqliteBackend, "memory": MemoryBackend}
)
LOCAL_BACKENDS = frozenset({"jsonl", "sqlite", "memory"})
"""Those that depend on nothing outside the cell's folder."""
