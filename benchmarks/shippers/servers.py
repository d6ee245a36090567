"""What the real clients send to. Each server listens on 127.0.0.1 only, and knows which ids it has stored."""

import ctypes
import gzip
import json
import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import files
from typing import Any, Protocol

from shippers.cases import Outage

LOOPBACK = "127.0.0.1"


class Server(Protocol):
    port: int

    def go_down(self, outage: Outage) -> None: ...

    def come_back(self) -> None: ...

    def finish(self) -> set[int]:
        """Stop, and give the ids that were stored."""


def ids_in_otlp_protobuf(body: bytes) -> list[int]:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    resources = ExportTraceServiceRequest.FromString(body).resource_spans
    return [int(span.name) for resource in resources for scope in resource.scope_spans for span in scope.spans]


def ids_in_otlp_json(body: bytes) -> list[int]:
    resources = json.loads(body)["resourceSpans"]
    return [int(span["name"]) for resource in resources for scope in resource["scopeSpans"] for span in scope["spans"]]


def ids_in_openai_json(body: bytes) -> list[int]:
    return [int(span["span_data"]["name"]) for span in json.loads(body)["data"]]


class HttpServer:
    """While it is down it answers with the outage's status, and stores nothing."""

    def __init__(self, ids_in: Callable[[bytes], list[int]]) -> None:
        self.stored: set[int] = set()
        self.outage: Outage | None = None
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body, outage = self.read_body(), server.outage
                if self.headers["Content-Encoding"] == "gzip":
                    body = gzip.decompress(body)
                if outage is None:
                    server.stored.update(ids_in(body))
                self.send_response(outage.status if outage else 200)
                if outage and outage.retry_after_s:
                    self.send_header("Retry-After", str(outage.retry_after_s))
                self.send_header("Content-Length", "0")
                self.end_headers()

            def read_body(self) -> bytes:
                if "Content-Length" in self.headers:
                    return self.rfile.read(int(self.headers["Content-Length"]))
                body = b""
                while chunk_size := int(self.rfile.readline(), 16):
                    body += self.rfile.read(chunk_size)
                    self.rfile.readline()
                self.rfile.readline()
                return body

            def log_message(self, *_: Any) -> None:
                pass

        self.http = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self.port = self.http.server_port
        threading.Thread(target=self.http.serve_forever, daemon=True).start()

    def go_down(self, outage: Outage) -> None:
        self.outage = outage

    def come_back(self) -> None:
        self.outage = None

    def finish(self) -> set[int]:
        self.http.shutdown()
        self.http.server_close()
        return self.stored


class SyslogServer:
    """Takes syslog lines over TCP. While it is down its connections are closed and new ones are refused."""

    def __init__(self) -> None:
        self.stored: set[int] = set()
        self.connections: list[socket.socket] = []
        self.reservation = self._bind(0)  # It never listens, and keeps the port ours during the outage.
        self.port = self.reservation.getsockname()[1]
        self.come_back()

    @staticmethod
    def _bind(port: int) -> socket.socket:
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        bound.bind((LOOPBACK, port))
        return bound

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return  # The outage has begun.
            self.connections.append(connection)
            threading.Thread(target=self._read, args=[connection], daemon=True).start()

    def _read(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as lines:
            for line in lines:
                self.stored.add(int(line.split()[-1]))

    def _close(self) -> None:
        for each in (self.listener, *self.connections):
            each.shutdown(socket.SHUT_RDWR)
            each.close()
        self.connections.clear()

    def go_down(self, outage: Outage) -> None:
        self._close()

    def come_back(self) -> None:
        self.listener = self._bind(self.port)
        self.listener.listen()
        threading.Thread(target=self._accept, args=[self.listener], daemon=True).start()

    def finish(self) -> set[int]:
        self._close()
        self.reservation.close()
        return self.stored


class MockBroker:
    """The mock Kafka broker inside librdkafka, with one partition. While it is down it takes no connections.

    The Python binding does not expose the mock, so this calls the C library that its wheel carries.
    """

    TOPIC = "records"
    BROKER_ID = 1

    def __init__(self) -> None:
        path = next(file for file in files("confluent-kafka") or [] if file.name.startswith("librdkafka"))
        self.library = library = ctypes.CDLL(str(path.locate()))
        library.rd_kafka_new.restype = library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        error = ctypes.create_string_buffer(512)
        # The mock needs a client to belong to. This one is given no brokers, so it connects to nothing.
        self.owner = ctypes.c_void_p(library.rd_kafka_new(0, None, error, len(error)))
        self.cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.owner, 1))
        library.rd_kafka_mock_topic_create(self.cluster, self.TOPIC.encode(), 1, 1)
        self.port = int(library.rd_kafka_mock_cluster_bootstraps(self.cluster).split(b":")[-1])

    def go_down(self, outage: Outage) -> None:
        self.library.rd_kafka_mock_broker_set_down(self.cluster, self.BROKER_ID)

    def come_back(self) -> None:
        self.library.rd_kafka_mock_broker_set_up(self.cluster, self.BROKER_ID)

    def finish(self) -> set[int]:
        from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

        address = f"{LOOPBACK}:{self.port}"
        consumer = Consumer({"bootstrap.servers": address, "group.id": "check", "enable.metrics.push": False})
        partition = TopicPartition(self.TOPIC, 0, OFFSET_BEGINNING)
        _, count = consumer.get_watermark_offsets(partition, timeout=30)
        consumer.assign([partition])
        messages = consumer.consume(count, timeout=60)
        if len(messages) < count:
            raise RuntimeError(f"only {len(messages)} of the broker's {count} messages could be read back")
        stored = {int(message.value()) for message in messages}
        consumer.close()
        self.library.rd_kafka_mock_cluster_destroy(self.cluster)
        self.library.rd_kafka_destroy(self.owner)
        return stored
