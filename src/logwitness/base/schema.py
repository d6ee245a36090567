"""The JSON Schema of a model of settings, for editors."""

import ast
import inspect
import sys
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import ModelSchema, TupleSchema, WithDefaultSchema

from logwitness.base.settings import Settings


def field_docs(model: type[Settings]) -> dict[str, str]:
    """Give the docstring under each field of a model, by the field's key.

    Pydantic can read them itself, but only as each class is defined, which would add a tenth to a short run.
    """
    docs = {}
    for ancestor in reversed(model.__mro__):
        for statement, following in pairwise(_class_body(ancestor) if issubclass(ancestor, Settings) else ()):
            match statement, following:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))) if name in model.model_fields:
                    docs[model.model_fields[name].alias or name] = inspect.cleandoc(text)
    return docs


def _class_body(model: type) -> list[ast.stmt]:
    """Give the statements of a class at the top of its module. One that was made at run time has none."""
    module = ast.parse(inspect.getsource(sys.modules[model.__module__]))
    return next(
        (each.body for each in module.body if isinstance(each, ast.ClassDef) and each.name == model.__name__), []
    )


class _AsWritten(GenerateJsonSchema):
    """Defaults are left out: they are held parsed, which is not how they are written."""

    def model_schema(self, schema: ModelSchema) -> dict[str, Any]:
        described = super().model_schema(schema)
        for key, text in field_docs(schema["cls"]).items():
            if key in described["properties"]:
                described["properties"][key]["description"] = text
        return described

    def default_schema(self, schema: WithDefaultSchema) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def tuple_schema(self, schema: TupleSchema) -> dict[str, Any]:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, listed["items"]]}  # A list of one may be written without brackets.


def json_schema(model: type[Settings], title: str, also: dict[str, Any] | None = None) -> dict[str, Any]:
    """Give a model's JSON Schema. `also` is a schema that any value may fit instead of its own."""
    schema = model.model_json_schema(schema_generator=_AsWritten)
    for definition in (schema, *schema.get("$defs", {}).values()) if also else ():
        for key, value in definition.get("properties", {}).items():
            described = {"description": value.pop("description")} if "description" in value else {}
            definition["properties"][key] = {**described, "anyOf": [value, also]}
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": title}
