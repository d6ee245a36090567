"""A Collector made of its layers, with what the chart, the operator or the manifests say of its deployment."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from logwitness.base.units import parse_count
from logwitness.sim.collector.collector import Collector, defaults, words_in
from logwitness.sim.collector.files import CONFIG_MAP, HELM, OPERATOR, PLAIN, Layer
from logwitness.sim.collector.section import Section, Value
from logwitness.sim.collector.startup import Startup

_NO_PART_OF_A_NAME = {"conf", "config", "configmap", "values", "helm"}
_WORKLOADS = ("DaemonSet", "Deployment", "StatefulSet")


def assemble(layers: Sequence[Layer], resources: Sequence[Section], env: Mapping[str, str]) -> Collector:
    """Variables that the deployment itself sets win over those of `env`."""
    last, files = layers[-1], list(dict.fromkeys(layer.file for layer in layers))
    config, around = reduce(Section.under, (each.config for each in layers)), _around(layers)
    if last.form == HELM and not around["alternateConfig"].data:
        config = Section(defaults()["chart"], {}).under(config)
    named = str(around["fullnameOverride"].data or last.name or Path(files[0]).stem)
    name = "-".join(word for word in words_in(named) if word not in _NO_PART_OF_A_NAME) or "collector"
    collector = Collector(name, config, files, aliases=[named, name])

    process = around
    if last.form == CONFIG_MAP and (workload := _workload_with(last.name, resources)):
        pod = workload["spec"]["template"]
        collector.mode, collector.replicas = str(workload["kind"].data).lower(), _count(workload["spec"]["replicas"])
        collector.aliases += [str(each["metadata"]["name"].data) for each in (workload, *_services_of(pod, resources))]
        process = _container_with(last.name, pod["spec"])
    elif last.form == OPERATOR:
        collector.mode = str(around["mode"].data or "deployment")
        collector.replicas = _count(around["autoscaler"]["minReplicas"]) or _count(around["replicas"])
        collector.aliases += [f"{named}-collector", f"{named}-collector-headless"]
    elif last.form != PLAIN:
        collector.mode = str(around["mode"].data or ("daemonset" if last.name == "daemon" else ""))
        least = _count(around["autoscaling"]["minReplicas"]) if _is_autoscaled(around) else None
        collector.replicas = least or _count(around["replicaCount"]) or _count(around["replicas"])

    started = Startup(process, resources)
    config = reduce(Section.under, started.layers(), config)
    collector.config = replace(config, env={**env, **started.variables()}, read=set(), unresolved={})
    collector.warnings = [f"{name} {warning}" for warning in started.warnings]
    return collector


def _around(layers: Sequence[Layer]) -> Section:
    return reduce(Section.under, (each.around for each in layers))


def _is_autoscaled(values: Section) -> bool:
    return values["autoscaling"]["enabled"].data in (True, "true")


def _count(replicas: Section) -> Value[int] | None:
    return replicas.value(parse_count) if replicas.expanded().text else None


def _workload_with(config_map: str, resources: Sequence[Section]) -> Section | None:
    for each in resources:
        volumes = each["spec"]["template"]["spec"]["volumes"]
        if each["kind"].data in _WORKLOADS and any(one["configMap"]["name"].data == config_map for one in volumes):
            return each
    return None


def _container_with(config_map: str, pod: Section) -> Section:
    volumes = [each["name"].data for each in pod["volumes"] if each["configMap"]["name"].data == config_map]
    mounting = (each for each in pod["containers"] if any(one["name"].data in volumes for one in each["volumeMounts"]))
    return next(mounting, pod["containers"][0])


def _services_of(pod: Section, resources: Sequence[Section]) -> list[Section]:
    labels = pod["metadata"]["labels"]
    return [
        each
        for each in resources
        if each["kind"].data == "Service" and (selector := list(each["spec"]["selector"]))
        if all(labels[wanted.name].data == wanted.data for wanted in selector)
    ]
