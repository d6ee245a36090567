"""Which Collector an exporter sends to, if it sends to one of those that were given."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from logwitness.base.errors import bad_input, quote, suggest
from logwitness.sim.collector.collector import BESIDE_THE_AGENTS, Collector, type_of, words_in
from logwitness.sim.collector.section import Section

_OTLP = ("otlp", "otlpgrpc", "otlphttp", "otelarrow", "loadbalancing")
_IN_ANY_NAME = {"otel", "otlp", "otelcol", "opentelemetry", "default", "prod", "production", "staging", "dev", "base"}
_OF_GATEWAYS = {"gateway", "gw", "aggregator", "central"}
_OF_COLLECTORS = {"collector", "otelcol", *_OF_GATEWAYS}
_OF_STORES = {"backend", "db", "store", "jaeger", "tempo", "loki", "zipkin", "lgtm", "signoz", "phoenix", "langfuse"}
_PRIVATE = re.compile(r"[^.]*(\.[^.]{4,})?|[\d.]+|.*\.(svc|local|internal|lan)")  # Such as `name` and `name.namespace`.


class Clue(IntEnum):
    NONE = 0
    ORDER = 1
    """It is given later, and nothing speaks against it."""
    WORD = 2
    NAME = 3


class Join(NamedTuple):
    to: Collector
    clue: Clue


def protocol_of(component: str) -> str:
    return "otlp" if type_of(component) in _OTLP else type_of(component)


def addresses_of(exporter: Section) -> list[Section]:
    resolver = exporter["resolver"]
    addresses = [
        *(exporter[key] for key in ("endpoint", "traces_endpoint", "logs_endpoint")),
        *resolver["static"]["hostnames"],
        resolver["dns"]["hostname"],
        resolver["k8s"]["service"],
        resolver["aws_cloud_map"]["service_name"],
    ]
    return [each for each in addresses if each.data]


def _host(exporter: Section) -> str:
    """Give the host that it sends to or, failing that, the names of the variables that stand for it."""
    if not (addresses := addresses_of(exporter)):
        return ""
    text, variables = addresses[0].expanded()
    without_scheme = re.sub(r"^\w+:/+", "", text or "-".join(variables))
    return without_scheme.partition("/")[0].rpartition("@")[2].partition(":")[0].lower()


def _share_a_topic(exporter: Section, other: Collector, signal: str) -> bool:
    """Only Kafka's components name topics. Where one side names none, nothing speaks against them."""

    def topics(component: Section) -> set[str | None]:
        named = (component["topic"], component[signal]["topic"], *component[signal]["topics"])
        return {each.expanded().text for each in named} - {None}

    written = topics(exporter)
    read = [topics(other.config["receivers"][name]) for name in other.receivers(signal) if type_of(name) == "kafka"]
    return not written or any(not each or written & each for each in read)


class Joins:
    def __init__(self, collectors: Sequence[Collector], signal: str, given: Mapping[str, str]) -> None:
        """`given` has the user's word on it: the name or a file of a Collector, by the id of an exporter."""
        self.collectors, self.signal, self.given = list(collectors), signal, given

    def of(self, sender: Collector, exporter: Section) -> Join | None:
        others = [each for each in self.collectors if each is not sender]
        if target := next((each for each in others if self.given.get(exporter.name) in (each.name, *each.files)), None):
            # Later tiers often have an exporter of the same id, and the user's word is about the first.
            having = [
                each for each in self.collectors if each is not target and exporter.name in each.config["exporters"]
            ]
            if sender is having[0]:
                return Join(target, Clue.NAME)
        joins = [Join(other, self._clue(sender, exporter, other)) for other in others]
        best = max(joins, key=lambda join: join.clue, default=None)
        if best is None or best.clue is Clue.NONE:
            return None
        rivals = [self._clue(sender, each, best.to) for each in sender.exporters(self.signal)]
        is_the_only_one = max(rivals) is Clue.ORDER and rivals.count(Clue.ORDER) == 1
        return best if best.clue > Clue.ORDER or is_the_only_one else None

    def _clue(self, sender: Collector, exporter: Section, other: Collector) -> Clue:
        if protocol_of(exporter.name) not in map(protocol_of, other.receivers(self.signal)):
            return Clue.NONE
        if not _share_a_topic(exporter, other, self.signal):
            return Clue.NONE
        host = _host(exporter)
        if host and host in map(_host, other.exporters(self.signal)):
            return Clue.NONE  # Both send there.
        if any(label in other.aliases for label in host.split(".")[:2]) and host.split(".")[0] not in _OF_STORES:
            return Clue.NAME
        words = {*words_in(host.split(".")[0]), *words_in(exporter.name.partition("/")[2])}
        shared = words & {*words_in(" ".join(other.aliases))} - _IN_ANY_NAME
        if self.collectors.index(other) < self.collectors.index(sender) and sender.mode not in BESIDE_THE_AGENTS:
            return Clue.WORD if shared & _OF_GATEWAYS else Clue.NONE  # The order speaks against it.
        if words & _OF_STORES:
            return Clue.NONE
        if shared:
            return Clue.WORD
        return Clue.ORDER if words & _OF_COLLECTORS or _PRIVATE.fullmatch(host) else Clue.NONE

    def check_given(self) -> None:
        exporters = [each.name for collector in self.collectors for each in collector.exporters(self.signal)]
        targets = [name for collector in self.collectors for name in (collector.name, *collector.files)]
        for exporter, target in self.given.items():
            for name, known, what in ((exporter, exporters, "exporter"), (target, targets, "Collector")):
                if name not in known:
                    raise bad_input(f"--join {exporter}={target}", f"no {what} is {quote(name)}", suggest(name, known))
