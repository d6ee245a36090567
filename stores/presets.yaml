# Defaults of real log shippers, as hop settings. `basis` says whether the behaviour was measured or only read.
otel-python-spans:
  version: opentelemetry-sdk 1.46.2, OTLP/HTTP exporter 1.46.1
  source: BatchSpanProcessor and the exporter's retry loop, run against a local server
  basis: measured
  hop: &otel-python
    queue: {records: 2048, when_full: drop_oldest}
    batch: {records: 512, delay: 5s}
    retry: {attempts: 6, first: 1s, growth: 2, jitter: 20%, deadline: 10s}
    timeout: 10s
otel-python-logs:
  version: opentelemetry-sdk 1.46.2, OTLP/HTTP exporter 1.46.1
  source: BatchLogRecordProcessor
  basis: read
  hop:
    <<: *otel-python
    batch: {records: 512, delay: 1s}
langfuse:
  version: langfuse 5.3.0
  source: the Python SDK's span processor
  basis: read
  hop:
    <<: *otel-python
    retry: {attempts: 6, first: 1s, growth: 2, jitter: 20%, deadline: 5s}
    timeout: 5s
openai-agents:
  version: openai-agents 0.28.0
  source: the SDK's batch trace processor and exporter
  basis: read
  hop:
    queue: {records: 8192, when_full: drop_newest}
    batch: {records: 128, delay: 5s}
    retry: {attempts: 3, first: 1s, growth: 2}
otel-collector:
  version: OpenTelemetry Collector, 2026-08
  source: exporterhelper and configretry
  basis: read
  hop:
    queue: {batches: 1000, when_full: refuse}
    senders: 10
    retry: {attempts: unlimited, first: 5s, growth: 1.5, cap: 30s, jitter: 50%, deadline: 300s}
fluent-bit:
  version: Fluent Bit, 2026-08
  source: its manual, on buffering and retries
  basis: read
  hop:
    queue: {when_full: drop_oldest}  # No limit in memory; set `bytes` to model a cap on disk.
    batch: {bytes: 2MB, delay: 1s}
    senders: unlimited  # A chunk that waits for its retry does not hold up the next.
    retry: {attempts: 2, first: 7.5s, jitter: 33.3%}
vector:
  version: Vector, 2026-08
  source: vector-buffers and the sink utilities
  basis: read
  hop:
    queue: {records: 500, when_full: block}
    batch: {bytes: 10MB, delay: 1s}
    retry: {attempts: unlimited, first: 1s, growth: fibonacci, cap: 30s}
kafka-producer:
  version: Apache Kafka 4.0
  source: ProducerConfig
  basis: read
  hop:
    queue: {bytes: 32MiB, when_full: block, block_for: 60s}
    batch: {bytes: 16KiB, delay: 5ms}
    retry: {attempts: unlimited, first: 100ms, growth: 2, cap: 1s, deadline: 120s}
