"""The configs in a set of files: plain, in Helm values, in a ConfigMap or in the operator's resource."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from logwitness.base.errors import InputError, bad_input
from logwitness.base.yamlfile import MAX_DEPTH, parse_documents, read_text
from logwitness.sim.collector.section import Section

_GROUPS = ("receivers", "processors", "exporters", "connectors", "extensions")
_OF_A_RELEASE = ("mode", "replicaCount", "autoscaling", "extraEnvs", "extraEnvsFrom", "command")
_HOLDS_A_CONFIG = re.compile(r"""(?m)(^\s*|[{"'])(receivers|processors|exporters|pipelines)["']?:""")
_TEMPLATE = re.compile(r"(?m)(^|: |- )\s*\{\{")

PLAIN, HELM, OPERATOR, CONFIG_MAP = "plain", "Helm", "OpenTelemetryCollector", "ConfigMap"


@dataclass(frozen=True)
class Layer:
    """A config or one layer of it."""

    form: str
    name: str
    """That of its resource or subchart, if it has one."""
    file: str
    config: Section
    around: Section
    """The Helm values or the resource's spec in which it stands."""


@dataclass
class FileContents:
    layers: list[Layer]
    resources: list[Section]
    """The other Kubernetes resources."""
    warnings: list[str]


def read_files(paths: Sequence[Path]) -> FileContents:
    found = FileContents([], [], [])
    for path in paths:
        for document in _documents(read_text(path, str(path)), str(path)):
            before = len(found.layers), len(found.resources)
            _read_document(document, str(path), found)
            if before == (len(found.layers), len(found.resources)) and not document["kind"].data:
                remedy = "Give a Collector's config, its chart's values, a ConfigMap or an OpenTelemetryCollector."
                raise bad_input(document.place, "this holds no Collector config", remedy)
    return found


def _documents(text: str, name: str) -> list[Section]:
    try:
        documents = list(parse_documents(text, name))
    except InputError as error:
        if _TEMPLATE.search(text):
            remedy = "Give the chart's values, or what `helm template` makes of it."
            raise bad_input(error.problems[0].place, "this is a template, and not yet YAML", remedy) from None
        raise
    if problems := [problem for document in documents for problem in document.problems]:
        raise InputError(*problems)
    return [Section.of(document) for document in documents if document.data]


def _read_document(document: Section, file: str, found: FileContents) -> None:
    kind, name = document["kind"].data, str(document["metadata"]["name"].data or "")
    nothing = Section(None, {(): document.place})
    if kind == "List":
        for item in document["items"]:
            _read_document(item, file, found)
    elif kind == OPERATOR:
        spec = document["spec"]
        found.layers.append(Layer(OPERATOR, name, file, _as_config(spec["config"]), spec.as_root()))
    elif kind == CONFIG_MAP:
        found.resources.append(document)
        texts = [each for each in document["data"] if _HOLDS_A_CONFIG.search(str(each.data))]
        configs = [config for config in map(_as_config, texts) if _is_config(config)]
        found.layers += [Layer(CONFIG_MAP, name, file, config, nothing) for config in configs]
    elif kind:
        found.resources.append(document)
        found.layers += _in_values(document["spec"], file)  # Argo CD and Flux keep a chart's values there.
        found.layers += _in_parameters(document["spec"]["source"]["helm"]["parameters"], file)
        if any(_HOLDS_A_CONFIG.search(str(each.data)) for key in ("data", "stringData") for each in document[key]):
            found.warnings.append(f"The {kind} at {document.place} seems to hold a config, and is not read.")
    elif _is_config(document := document.unflattened()) or _has_only_a_service(document):
        found.layers.append(Layer(PLAIN, "", file, document, nothing))
    else:
        found.layers += _in_values(document, file)


def _is_config(section: Section) -> bool:
    return any(group in section for group in _GROUPS) or "pipelines" in section["service"]


def _has_only_a_service(section: Section) -> bool:
    return isinstance(section.data, dict) and list(section.data) == ["service"]


def _as_config(section: Section) -> Section:
    """A config may be written as one string. Its lines are then counted as those of the file."""
    if not isinstance(section.data, str):
        return section.as_root().unflattened()
    file, _, line = section.place.rpartition(":")
    documents = _documents("\n" * int(line) + section.data, file)
    return documents[0].mapping().unflattened() if documents else Section({}, {(): section.place})


def _in_values(values: Section, file: str, name: str = "") -> Iterator[Layer]:
    """Find the chart's values at any depth, as it may be a subchart."""
    if values.path[-1:] == ("values",) and isinstance(values.data, str) and _HOLDS_A_CONFIG.search(values.data):
        values = _as_config(values)
    if not isinstance(values.data, dict | list) or values["enabled"].data is False:
        return
    config = values["alternateConfig"] if values["alternateConfig"].data else values["config"]
    if _is_config(config) or (not values.path and any(key in values for key in _OF_A_RELEASE)):
        yield Layer(
            HELM, name, file, Section(config.data or {}, config.as_root().places).unflattened(), values.as_root()
        )
    for inner in values:
        if inner.name not in ("config", "alternateConfig", "metadata"):
            is_wrapper = inner.name in ("values", "valuesObject")
            yield from _in_values(inner, file, "" if is_wrapper else inner.name)


def _in_parameters(parameters: Section, file: str) -> Iterator[Layer]:
    """Argo CD can also set a chart's values one by one."""
    for each in parameters:
        path = tuple(str(each["name"].data).split(".", MAX_DEPTH))
        yield from _in_values(Section.assigning(path, each["value"].data, each.place), file)
