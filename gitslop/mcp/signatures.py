"""A tool's arguments and their JSON Schema, read from the signature of its operation."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import TypeAdapter

from gitslop.errors import BadInput
from gitslop.tracker import arguments


class Signature(NamedTuple):
    types: dict[str, Any]
    required: list[str]

    @classmethod
    def of(cls, operation: Callable[..., Any]) -> "Signature":
        _workspace, *parameters = inspect.signature(operation).parameters.values()
        types: dict[str, Any] = {}
        required: list[str] = []
        for parameter in parameters:
            if parameter.kind is parameter.VAR_KEYWORD:
                (fields,) = get_args(parameter.annotation)  # Unpack[SomeTypedDict]
                types |= fields.__annotations__
            else:
                types[parameter.name] = parameter.annotation
                required += [parameter.name] * (parameter.default is parameter.empty)
        return cls(types, required)

    def schema(self) -> dict[str, Any]:
        full = {name: TypeAdapter(kind).json_schema() for name, kind in self.types.items()}
        properties = {name: _lean(each, each.get("$defs", {})) for name, each in full.items()}
        required = {"required": self.required} if self.required else {}
        return {"type": "object", "properties": properties, **required}

    def checked(self, given: dict[str, Any]) -> dict[str, Any]:
        """The arguments to call with. A null is as good as leaving one out."""
        found: dict[str, Any] = {}
        for name, value in given.items():
            # A flag that repeats, such as --label, is a list with a plural name.
            if f"{name}s" not in given and _is_list(self.types.get(f"{name}s")):
                name, value = f"{name}s", [value] if isinstance(value, str) else value
            if value is not None:
                found[name] = value
        arguments.check_fields(found, self.types)
        if missing := [name for name in self.required if name not in found]:
            raise BadInput(f"{missing[0]} is missing; this tool needs {', '.join(self.required)}")
        return found


def _is_list(annotation: Any) -> bool:
    return any(get_origin(each) in (list, Sequence) for each in (annotation, *get_args(annotation)))


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without what costs tokens or trips some model's API: titles, nulls and references."""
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
