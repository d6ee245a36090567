# Defaults of real log shippers, as hop settings. Every value comes from the shipper's source or manual. `basis` is
# `measured` if the preset is also held to recordings of the real thing, and `read` if not. See docs/presets.md.
otel-python-spans:
  version: opentelemetry-sdk 1.46.2, OTLP/HTTP exporter 1.46.1
  source: BatchSpanProcessor and the exporter's retry loop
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
otel-js-spans:
  version: sdk-trace-base 2.12.2, OTLP/HTTP exporter 0.223.3
  source: BatchSpanProcessorBase and RetryingTransport
  basis: measured
  hop:
    queue: {records: 2048, when_full: drop_newest}
    batch: {records: 512, delay: 5s}
    retry: {attempts: 6, first: 1s, growth: 1.5, cap: 5s, jitter: 20%, deadline: 10s}
    timeout: 10s
langfuse:
  version: langfuse 5.3.0
  source: LangfuseSpanProcessor, which is the OpenTelemetry Python SDK with a shorter timeout
  basis: measured
  hop:
    <<: *otel-python
    retry: {attempts: 6, first: 1s, growth: 2, jitter: 20%, deadline: 5s}
    timeout: 5s
openai-agents:
  version: openai-agents 0.28.0
  source: BatchTraceProcessor and BackendSpanExporter
  basis: measured
  hop:
    queue: {records: 8192, when_full: drop_newest}
    batch: {records: 128, delay: 5s, wake_at: 70%}
    retry: {attempts: 3, first: 1.05s, growth: 2, cap: 30s, jitter: 4.76%}  # 1 s doubling, plus 0 to 10%.
    timeout: 60s
otel-collector:
  version: OpenTelemetry Collector 0.159, 2026-08
  source: exporterhelper and configretry
  basis: read
  hop:
    queue: {batches: 1000, when_full: refuse, counts_in_flight: true}
    batch: {before_queue: true}  # Batching is off until a size or a delay is given.
    senders: 10
    retry: {attempts: unlimited, first: 5s, growth: 1.5, cap: 30s, jitter: 50%, deadline: 300s, while_stopping: false}
    timeout: 5s  # For gRPC. The HTTP exporter waits 30 s.
fluent-bit:
  version: Fluent Bit, 2026-08
  source: its manual, on buffering and retries
  basis: read
  hop:
    queue: {when_full: drop_oldest}  # No limit in memory; set `bytes` to model a cap on disk.
    batch: {bytes: 2MB, delay: 1s}
    senders: unlimited  # A chunk that waits for its retry does not hold up the next.
    retry: {attempts: 2, first: 10s, growth: 2, cap: 2000s, jitter_from: 5s, when_throttled: ignore}
vector:
  version: Vector 0.58, 2026-08
  source: vector-buffers and the sink utilities
  basis: read
  hop:
    queue: {records: 500, when_full: block}
    batch: {bytes: 10MB, delay: 1s}
    retry: {attempts: unlimited, first: 1s, growth: fibonacci, cap: 30s, jitter_from: 0s, when_throttled: ignore}
    timeout: 60s
rsyslog:
  version: rsyslog 8.2302.0
  source: the main queue and the action's resume settings, for omfwd over TCP
  basis: measured
  hop:
    queue: {records: 100000, when_full: block, block_for: 2s, counts_in_flight: true}
    batch: {records: 256}
    # `attempts: unlimited` is action.resumeRetryCount="-1".
    retry: {attempts: 1, first: 30s, growth: 1, suspend: 30s, when_throttled: ignore}
kafka-producer:
  version: Apache Kafka 4.0, the Java client
  source: ProducerConfig and ProducerBatch
  basis: read
  hop:
    queue: {bytes: 32MiB, when_full: block, block_for: 60s, max_age: 120s, counts_in_flight: true}
    batch: {bytes: 16KiB, delay: 5ms}
    senders: 5
    retry: {attempts: unlimited, first: 100ms, growth: 2, cap: 1s, jitter: 20%, when_throttled: ignore}
    timeout: 30s
librdkafka:
  version: librdkafka 2.16.0
  source: CONFIGURATION.md and the client's one-second timer
  basis: measured
  hop:
    queue: {records: 100000, bytes: 1GiB, when_full: refuse, max_age: 300s, counts_in_flight: true}
    batch: {records: 10000, bytes: 1MB, delay: 5ms}
    # The waits are retry.backoff's. With every broker down it also looks for one each second, not by reconnect.backoff.
    retry: {attempts: unlimited, first: 100ms, growth: 2, cap: 1s, jitter: 20%, when_throttled: ignore}
    timeout: 60s
