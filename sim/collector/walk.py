"""One signal followed from a Collector's receiver to its stores, through connectors and further Collectors."""

import math
from collections.abc import Callable

from logwitness.base.text import listing
from logwitness.base.units import write_seconds
from logwitness.base.yamlfile import KeyPath
from logwitness.sim.collector.collector import BESIDE_THE_AGENTS, OTLP_PORTS, Collector, defaults, port_of, type_of
from logwitness.sim.collector.graph import (
    PASSING,
    Behaviour,
    Branch,
    DraftRoute,
    DraftSettings,
    HopNode,
    Setting,
    Sink,
    ends_of,
    fan_out,
)
from logwitness.sim.collector.joins import Clue, Joins, addresses_of, protocol_of
from logwitness.sim.collector.notes import ImportNotes
from logwitness.sim.collector.origin import Origin
from logwitness.sim.collector.processors import MODELLED, model_processor
from logwitness.sim.collector.queues import holds_its_caller, is_enabled, of_exporter
from logwitness.sim.collector.section import Section, Value, parse_duration
from logwitness.stores.topology import MAX_HOPS

_GUESSED_BACKENDS = 3
_NEVER = "1y"


class Walk:
    """Each method gives the route from a component on, or None if that leads to no store.

    `patience_s` is how long the caller waits for an answer.
    """

    def __init__(self, joins: Joins) -> None:
        self.joins, self.signal, self.notes = joins, joins.signal, ImportNotes()
        self.entered: dict[Collector, HopNode | None] = {}
        self._made: dict[tuple[Collector, KeyPath], DraftRoute | None] = {}
        self._under_way: list[tuple[Collector, KeyPath]] = []
        self._sinks: dict[str, Sink] = {}

    def enter(self, collector: Collector, protocol: str, port: str, patience_s: float) -> HopNode | None:
        """Come in by the receiver of this protocol and port or, failing that, by the likeliest."""

        def misfit(receiver: str) -> tuple[bool, bool]:
            return protocol_of(receiver) != protocol, not collector.listens_on(receiver, port)

        if collector not in self.entered:
            self.entered[collector] = None  # A loop back to it stores nothing.
            for receiver in sorted(collector.receivers(self.signal), key=misfit):
                if route := self._pipelines(collector, self._fed_by(collector, receiver), patience_s):
                    self.entered[collector] = HopNode(collector, "", Behaviour.PASSES_ON, PASSING, route)
                    self._note_the_rest(collector, receiver, protocol)
                    break
        return self.entered[collector]

    def _note_the_rest(self, collector: Collector, receiver: str, protocol: str) -> None:
        alike = [each for each in collector.receivers(self.signal) if protocol_of(each) == protocol]
        if any(self._fed_by(collector, each) != self._fed_by(collector, receiver) for each in alike):
            self.notes.warn(f"{collector.name} has several ways in. Your agents' records are taken to use {receiver}.")
        for warning in collector.warnings:
            self.notes.warn(warning)
        every = collector.config["service"]["pipelines"]
        self.notes.ignore(
            "pipelines that were not followed to a store",
            *(each.name for each in every if not self._made.get((collector, each.path))),
        )
        self.notes.ignore("other receivers", *(each for each in collector.receivers(self.signal) if each != receiver))
        if protocol_of(receiver) != protocol:
            self.notes.warn(f"{collector.name} is entered by {receiver}, which is not what the hop before it models.")
        for key in collector.config.unresolved:
            self.notes.warn(
                f"The value of {key} is not known here, so its default is used. Set its variable and repeat."
            )

    def _fed_by(self, collector: Collector, receiver: str) -> list[str]:
        return [each.name for each in collector.pipelines(self.signal) if receiver in each["receivers"].names()]

    def _once(self, collector: Collector, section: Section, make: Callable[[], DraftRoute | None]) -> DraftRoute | None:
        """Pipelines that name the same exporter share its queue."""
        key = (collector, section.path)
        if key in self._made:
            return self._made[key]
        if key in self._under_way:
            raise section.problem("its connectors lead back to it", "Break the loop.")
        self._under_way.append(key)
        too_large = section.problem(f"there are more parts on the way than the limit of {MAX_HOPS}", "Give fewer.")
        if len(self._under_way) > MAX_HOPS:
            raise too_large
        route = self._made[key] = make()
        self._under_way.pop()
        if route and len(list(ends_of(route))) > MAX_HOPS:
            raise too_large
        return route

    # Pipelines

    def _pipelines(self, collector: Collector, names: list[str], patience_s: float) -> DraftRoute | None:
        def follow(pipeline: Section) -> DraftRoute | None:
            return self._once(collector, pipeline, lambda: self._pipeline(collector, pipeline, patience_s))

        return fan_out([follow(each) for each in collector.pipelines(self.signal) if each.name in names])

    def _pipeline(self, collector: Collector, pipeline: Section, patience_s: float) -> DraftRoute | None:
        steps, router = [], None
        for name in pipeline["processors"].names():
            if type_of(name) in MODELLED:
                processor = collector.component("processors", name, pipeline["processors"])
                steps.append((processor, step := model_processor(processor, patience_s)))
                patience_s = math.inf if step.acknowledges else patience_s
                self.notes.ignore_unread(processor)
                self.notes.warn(step.warning)
            elif type_of(name) == "routing":
                router = collector.component("processors", name, pipeline["processors"])
            else:
                self._skip_processor(name)

        def export(names: list[str]) -> DraftRoute | None:
            return fan_out([self._exporter(collector, name, pipeline["exporters"], patience_s) for name in names])

        route = self._routed(router, "exporters", export) if router else export(pipeline["exporters"].names())
        if route is None:
            return None
        for processor, step in reversed(steps):
            samplers = list(step.samplers)
            route = HopNode(
                collector, processor.name, step.behaviour, step.settings, route, str(processor.origin), samplers
            )
        return route

    def _skip_processor(self, name: str) -> None:
        if type_of(name) in defaults()["only_edit"]:
            self.notes.ignore("processors that only edit records", name)
        elif type_of(name) == "memorylimiter":
            self.notes.ignore("limits on memory, so check that each queue fits", name)
        else:
            self.notes.ignore("processors that may drop records", name)
            self.notes.warn(f"The processor {name} may drop records. It is taken to drop none of your agents'.")

    def _routed(
        self, router: Section, targets: str, follow: Callable[[list[str]], DraftRoute | None]
    ) -> DraftRoute | None:
        """Take its default way or, if that stores nothing, the first that does."""
        for way in (router[f"default_{targets}"], *(row[targets] for row in router["table"])):
            if route := follow(way.names()):
                to = listing(way.names())
                self.notes.warn(f"{router.name} routes by content. Your agents' records are taken to go to {to}.")
                return route
        return None

    # Connectors and exporters

    def _exporter(self, collector: Collector, name: str, named_in: Section, patience_s: float) -> DraftRoute | None:
        if name in collector.config["connectors"]:
            connector = collector.component("connectors", name, named_in)
            return self._once(collector, connector, lambda: self._connector(collector, connector, patience_s))
        if type_of(name) in defaults()["keep_nothing"]:
            self.notes.ignore("exporters that keep nothing", name)
            return None
        exporter = collector.component("exporters", name, named_in)
        return self._once(collector, exporter, lambda: self._sender(collector, exporter, patience_s))

    def _connector(self, collector: Collector, connector: Section, patience_s: float) -> DraftRoute | None:
        kind, onward = type_of(connector.name), self._fed_by(collector, connector.name)
        if not onward:
            self.notes.ignore("connectors to other signals", connector.name)
            return None
        if kind == "failover":
            return self._failover(collector, connector, patience_s)
        if kind == "roundrobin":
            members = [route for name in onward if (route := self._pipelines(collector, [name], patience_s))]
            if len(members) == len(onward):
                return Branch(f"{{balance: [MEMBERS], detect: {_NEVER}}}", members)
            raise connector.problem("some of its pipelines lead to no store", "Give each of them an exporter.")
        if kind == "routing":
            return self._routed(connector, "pipelines", lambda names: self._pipelines(collector, names, patience_s))
        if kind != "forward":
            self.notes.warn(f"The connector {connector.name} is taken to pass every record on.")
        return self._pipelines(collector, onward, patience_s)

    def _failover(self, collector: Collector, connector: Section, patience_s: float) -> DraftRoute | None:
        own = connector.with_defaults(defaults()["exporter"], {"timeout": "0s", "retry_on_failure": {"enabled": False}})
        sending = of_exporter(own, patience_s)
        patience_s = patience_s if holds_its_caller(sending.settings) else math.inf
        levels = [self._pipelines(collector, level.names(), patience_s) for level in connector["priority_levels"]]
        self.notes.ignore_unread(connector)
        if not (members := [level for level in levels if level]):
            return None
        if levels[0] is None:
            raise connector.problem("its first level leads to no store", "Give that an exporter that keeps records.")
        route = Branch("{failover: [MEMBERS]}", members) if len(members) > 1 else members[0]
        return HopNode(collector, connector.name, sending.behaviour, sending.settings, route, str(connector.origin))

    def _sender(self, collector: Collector, exporter: Section, patience_s: float) -> DraftRoute | None:
        kind, known = type_of(exporter.name), defaults()["exporters"]
        if kind not in known:
            self.notes.warn(f"The defaults of {exporter.name} are not known, and are taken to be the OTLP exporter's.")
        layers = [exporter.with_defaults(defaults()["exporter"], known.get(kind, {}))]
        if kind == "loadbalancing":  # It may have a queue and retries of its own, in front of those for its backends.
            has_own = any(is_enabled(layers[0], key).value for key in ("sending_queue", "retry_on_failure"))
            inner = exporter["protocol"].mapping()["otlp"].mapping().with_defaults(defaults()["exporter"])
            layers = [layers[0], inner] if has_own else [inner]
        sendings = []
        for layer in layers:
            sendings.append((layer, sending := of_exporter(layer, patience_s)))
            patience_s = sending.timeout_s
        if (route := self._destination(collector, exporter, patience_s)) is None:
            return None
        for layer, sending in reversed(sendings):
            self.notes.ignore_unread(layer)
            storage = layer["sending_queue"]["storage"].expanded().text
            if storage and storage not in collector.config["service"]["extensions"].names():
                self.notes.warn(f"The storage of {exporter.name} is not in service.extensions, so it would not start.")
            route = HopNode(collector, exporter.name, sending.behaviour, sending.settings, route, str(layer.origin))
        return route

    def _destination(self, collector: Collector, exporter: Section, patience_s: float) -> DraftRoute | None:
        balances = type_of(exporter.name) == "loadbalancing"
        if (join := self.joins.of(collector, exporter)) is None:
            if balances:
                self.notes.warn(f"What {exporter.name} balances over was not given, and is taken for one store.")
            return self._sink(exporter)
        if join.clue is not Clue.NAME:
            self.notes.warn(
                f"{exporter.name} in {collector.name} is taken to send to {join.to.name}. If that is wrong, say where "
                "it sends with --join EXPORTER=FILE, or merge the files with --layered."
            )
        port = next(filter(None, map(port_of, addresses_of(exporter))), OTLP_PORTS[0])
        is_topic = type_of(exporter.name) == "kafka"
        if not (entry := self.enter(join.to, protocol_of(exporter.name), port, math.inf if is_topic else patience_s)):
            self.notes.warn(f"{join.to.name} stores nothing, so what {exporter.name} sends there is left out.")
            return None
        if is_topic:
            settings: DraftSettings = {("queue", "storage"): Setting("disk"), ("retry", "cap"): Setting("30s")}
            return HopNode(
                None, "topic", Behaviour.SENDS, settings, entry, "GUESS: a broker that is always up, and keeps all"
            )
        return self._balance(exporter, join.to, entry) if balances and join.to.mode not in BESIDE_THE_AGENTS else entry

    def _balance(self, exporter: Section, backends: Collector, entry: HopNode) -> Branch:
        if (listed := exporter["resolver"]["static"]["hostnames"]).data:
            backends.replicas = Value(len(list(listed)), listed.origin)
        elif backends.replicas is None and not backends.mode:
            backends.replicas = Value(_GUESSED_BACKENDS, Origin("GUESS:", "how many it balances over"))
        if (exporter["routing_key"].expanded().text or ("traceID" if self.signal == "traces" else "")) != "traceID":
            self.notes.warn(f"{exporter.name} does not balance by trace id, but is modelled as if it did.")
        return Branch(f"{{balance: MEMBERS, by: episode, detect: {_detect(exporter)}}}", [entry])

    def _sink(self, exporter: Section) -> Sink:
        """Exporters with one address write to one store."""
        kind, _, label = exporter.name.partition("/")
        name = kind
        if protocol_of(kind) == "otlp":
            name = label if label[:1].isalpha() and label not in ("traces", "logs") else "backend"
        address = repr([each.data for each in addresses_of(exporter)] or exporter.origin)
        return self._sinks.setdefault(address, Sink(name, exporter.name))


def _detect(balancer: Section) -> str:
    """It never checks a backend's health, and leaves one out only when its resolver does."""
    resolver = balancer["resolver"]
    for kind, interval in (("dns", "5s"), ("aws_cloud_map", "30s")):
        if kind in resolver:
            return write_seconds(resolver[kind]["interval"].with_defaults(interval).value(parse_duration).value)
    return "10s" if "k8s" in resolver else _NEVER
