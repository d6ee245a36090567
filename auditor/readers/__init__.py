"""The formats of trace. A new one is one file with a `Reader`, and an entry in `READERS`."""

from logwitness.auditor.readers.atif import AtifReader
from logwitness.auditor.readers.chat import ChatReader
from logwitness.auditor.readers.events import EventReader
from logwitness.auditor.readers.otlp import SpanReader
from logwitness.auditor.readers.protocol import Reader

READERS: list[Reader] = [SpanReader(), AtifReader(), ChatReader(), EventReader()]
