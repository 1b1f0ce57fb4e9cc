"""A query string as an operation's arguments. Parameters have the names of the command's flags."""

from collections.abc import Iterable
from functools import cache
from typing import Any
from urllib.parse import urlencode

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import QueryParams
from starlette.types import Scope

from gitslop.errors import BadInput
from gitslop.model import typed
from gitslop.tracker.core.listing.filters import Filters
from gitslop.tracker.parameters import REQUIRED, Parameter

FILTERS = {name: Parameter.annotated(kind, None) for name, kind in Filters.__annotations__.items()}
SWITCH = FILTERS["blocked"]
_parser = cache(TypeAdapter[Any])


def without(scope: Scope, key: str) -> Scope:
    """The same request, less a parameter that is no business of the page's."""
    rest = [pair for pair in QueryParams(scope["query_string"]).multi_items() if pair[0] != key]
    return {**scope, "query_string": urlencode(rest).encode()}


def arguments(known: dict[str, Parameter], given: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """The query's values for these parameters. An empty one, as a form sends it, is left out."""
    accepted = {each.flag(name): name for name, each in known.items()}
    texts: dict[str, list[str]] = {}
    for key, text in given:
        if key not in accepted:
            raise BadInput(
                f"there is no parameter {key!r} here; use {', '.join(accepted) or 'none'}"
            )
        if text.strip():
            texts.setdefault(key, []).append(text.strip())
    found = {}
    for key, name in accepted.items():
        if key in texts:
            value = texts[key] if known[name].item_type else texts[key][-1]
            value = typed.value(name, value, known[name].type)
            try:
                found[name] = _parser(known[name].type).validate_python(value)
            except ValidationError as error:
                first = error.errors()[0]
                raise BadInput(f"{key} can't be {first['input']!r}: {first['msg']}") from None
        elif known[name].default is REQUIRED:
            raise BadInput(f"the parameter {key} is missing; add ?{key}=")
    return found
