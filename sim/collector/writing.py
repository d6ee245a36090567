"""The text of an imported scenario."""

import json
import math
import textwrap
from collections.abc import Iterator, Sequence

from logwitness.agents.settings import DEFAULT_ROLES
from logwitness.base.text import listing, printable
from logwitness.base.units import write_seconds
from logwitness.sim.collector.collector import BESIDE_THE_AGENTS, Collector, words_in
from logwitness.sim.collector.graph import (
    OWN_SEED,
    Branch,
    DraftRoute,
    DraftSettings,
    HopNode,
    Setting,
    Sink,
    parts_from,
)
from logwitness.stores.hop import MAX_POOL

SDKS = {"traces": "otel-python-spans", "logs": "otel-python-logs"}
_NODES = 3
_LONG_NAME = 24
_OUTAGE_AT_S = 120
_AFTER_OUTAGE_S = 180
_ROOM = 3  # The traffic lasts through an outage this much longer, so that `sensitivity` can try one.
_RESERVED = {"sdk", "node", "zone", "true", "false", "null", "none", "off", *DEFAULT_ROLES}
_KEY_ORDER = ("kind", "hops", "preset", "per", "replicas", "batch", "queue", "retry")


class ScenarioWriter:
    def __init__(self, entry: HopNode, signal: str) -> None:
        self.entry, self.signal, parts = entry, signal, parts_from(entry)
        self.nodes = [part for part in parts if isinstance(part, HopNode)]
        self.sinks = [part for part in parts if isinstance(part, Sink)]
        self.hops_of: dict[Collector, list[HopNode]] = {}
        self._taken, self.names = set(_RESERVED), dict[Sink | HopNode, str]()
        several = len({node.collector for node in self.nodes if node.collector}) > 1
        for node in self.nodes:
            kind, _, label = node.component.partition("/")
            label = label or kind
            if collector := node.collector:
                own = self.hops_of.setdefault(collector, [])
                first = collector.name if several else "collector"
                label = f"{self.names[own[0]]} {label}" if own else _shortened(first)
                own.append(node)
            self.names[node] = self._unique(label)
        self.names |= {sink: self._unique(sink.name) for sink in self.sinks}

    def _unique(self, label: str) -> str:
        """Make a name that needs no quotes, and that nothing else has."""
        stem = "-".join(words_in(label))[:60].strip("-") or "backend"
        stem = stem if stem[0].isalpha() else f"c-{stem}"
        name = next(each for n in range(1, len(self._taken) + 2) if (each := _numbered(stem, n)) not in self._taken)
        self._taken.add(name)
        return name

    def text(self, outage_s: float | None, warnings: Sequence[str], ignored: Sequence[str]) -> str:
        files = list(dict.fromkeys(file for collector in self.hops_of for file in collector.files))
        lines = [
            *_comment(f"The {self.signal} pipeline of {listing(files)}. Each number says where it came from."),
            *_comment("A preset gives the defaults that are not written. Replace each GUESS with what you know."),
            f"name: {json.dumps(f'{self.signal.capitalize()} through {self.names[self.entry]}')}",
            *_length(outage_s),
            "interarrival: {exponential: 1s}  # GUESS: one episode a second, of nine records",
            "topologies:",
            "  current:",
            *_indented(self._topology(outage_s), 4),
            "",
            *_comment_list("Check these:", warnings),
            *_comment_list("Ignored:", ignored),
        ]
        return "\n".join(lines) + "\n"

    def _topology(self, outage_s: float | None) -> Iterator[str]:
        if any(collector.mode == "daemonset" for collector in self.hops_of):
            yield f"cluster: {{nodes: {_NODES}}}  # GUESS"
        exporters = listing([sink.comment for sink in self.sinks])
        yield _line("stores", Setting(_list([self.names[sink] for sink in self.sinks]), f"behind {exporters}"))
        yield "routes: sdk"
        unplaced = [self.names[nodes[0]] for each, nodes in self.hops_of.items() if not (each.mode or each.replicas)]
        advice = f"GUESS: one instance of {listing(unplaced)}; `replicas: 3` makes a pool" if unplaced else ""
        yield _line("hops", Setting("", advice))
        sdk = f"{{preset: {SDKS[self.signal]}, per: replica, to: {self.names[self.entry]}}}"
        yield f"  sdk: {sdk}  # GUESS: what your agents send with"
        for node in self.nodes:
            settings = _placement(node.collector) | node.settings | {("to",): Setting(self._route(node.to, node))}
            yield "  " + _line(self.names[node], Setting("", node.comment))
            yield from _indented(_block(settings), 4)
        if domains := self._domains():
            yield "domains:  # What is in one process fails together."
            yield from (f"  {name}: {_list(members)}" for name, members in domains.items())
        yield "faults:"
        yield from _indented(self._failures(outage_s, list(domains)), 2)
        samplers = [(node, sampler) for node in self.nodes for sampler in node.samplers]
        for number, (node, sampler) in enumerate(samplers, start=1):
            own = {key: each._replace(text=f"own-{number}") for key, each in sampler.items() if each is OWN_SEED}
            first, *rest = _block(sampler | own | {("hops",): Setting(_list([self.names[node]]))})
            yield from (f"  - {first}", *_indented(rest, 4))

    def _route(self, route: DraftRoute, sender: HopNode) -> str:
        if isinstance(route, Branch):
            return route.form.replace("MEMBERS", ", ".join(self._route(each, sender) for each in route.members))
        if isinstance(route, HopNode) and route.collector is sender.collector and _pool_size(route.collector) > 1:
            return f"{{balance: {self.names[route]}, detect: 0s}}"  # It stands for the part in the same process.
        return self.names[route]

    def _domains(self) -> dict[str, list[str]]:
        domains = {}
        for collector, nodes in self.hops_of.items():
            if len(nodes) == 1:
                continue
            for number, suffix in enumerate(_instances(collector)):
                domains[f"{self.names[nodes[0]]}-process-{number}"] = [self.names[node] + suffix for node in nodes]
        return domains

    def _failures(self, outage_s: float | None, domains: list[str]) -> Iterator[str]:
        stores = [self.names[sink] for sink in self.sinks]
        if outage_s:
            timing = f"at: {write_seconds(_OUTAGE_AT_S)}, lasts: {write_seconds(outage_s)}"
            yield f"- {{kind: outage, stores: [{stores[0]}], {timing}}}  # GUESS: the outage to ride out"
            return
        joint = ", joint: 5%" if len(stores) > 1 else ""
        yield f"- {{kind: outage, stores: {_list(stores)}, availability: 99.9%, mttr: 30m{joint}}}  # GUESS"
        hops = [self.names[nodes[0]] for nodes in self.hops_of.values() if len(nodes) == 1]
        targets = ", ".join(f"{key}: {_list(names)}" for key, names in (("hops", hops), ("domains", domains)) if names)
        yield f"- {{kind: crash, {targets}, mtbf: 30d, mttr: 2m}}  # GUESS"


def _length(outage_s: float | None) -> list[str]:
    if not outage_s:
        return ["horizon: 30d"]
    episodes = math.ceil(_OUTAGE_AT_S + _ROOM * outage_s + _AFTER_OUTAGE_S)
    return [f"episodes: {episodes}  # They must go on until well after the outage."]


def _pool_size(collector: Collector | None) -> int:
    if collector is None or collector.replicas is None or collector.mode in BESIDE_THE_AGENTS:
        return 1
    return min(max(collector.replicas.value, 1), MAX_POOL)


def _placement(collector: Collector | None) -> DraftSettings:
    if collector and (per := BESIDE_THE_AGENTS.get(collector.mode)):
        return {("per",): Setting(per, f"it is a {collector.mode}")}
    if collector and collector.replicas and (size := _pool_size(collector)) > 1:
        origin = collector.replicas.origin
        capped = origin._replace(remark="the most that a pool can have") if size < collector.replicas.value else origin
        return {("replicas",): Setting(str(size), str(capped))}
    return {}


def _instances(collector: Collector) -> list[str]:
    """Give what follows a hop's name in the name of each of its instances."""
    if collector.mode == "sidecar":
        return [f"/{role}/0" for role in DEFAULT_ROLES]
    size = _NODES if collector.mode == "daemonset" else _pool_size(collector)
    return [f"/{number}" for number in range(size)] if size > 1 else [""]


def _shortened(name: str) -> str:
    """The end of a long name tells most, as in `release-vendor-otel-collector-agent`."""
    return " ".join(words_in(name)[-2:]) if len(name) > _LONG_NAME else name


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}-{number}"


def _block(settings: DraftSettings) -> Iterator[str]:
    groups = list(dict.fromkeys(path[0] for path in settings))
    for group in [*(key for key in _KEY_ORDER if key in groups), *(key for key in groups if key not in _KEY_ORDER)]:
        if (group,) in settings:
            yield _line(group, settings[group,])
        else:
            yield f"{group}:"
            yield from (f"  {_line(path[1], each)}" for path, each in settings.items() if path[0] == group)


def _line(key: str, setting: Setting) -> str:
    line = f"{key}: {setting.text}".rstrip()
    return f"{line}  # {printable(setting.comment)}" if setting.comment else line


def _list(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"


def _indented(lines: Iterator[str] | Sequence[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]


def _comment(text: str, first: str = "# ", later: str = "# ") -> list[str]:
    return textwrap.wrap(
        printable(text),
        120,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _comment_list(title: str, items: Sequence[str]) -> list[str]:
    return [f"# {title}", *(line for item in items for line in _comment(item, "# - ", "#   "))] if items else []
