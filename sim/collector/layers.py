"""Which of the given configs are layers of one Collector, and which are Collectors of their own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from logwitness.base.errors import bad_input
from logwitness.sim.collector.collector import Collector
from logwitness.sim.collector.deployment import assemble
from logwitness.sim.collector.files import HELM, FileContents, Layer
from logwitness.sim.collector.joins import Joins

MAX_CONFIGS = 40
_STACK_DEFAULTS = "defaultCRConfig"  # In the kube-stack chart, what each of its collectors starts from.


def gather(
    found: FileContents, env: Mapping[str, str], signal: str, given: Mapping[str, str], *, layered: bool
) -> tuple[list[Collector], list[str]]:
    """Give the Collectors, and a warning wherever a whole config was taken for a layer of another."""
    if len(found.layers) > MAX_CONFIGS:
        cause = f"there are more configs than the limit of {MAX_CONFIGS}"
        raise bad_input("--from", cause, "Give those on the way of your agents' records.")
    stacks, warnings = list[list[Layer]](), [*found.warnings]

    def whole(layers: list[Layer]) -> Collector | None:
        collector = assemble(layers, found.resources, env)
        return collector if _stands_alone(collector, layers, signal) else None

    for layers in _with_stack_defaults(found.layers):
        layer = layers[-1]
        alike = [each for each in stacks if (each[-1].form, each[-1].name) == (layer.form, layer.name)]
        alike.sort(key=partial(_shared_components, later=layer))
        if alike and not layered and (later := whole(layers)) and (wholes := list(filter(None, map(whole, alike)))):
            if any(_are_apart(earlier, later, Joins([earlier, later], signal, given)) for earlier in wholes):
                alike = []
            else:
                warnings.append(
                    f"{layer.file} is merged over {alike[-1][-1].file}, as neither seems to send to the other. If one "
                    "does, say so with --join EXPORTER=FILE."
                )
        if alike:
            alike[-1] += layers
        else:
            stacks.append(layers)
    return [assemble(each, found.resources, env) for each in stacks], warnings


def _with_stack_defaults(layers: Sequence[Layer]) -> Iterator[list[Layer]]:
    common = [each for each in layers if each.name == _STACK_DEFAULTS]
    for layer in layers:
        if layer.name != _STACK_DEFAULTS:
            yield [*(each for each in common if each.file == layer.file), layer]


def _shared_components(layers: Sequence[Layer], later: Layer) -> int:
    """Count the exporters and processors of the later layer that the earlier ones have too."""
    named = [(group, each.name) for group in ("exporters", "processors") for each in later.config[group]]
    return sum(any(name in each.config[group] for each in layers) for group, name in named)


def _stands_alone(collector: Collector, layers: Sequence[Layer], signal: str) -> bool:
    """Say whether it has pipelines of its own, and defines all that they name. A chart adds its own receivers."""
    pipelines = [each for each in collector.pipelines(signal) if each["exporters"].path in collector.config.places]
    groups = ("exporters",) if layers[-1].form == HELM else ("receivers", "processors", "exporters")
    return bool(pipelines) and all(
        name in collector.config[group] or name in collector.config["connectors"]
        for pipeline in pipelines
        for group in groups
        for name in pipeline[group].names()
    )


def _are_apart(one: Collector, other: Collector, joins: Joins) -> bool:
    if one.mode and other.mode and one.mode != other.mode:
        return True
    if any(target in (*one.files, *other.files, one.name, other.name) for target in joins.given.values()):
        return True
    return any(joins.of(each, exporter) for each in (one, other) for exporter in each.exporters(joins.signal))
