"""The tracing of the OpenAI Agents SDK, with a made-up key."""

from importlib.metadata import version

from agents.tracing import custom_span, set_trace_provider, trace
from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor
from agents.tracing.provider import DefaultTraceProvider
from protocol import ids, wait_for_start

settings = wait_for_start({"openai-agents": version("openai-agents")})
exporter = BackendSpanExporter(api_key="none", endpoint=f"http://127.0.0.1:{settings.port}/v1/traces/ingest")
processor = (
    BatchTraceProcessor(exporter, max_queue_size=settings.queue) if settings.queue else BatchTraceProcessor(exporter)
)
# With a provider set before the first trace, the SDK never makes its default exporter, which sends to OpenAI.
provider = DefaultTraceProvider()
provider.register_processor(processor)
set_trace_provider(provider)
parent = trace("shippers")  # It is never started, so only the spans are queued.
for record in ids():
    with custom_span(record, parent=parent):
        pass
processor.shutdown()
