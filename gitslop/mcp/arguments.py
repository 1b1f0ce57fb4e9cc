"""Reading a tool's arguments as real clients send them.

Models fill in the arguments that they mean to leave out, with "", null or an empty list. Some
clients send every value as a string, and others turn a string that looks like a number into one.
"""

import json
from contextlib import suppress
from typing import Any

from gitslop.errors import BadInput
from gitslop.mcp import schemas
from gitslop.tracker import parameters
from gitslop.tracker.parameters import Parameter

# Arguments that name something. There the word null is no text, but a blank.
_NAMING = ("REF", "WHEN", "ACTOR", "SHA", "REV", "URL")


def checked(known: dict[str, Parameter], given: dict[str, Any]) -> dict[str, Any]:
    """Check a client's arguments, and return those to call with. A blank counts as absent."""
    found: dict[str, Any] = {}
    for name, value in given.items():
        # Agents know flags such as --label, so `label` is accepted for the list `labels`.
        if f"{name}s" in known and known[f"{name}s"].item_type and _is_blank(given.get(f"{name}s")):
            name = f"{name}s"
        elif f"{name}_" in known and _is_blank(given.get(f"{name}_")):  # `for` is a Python keyword.
            name = f"{name}_"
        if each := known.get(name):
            naming = bool(each.arg and (each.arg.metavar or "").strip("[].") in _NAMING)
            value = _converted(value, schemas.of_type(each.type), naming or name == "owner")
        if not _is_blank(value):
            found[name] = value
    found = parameters.check_fields(found, {name: each.type for name, each in known.items()})
    required = schemas.required(known)
    if missing := [name for name in required if name not in found]:
        raise BadInput(f"{missing[0]} is missing; this tool needs {', '.join(required)}")
    return found


def _is_blank(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_blank, value))
    return not value.strip() if isinstance(value, str) else value in (None, {})


def _decoded(text: str) -> Any:
    """The value that the text holds as JSON, or else the text itself."""
    with suppress(ValueError, RecursionError):
        return json.loads(text.lower() if text.strip() in ("True", "False") else text)
    return text


def _converted(value: Any, schema: dict[str, Any], naming: bool = False) -> Any:
    """The value as the type that the schema wants. One that can't be is left for the check."""
    wanted = schema.get("type")
    if _is_blank(value) or (value == "null" and (naming or wanted != "string" or "enum" in schema)):
        return None
    if wanted == "string":
        return json.dumps(value) if isinstance(value, int | float) else value
    if wanted == "array":
        items = _items(value, schema["items"].get("type") == "integer")
        converted = (_converted(item, schema["items"], naming) for item in items)
        return [item for item in converted if not _is_blank(item)]
    value = _decoded(value) if isinstance(value, str) else value
    if wanted == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if wanted == "boolean" and value in (0, 1):
        return bool(value)
    if "properties" in schema and isinstance(value, dict):
        pairs = ((k, _converted(v, schema["properties"].get(k, {}))) for k, v in value.items())
        return {key: item for key, item in pairs if not _is_blank(item)}
    return value


def _items(value: Any, at_commas: bool) -> list[Any]:
    """The items of a list, which may have come as JSON text or as its only item."""
    if isinstance(value, str):
        if isinstance(decoded := _decoded(value), list):
            return decoded
        return [part.strip() for part in value.split(",")] if at_commas else [value]
    return value if isinstance(value, list) else [value]
