"""A query string as an operation's arguments. Parameters have the names of the command's flags."""

import inspect
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from gitslop.errors import BadInput

_FLAGS = {"labels": "label", "states": "state", "text": "q", "words": "q"}


class _Parameter(NamedTuple):
    name: str
    type: TypeAdapter[Any]
    repeats: bool
    required: bool


@cache
def _accepted(function: Callable[..., Any]) -> dict[str, _Parameter]:
    _, *own = inspect.signature(function).parameters.values()
    return {
        _FLAGS.get(each.name, each.name).replace("_", "-"): _Parameter(
            each.name,
            TypeAdapter(each.annotation),
            any(get_origin(one) is list for one in (each.annotation, *get_args(each.annotation))),
            each.default is each.empty,
        )
        for each in own
    }


def arguments(function: Callable[..., Any], given: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Those after the function's first. An empty value, as a form sends it, counts as absent."""
    accepted = _accepted(function)
    texts: dict[str, list[str]] = {}
    for key, text in given:
        if key not in accepted:
            raise BadInput(
                f"there is no parameter {key!r} here; use {', '.join(accepted) or 'none'}"
            )
        if text.strip():
            texts.setdefault(key, []).append(text.strip())
    found = {}
    for key, parameter in accepted.items():
        if key in texts:
            value = texts[key] if parameter.repeats else texts[key][-1]
            try:
                found[parameter.name] = parameter.type.validate_python(value)
            except ValidationError as error:
                first = error.errors()[0]
                raise BadInput(f"{key} can't be {first['input']!r}: {first['msg']}") from None
        elif parameter.required:
            raise BadInput(f"the parameter {key} is missing; add ?{key}=")
    return found
