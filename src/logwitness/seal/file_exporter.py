"""A file to export spans to."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from logwitness.seal.otlp_json import as_otlp


class FileExporter(SpanExporter):
    """Appends each batch of spans to a file, as one line of OTLP JSON. The auditor and the collector both read that.

    Several threads and processes may share a file on a local disk, since a line is appended in one write.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._path.open("ab").close()  # A wrong path fails here, and not in silence in the SDK's thread.

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        line = json.dumps(as_otlp(spans), separators=(",", ":")).encode() + b"\n"
        try:
            with self._path.open("ab", buffering=0) as file:
                is_whole = file.write(line) == len(line)
        except OSError as error:
            logging.getLogger("logwitness.seal.otel").error("%s spans were not written: %s", len(spans), error)
            return SpanExportResult.FAILURE
        return SpanExportResult.SUCCESS if is_whole else SpanExportResult.FAILURE

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return True

    def shutdown(self) -> None:
        """Nothing is kept open."""
