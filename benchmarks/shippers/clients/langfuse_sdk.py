"""The Langfuse Python SDK, with made-up keys."""

import os
from importlib.metadata import version

from langfuse import Langfuse
from protocol import ids, wait_for_start

settings = wait_for_start(
    {name: version(name) for name in ("langfuse", "opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")}
)
# In the environment, the address also holds for any client that the SDK makes by itself.
os.environ["LANGFUSE_BASE_URL"] = address = f"http://127.0.0.1:{settings.port}"
if settings.queue:
    os.environ["OTEL_BSP_MAX_QUEUE_SIZE"] = str(settings.queue)  # The SDK has no argument for it.
client = Langfuse(public_key="public", secret_key="secret", base_url=address, flush_at=settings.batch)
for record in ids():
    client.start_observation(name=record).end()
client.shutdown()
