"""Backends hold bytes. They know nothing of records, faults or time."""

from logwitness.base.plugins import Registry
from logwitness.stores.backends.jsonl import JsonLinesBackend
from logwitness.stores.backends.memory import MemoryBackend
from logwitness.stores.backends.postgres import PostgresBackend
from logwitness.stores.backends.protocol import Backend, BackendFactory
from logwitness.stores.backends.redis import RedisBackend
from logwitness.stores.backends.s3 import S3Backend
from logwitness.stores.backends.sqlite import SqliteBackend

__all__ = ["BACKENDS", "LOCAL_BACKENDS", "SERVER_BACKENDS", "Backend", "BackendFactory"]

SERVER_BACKENDS = ("postgres", "redis", "s3")
"""Those that take a `url`."""
BACKENDS: Registry[BackendFactory] = Registry(
    "backend",
    {
        "jsonl": JsonLinesBackend,
        "sqlite": SqliteBackend,
        "memory": MemoryBackend,
        "postgres": PostgresBackend,
        "redis": RedisBackend,
        "s3": S3Backend,
    },
    replaceable=SERVER_BACKENDS,
)
LOCAL_BACKENDS = frozenset({"jsonl", "sqlite", "memory"})
"""Those that depend on nothing outside the cell's folder."""
