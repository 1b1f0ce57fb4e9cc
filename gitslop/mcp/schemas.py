"""The JSON Schema of a tool's arguments, kept short because every request to a model holds it."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from gitslop.tracker.parameters import REQUIRED, Parameter


def required(known: dict[str, Parameter]) -> list[str]:
    return [name for name, parameter in known.items() if parameter.default is REQUIRED]


@cache
def of_type(annotation: Any) -> dict[str, Any]:
    full = TypeAdapter(annotation).json_schema()
    return _lean(full, full.get("$defs", {}))


def of(known: dict[str, Parameter]) -> dict[str, Any]:
    properties = {name: of_type(each.type) for name, each in known.items()}
    needed = {"required": names} if (names := required(known)) else {}
    return {"type": "object", "properties": properties, **needed}


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Strip titles, nulls and references, which cost tokens and which some models' APIs refuse."""
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        (only,) = (choice for choice in schema["anyOf"] if choice.get("type") != "null")
        return _lean(only, definitions)
    lean: dict[str, Any] = {
        key: schema[key] for key in ("type", "enum", "required") if key in schema
    }
    if "items" in schema:
        lean["items"] = _lean(schema["items"], definitions)
    if "properties" in schema:
        lean["properties"] = {k: _lean(v, definitions) for k, v in schema["properties"].items()}
    return lean
