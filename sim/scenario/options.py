"""The `design:` part of a scenario, and the ordinary topologies that its options stand for."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from logwitness.base.errors import Invalid
from logwitness.base.settings import Count, Distinct, Name, Number, OneOrMany, Settings, as_list, between
from logwitness.base.text import count
from logwitness.stores.faults import WrittenFault
from logwitness.stores.hop import Hop
from logwitness.stores.store_settings import FlushEvery

MAX_OPTIONS = 500
DIRECT = "none"
_SOME = (OneOrMany, Field(min_length=1), Distinct)
_STORE_KEYS = ("append_only", "flush_every")


class Piece(Settings):
    """A kind of component, of which a design may use several."""

    price: Number = 0.0
    """The price of each piece."""
    faults: tuple[WrittenFault, ...] = ()
    """They are written without targets, and affect every piece of this kind."""

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        context["store"] = None
        if not isinstance(data, dict) or not isinstance(faults := data.get("faults"), list):
            return data
        # A fault is only valid with a target, so each gets a stand-in, whose name is not checked.
        targeted = [fault | {"stores": ["each"]} if isinstance(fault, dict) else fault for fault in faults]
        return data | {"faults": targeted}


class StorePiece(Piece):
    append_only: bool = False
    """Whether the roles cannot erase from any of the stores."""
    flush_every: FlushEvery = 0.0
    """How often each store makes durable what it has acknowledged, or `never`."""


class Shipper(Hop):
    """A hop's settings without `to`."""

    to: Any = "store"


class CollectorPiece(Piece):
    hop: Shipper = Field(default_factory=lambda: Shipper.model_validate({"preset": "otel-collector"}))


class Design(Settings):
    """What `logwitness design` may combine."""

    sharing: Annotated[tuple[Literal["shared", "separate"], ...], *_SOME] = ("shared", "separate")
    """One set of stores for all roles, or one for each."""
    mirrors: Annotated[tuple[Annotated[Count, between(1, 3)], ...], *_SOME] = (1, 2)
    """How many copies of each record are written."""
    zones: Annotated[tuple[Annotated[Count, between(1, 9)], ...], *_SOME] = (1,)
    """How many zones the stores are spread over."""
    receipts: Annotated[tuple[bool, ...], *_SOME] = (False, True)
    presets: Annotated[dict[Name, Shipper], Field(min_length=1)] = Field(default_factory=lambda: {DIRECT: Shipper()})
    """What ships a replica's records: names of presets, or of hop settings given here. `none` writes directly."""
    store: StorePiece = Field(default_factory=StorePiece)
    zone: Piece = Field(default_factory=Piece)
    collector: CollectorPiece | None = None
    """If given, each store has one in front of it."""
    receipts_price: Number = 0.0

    @field_validator("presets", mode="before", json_schema_input_type=str | list[str] | dict[str, Shipper | None])
    @classmethod
    def _named_presets(cls, presets: object) -> object:
        return _presets_by_name(presets)

    @model_validator(mode="after")
    def _check(self) -> Self:
        total = len(self.sharing) * len(self.mirrors) * len(self.zones) * len(self.receipts) * len(self.presets)
        if total > MAX_OPTIONS:
            raise Invalid(f"{total:,} combinations are past the limit of {MAX_OPTIONS}", "Allow fewer options.")
        return self


def _presets_by_name(written: object) -> Any:
    presets = as_list(written or DIRECT)
    if isinstance(presets, list):
        presets = dict.fromkeys(map(str, presets))
    if not isinstance(presets, dict):
        return presets
    return {name: {"preset": name} if hop is None and name != DIRECT else hop for name, hop in presets.items()}


class Option(NamedTuple):
    name: str
    topology: dict[str, Any]
    """The topology as a scenario file would have it."""
    receipts: bool


def options(design: Design, written: dict[str, Any], roles: Sequence[str]) -> Iterator[Option]:
    """Yield every combination of the design's choices. `written` is the same design as the file has it."""
    for sharing, mirrors, zones, receipts, preset in product(
        design.sharing, design.mirrors, design.zones, design.receipts, design.presets
    ):
        owners = {role: "log" if sharing == "shared" else role for role in roles}
        if zones <= len(set(owners.values())) * mirrors:
            words = [sharing, "1 copy" if mirrors == 1 else f"{mirrors} copies", count(zones, "zone")]
            extra_price = zones * design.zone.price
            if receipts:
                words.append("receipts")
                extra_price += design.receipts_price
            if preset != DIRECT:
                words.append(preset)
            topology = _topology(design, written, owners, mirrors, zones, preset)
            yield Option(", ".join(words), topology | {"price": extra_price}, receipts)


def _topology(
    design: Design, written: dict[str, Any], owners: dict[str, str], mirrors: int, zones: int, preset: str
) -> dict[str, Any]:
    """Each copy has a lane of its own: a shipper on every replica, perhaps a collector, and a store."""
    lanes = {owner: [f"{owner}-{copy + 1}" for copy in range(mirrors)] for owner in owners.values()}
    stores = [store for own in lanes.values() for store in own]
    hops: dict[str, Any] = {}
    entries, collectors, domains = {}, [], dict[str, list[str]]()
    for index, store in enumerate(stores):
        entry, zone = store, domains.setdefault(f"zone-{index % zones + 1}", [])
        zone.append(store)
        if design.collector:
            settings = written["collector"].get("hop") or {"preset": "otel-collector"}
            hops[entry := f"collector-{store}"] = settings | {"price": design.collector.price, "to": store}
            zone.append(entry)
            collectors.append(entry)
        if preset != DIRECT:
            settings = _presets_by_name(written.get("presets"))[preset]
            hops[f"shipper-{store}"] = {"per": "replica", **settings, "to": entry}
            entry = f"shipper-{store}"
        entries[store] = entry
    faults = [
        fault | {key: targets}
        for piece, key, targets in (
            ("store", "stores", stores),
            ("collector", "hops", collectors),
            ("zone", "domains", list(domains)),
        )
        for fault in (written.get(piece) or {}).get("faults") or ()
    ]
    own_keys = {key: value for key, value in (written.get("store") or {}).items() if key in _STORE_KEYS and value}
    return {
        "stores": {store: {"price": design.store.price, **own_keys} for store in stores},
        **({"hops": hops} if hops else {}),
        "routes": {role: [entries[store] for store in lanes[owner]] for role, owner in owners.items()},
        "domains": domains,
        "faults": faults,
    }
