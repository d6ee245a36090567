"""The kinds of fault, and how a scenario's text becomes one. A new kind is one file and an entry in `FAULT_KINDS`."""

from collections import defaultdict
from functools import partial, reduce
from operator import or_
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, ValidationInfo, create_model
from pydantic.fields import FieldInfo

from logwitness.base.errors import Invalid
from logwitness.base.schema import field_docs
from logwitness.base.settings import check_known
from logwitness.base.text import listing
from logwitness.stores.faults.crash import Crash
from logwitness.stores.faults.disk_full import DiskFull
from logwitness.stores.faults.fault import Fault
from logwitness.stores.faults.lost_ack import LostAck
from logwitness.stores.faults.outage import Outage
from logwitness.stores.faults.partial_accept import PartialAccept
from logwitness.stores.faults.partition import Partition
from logwitness.stores.faults.poison import Poison
from logwitness.stores.faults.restart import Restart
from logwitness.stores.faults.retention import Retention
from logwitness.stores.faults.sampling import Sampling
from logwitness.stores.faults.size_limit import SizeLimit
from logwitness.stores.faults.slow import Slow
from logwitness.stores.faults.stuck import Stuck
from logwitness.stores.faults.tail_sampling import TailSampling
from logwitness.stores.faults.too_old import TooOld
from logwitness.stores.faults.torn_write import TornWrite
from logwitness.stores.faults.wipe import Wipe

# A write meets the faults of one target in this order. Random streams are named after these keys, so renaming one
# moves its draws.
FAULT_KINDS: dict[str, type[Fault]] = {
    "stuck": Stuck,
    "slow": Slow,
    "outage": Outage,
    "partition": Partition,
    "restart": Restart,
    "crash": Crash,
    "wipe": Wipe,
    "poison": Poison,
    "size_limit": SizeLimit,
    "too_old": TooOld,
    "partial_accept": PartialAccept,
    "sampling": Sampling,
    "disk_full": DiskFull,
    "lost_ack": LostAck,
    "torn_write": TornWrite,
    "retention": Retention,
    "tail_sampling": TailSampling,
}


def own_keys(kind: type[Fault]) -> dict[str, FieldInfo]:
    """Give the settings that a kind adds to those of every fault."""
    return {key: field for key, field in kind.model_fields.items() if key not in Fault.model_fields}


def _describe(key: str, names: list[str], schema: dict[str, Any]) -> None:
    docs = {field_docs(FAULT_KINDS[name]).get(key): name for name in reversed(names)}
    schema["description"] = " ".join(f"{name}: {doc}" for doc, name in reversed(docs.items()) if doc)


def _model_of_any_kind() -> type[Fault]:
    """Make a model with the keys of all kinds, for the JSON Schema and to report on a fault whose kind is unknown."""
    owners: dict[str, list[str]] = defaultdict(list)
    for name, kind in FAULT_KINDS.items():
        for key in own_keys(kind):
            owners[key].append(name)
    fields: dict[str, Any] = {}
    for key, names in owners.items():
        types = [FAULT_KINDS[name].model_fields[key].rebuild_annotation() for name in names]
        fields[key] = (reduce(or_, types) | None, Field(None, json_schema_extra=partial(_describe, key, names)))
    known_kind = Annotated[str, AfterValidator(lambda name: check_known(name, "kind of fault", FAULT_KINDS))]
    return create_model("Fault", __base__=Fault, kind=(known_kind, ...), **fields)


_ANY_KIND = _model_of_any_kind()


def _parse(written: object, info: ValidationInfo) -> Fault:
    if not isinstance(written, dict) or (kind := FAULT_KINDS.get(str(written.get("kind")))) is None:
        return _ANY_KIND.model_validate(written, context=info.context)  # This raises, with every problem.
    kept = dict(written)
    for key in [key for key in written if key not in kind.model_fields]:
        if owners := [f"`{name}`" for name, other in FAULT_KINDS.items() if key in other.model_fields]:
            if kept.pop(key) is None:
                continue
            raise Invalid(f"only {listing(owners, 'or')} takes this key", "Remove it, or change the kind.", (key,))
    return kind.model_validate(kept, context=info.context)


WrittenFault = Annotated[Fault, PlainValidator(_parse, json_schema_input_type=_ANY_KIND)]
