"""The OpenTelemetry Python SDK: a batch span processor and the OTLP/HTTP exporter."""

from importlib.metadata import version

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from protocol import ids, wait_for_start

settings = wait_for_start(
    {name: version(name) for name in ("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")}
)
exporter = OTLPSpanExporter(f"http://127.0.0.1:{settings.port}/v1/traces", timeout=settings.deadline_s)
provider = TracerProvider()
tracer = provider.get_tracer("shippers")
provider.add_span_processor(
    BatchSpanProcessor(
        exporter,
        max_queue_size=settings.queue,
        max_export_batch_size=settings.batch,
        schedule_delay_millis=settings.delay_s * 1000 if settings.delay_s else None,
    )
)
for record in ids():
    tracer.start_span(record).end()
provider.shutdown()
