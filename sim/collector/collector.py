"""One Collector: its config, and how it is deployed."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from logwitness.base.yamlfile import read_yaml
from logwitness.sim.collector.section import Section, Value

BESIDE_THE_AGENTS = {"daemonset": "node", "sidecar": "replica"}
"""The modes in which each agent has its own instance near by, and what there is one `per`."""
OTLP_PORTS = ("4317", "4318")


@cache
def defaults() -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_name("defaults.yaml")).data)


def type_of(component: str) -> str:
    """Give the type in an id like `otlp_http/tempo`, without the underscores that newer releases have."""
    return component.partition("/")[0].replace("_", "")


def words_in(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def port_of(address: Section) -> str:
    """The port is often known where the host is a variable that is not."""
    found = re.search(r":(\d+)(/|$)", address.expanded().text or str(address.data))
    return found[1] if found else ""


@dataclass(eq=False)
class Collector:
    name: str
    config: Section
    files: list[str]
    aliases: list[str] = field(default_factory=list)
    """The host names by which others may know it."""
    mode: str = ""
    """As the chart and the operator have it: deployment, statefulset, daemonset or sidecar. It may be unknown."""
    replicas: Value[int] | None = None
    warnings: list[str] = field(default_factory=list)

    def pipelines(self, signal: str) -> list[Section]:
        every = self.config["service"].mapping()["pipelines"].mapping()
        return [each.mapping() for each in every if type_of(each.name) == signal]

    def receivers(self, signal: str) -> list[str]:
        """Name the receivers of the signal's pipelines, leaving out connectors."""
        named = (name for pipeline in self.pipelines(signal) for name in pipeline["receivers"].names())
        return [name for name in dict.fromkeys(named) if name not in self.config["connectors"]]

    def listens_on(self, receiver: str, port: str) -> bool:
        """An OTLP receiver that names no port has the usual ones."""
        section = self.config["receivers"][receiver]
        endpoints = [section["endpoint"], *(each["endpoint"] for each in section["protocols"])]
        return port in ([found for each in endpoints if (found := port_of(each))] or OTLP_PORTS)

    def exporters(self, signal: str) -> list[Section]:
        """List the exporters of the signal's pipelines, leaving out those that are not defined."""
        named = (name for pipeline in self.pipelines(signal) for name in pipeline["exporters"].names())
        return [self.config["exporters"][name] for name in dict.fromkeys(named) if name in self.config["exporters"]]

    def component(self, group: str, name: str, named_in: Section) -> Section:
        if name not in self.config[group].mapping():
            remedy = f"Define it under `{group}`, or give the file that does with --from too."
            raise named_in.problem(f"'{name}' is not defined", remedy)
        return self.config[group][name].mapping()
