"""A topology laid out top to bottom: roles, then hops, then stores."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass

from logwitness.stores.hop import Hop
from logwitness.stores.layout import Layout
from logwitness.stores.routes.route import Route, destinations

BOX_WIDTH = 112
_GAP_X, _GAP_Y, _LINE, _LETTERS = 10, 38, 14, 17


@dataclass
class Box:
    name: str
    sort: str
    lines: list[str]
    """The name, and then notes."""
    weak: bool
    x: float = 0
    y: float = 0

    @property
    def height(self) -> int:
        return _LINE * len(self.lines) + 12


@dataclass
class TopologyDiagram:
    boxes: list[Box]
    paths: list[str]
    width: int
    height: float


def _how(route: Route) -> list[str]:
    if isinstance(route, str) or (len(route.members) == 1 and not route.spreads_over_pools):
        return []
    return [route.caption]


def _hop_notes(hop: Hop) -> list[str]:
    instances = [] if hop.per == "shared" else [f"one per {hop.per}"]
    instances += [f"pool of {hop.replicas}"] if hop.replicas else []
    return [hop.preset or "queue", *instances, *_how(hop.to)]


def _box(name: str, sort: str, notes: list[str], weak: bool) -> Box:
    lines = [name if len(name) < _LETTERS else f"{name[: _LETTERS - 3]}…"]
    return Box(
        name, sort, lines + [line for note in notes for line in textwrap.wrap(note, _LETTERS + 1, max_lines=3)], weak
    )


def diagram(layout: Layout, single_points: Collection[str]) -> TopologyDiagram:
    topology = layout.written

    def notes(sort: str, name: str) -> list[str]:
        within = [
            domain
            for domain in topology.domains
            if any(part.sort == sort and part.family == name for part in layout.named(topology.domains[domain]))
        ]
        return [f"in ⚠ {domain}" if domain in single_points else f"in {domain}" for domain in within[:4]]

    def box(sort: str, name: str, own: list[str]) -> Box:
        weak = any(point == name or point.startswith(f"{name}/") for point in single_points)
        return _box(name, sort, own + notes(sort, name), weak and (sort != "agent" or name not in topology.stores))

    depth = dict.fromkeys(topology.hops, 1)
    for name, onward in topology.hop_chain().items():
        depth |= {each: max(depth[each], depth[name] + 1) for each in onward}
    copies = {role: [f"{count} replicas"] if count > 1 else [] for role, count in layout.replicas.items()}
    rows = [[box("agent", role, copies[role] + _how(topology.routes[role])) for role in layout.roles]]
    for level in sorted(set(depth.values())):
        rows.append([box("hop", name, _hop_notes(hop)) for name, hop in topology.hops.items() if depth[name] == level])
    kinds = {name: "append-only store" if store.append_only else "store" for name, store in topology.stores.items()}
    if topology.outlines:
        kinds[topology.outlines] = "store of outlines"
    rows.append([box("store", name, [kind]) for name, kind in kinds.items()])

    width, y = max(map(len, rows)) * (BOX_WIDTH + _GAP_X), 4.0
    for row in rows:
        for index, each in enumerate(row):
            each.x, each.y = (index + 0.5) * width / len(row), y
        y += max(each.height for each in row) + _GAP_Y

    boxes = [each for row in rows for each in row]
    targets = {each.name: each for each in boxes if each.sort != "agent"}
    paths = []
    for each in boxes:
        if each.sort == "store":
            continue
        route = topology.routes[each.name] if each.sort == "agent" else topology.hops[each.name].to
        outlines = [topology.outlines] if topology.outlines and each.sort == "agent" else []
        for target in map(targets.__getitem__, dict.fromkeys([*destinations(route), *outlines])):
            top, end_x = each.y + each.height, target.x + max(-30.0, min(30.0, (each.x - target.x) / 6))
            paths.append(
                f"M{each.x:.0f} {top:.0f}C{each.x:.0f} {top + 22:.0f} {end_x:.0f} {target.y - 26:.0f} "
                f"{end_x:.0f} {target.y - 2:.0f}"
            )
    return TopologyDiagram(boxes, paths, width, y - _GAP_Y + 4)
