"""The kinds of fault, and how a scenario's text becomes one. A new kind is one file and an entry in `FAULT_KINDS`."""

from functools import partial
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
from logwitness.stores.faults.poison import Poison
from logwitness.stores.faults.retention import Retention
from logwitness.stores.faults.sampling import Sampling
from logwitness.stores.faults.size_limit import SizeLimit
from logwitness.stores.faults.slow import Slow
from logwitness.stores.faults.stuck import Stuck
from logwitness.stores.faults.torn_write import TornWrite
from logwitness.stores.faults.wipe import Wipe

# A write meets the faults of one target in this order. Random streams are named after these keys, so renaming one
# moves its draws.
FAULT_KINDS: dict[str, type[Fault]] = {
    "stuck": Stuck,
    "slow": Slow,
    "outage": Outage,
    "crash": Crash,
    "wipe": Wipe,
    "poison": Poison,
    "size_limit": SizeLimit,
    "sampling": Sampling,
    "disk_full": DiskFull,
    "lost_ack": LostAck,
    "torn_write": TornWrite,
    "retention": Retention,
}


def own_keys(kind: type[Fault]) -> dict[str, FieldInfo]:
    """Give the settings that a kind adds to those of every fault."""
    return {key: field for key, field in kind.model_fields.items() if key not in Fault.model_fields}


def _describe(name: str, key: str, schema: dict[str, Any]) -> None:
    schema["description"] = f"{name}: {field_docs(FAULT_KINDS[name]).get(key, 'a setting of its own.')}"


def _model_of_any_kind() -> type[Fault]:
    """Make a model with the keys of all kinds, for the JSON Schema and to report on a fault whose kind is unknown."""
    fields: dict[str, Any] = {
        key: (field.rebuild_annotation() | None, Field(None, json_schema_extra=partial(_describe, name, key)))
        for name, kind in FAULT_KINDS.items()
        for key, field in own_keys(kind).items()
    }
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
