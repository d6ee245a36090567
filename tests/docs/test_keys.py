"""The manual's tables of keys agree with the models of the settings.

A table follows a comment such as `<!-- keys: Hop -->`. A model with no table of its own is listed in its parent's, with
dotted keys. A default in backticks is a value; any other text stands for one that cannot be written, such as none.
"""

import re
from collections import defaultdict
from typing import get_args, get_origin

import pytest
from manual import PAGES, text_of
from pydantic import TypeAdapter
from ruamel.yaml import YAML

from logwitness.auditor.policy.settings import Policy
from logwitness.base.schema import json_schema
from logwitness.base.settings import Settings
from logwitness.sim.scenario.options import Shipper
from logwitness.sim.scenario.schema import scenario_schema
from logwitness.sim.scenario.settings import Setup
from logwitness.stores.faults import FAULT_KINDS, own_keys

# Keys that are read before the model sees the file, and the field in which a store gathers some of them.
NO_FIELD = {"Setup": {"parameters"}, "Store": {"url", "url_env", "endpoint"}}
NO_KEY = {"Store": {"options"}}
# The field has a value, which stands for what the table says in words.
IN_WORDS = {"name", "cluster.nodes", "flush_every", "store.flush_every", "presets", "error"}


def read_tables():
    tables = defaultdict(list)
    for page in PAGES:
        for name, table in re.findall(r"<!-- keys: (\w+) -->\n((?:\|.*\n)+)", text_of(page)):
            heads, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines())
            tables[name] += [dict(zip(heads, row, strict=True)) for row in rows]
    return dict(tables)


TABLES = read_tables()


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return [annotation]
    return [model for inner in get_args(annotation) for model in models_in(inner)]


def has_a_table(model):
    return model.__name__ in TABLES or model is Shipper  # A shipper has the keys of a hop.


def models_under(model, found):
    if model.__name__ not in found:
        model.model_rebuild()
        found[model.__name__] = model
        for field in model.model_fields.values():
            for inner in models_in(field.annotation):
                models_under(inner, found)
    return found


MODELS = models_under(Setup, {}) | models_under(Policy, {})


def flattened(fields):
    """Give the fields by key, with those of inner models that have no table under dotted keys."""
    flat = {}
    for name, field in fields.items():
        key = field.alias or name
        inner = [model for model in models_in(field.annotation) if not has_a_table(model)]
        if not inner:
            flat[key] = field
        for model in inner:
            prefix = f"{key}.ROLE" if get_origin(field.annotation) is dict else key
            flat |= {f"{prefix}.{each}": child for each, child in flattened(model.model_fields).items()}
    return flat


def check_table(rows, fields, no_field=frozenset()):
    defaults = {key: row.get("Default", "") for row in rows for key in quoted(row["Key"])}
    parents = {key.partition(".")[0] for key in fields}
    assert set(fields) - set(defaults) == set(), "These keys are not in the manual."
    assert set(defaults) - set(fields) - parents == no_field, "These are no keys."
    for key, field in fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if written := quoted(defaults[key]):
            value = YAML(typ="safe").load(written[0])
            assert TypeAdapter(field.rebuild_annotation()).validate_python(value) == default, key
        elif key not in IN_WORDS and not isinstance(default, Settings):
            assert default in (None, (), {}), f"The default of {key} is not given."


@pytest.mark.parametrize("name", sorted({"Setup", "Policy", *TABLES} - {"kinds"}))
def test_a_table_has_the_keys_and_defaults_of_its_model(name):
    fields = {key: field for key, field in MODELS[name].model_fields.items() if key not in NO_KEY.get(name, ())}
    check_table(TABLES[name], flattened(fields), NO_FIELD.get(name, set()))


@pytest.mark.parametrize("kind", FAULT_KINDS)
def test_the_table_of_kinds_has_each_kind_s_own_keys(kind):
    FAULT_KINDS[kind].model_rebuild()
    check_table([row for row in TABLES["kinds"] if kind in quoted(row["Kind"])], flattened(own_keys(FAULT_KINDS[kind])))


@pytest.mark.parametrize(
    "rows",
    [
        [{"Key": "`step`", "Default": "`1s`"}],
        [{"Key": "`step`", "Default": "`2s`"}, {"Key": "`roles`"}],
        [{"Key": "`step`, `roles`"}],
        [{"Key": "`step`", "Default": "`1s`"}, {"Key": "`roles`, `speed`"}],
    ],
)
def test_a_wrong_table_is_noticed(rows):
    with pytest.raises(AssertionError):
        check_table(rows, flattened(MODELS["Replay"].model_fields))


def test_the_schema_describes_a_key_by_the_docstring_under_its_field():
    fault, match = scenario_schema()["$defs"]["Fault"], json_schema(Policy, "policy")["$defs"]["Match"]
    assert fault["properties"]["mttr"]["description"] == "The mean time down."
    assert fault["properties"]["max_size"]["description"] == "size_limit: Larger records are discarded."
    assert match["properties"]["from"]["description"].startswith("Who said it")
