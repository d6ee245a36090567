"""A librdkafka producer, through its Python binding. A write that it refuses is not made again."""

from contextlib import suppress

from confluent_kafka import Producer, libversion
from protocol import ids, wait_for_start

settings = wait_for_start({"librdkafka": libversion()[0]})
config = {"bootstrap.servers": f"127.0.0.1:{settings.port}", "enable.metrics.push": False, "log_level": 0}
if settings.queue:
    config["queue.buffering.max.messages"] = settings.queue
if settings.max_age_s:
    config["message.timeout.ms"] = int(settings.max_age_s * 1000)
producer = Producer(config)
for record in ids():
    producer.poll(0)  # A message counts toward the queue until its delivery report has been collected.
    with suppress(BufferError):
        producer.produce("records", record)
producer.flush(30)
