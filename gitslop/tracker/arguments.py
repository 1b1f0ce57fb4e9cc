"""Checking the types of what a caller passes, so that a wrong one is named and never stored."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gitslop.errors import BadInput


@cache
def _checker(annotation: Any) -> TypeAdapter[Any]:
    # Inside a list, because pydantic takes no configuration for a bare model.
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return TypeAdapter(list[annotation], config=config)


def _plainly_fits(value: object, annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return any(_plainly_fits(value, part) for part in parts)
    if origin in (list, Sequence) and isinstance(value, list | tuple) and isinstance(value, origin):
        return all(type(item) is parts[0] for item in value)
    return type(value) is annotation


def check_value(name: str, value: object, annotation: Any) -> None:
    if _plainly_fits(value, annotation):
        return  # Building a checker would take longer than many commands do.
    try:
        _checker(annotation).validate_python([value])
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, (name, *problem["loc"][1:])))
        wanted = problem["msg"].removeprefix("Input ")
        if problem["type"] == "sequence_str":
            wanted = "should be a list"
        raise BadInput(f"{place} {wanted}, not {problem['input']!r:.60}") from None


def check_fields(given: Mapping[str, Any], annotations: Mapping[str, Any]) -> None:
    for name, value in given.items():
        if name not in annotations:
            raise BadInput(f"there is no field {name!r}; the fields are {', '.join(annotations)}")
        check_value(name, value, annotations[name])


def check_call(body: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    """Check an operation's named arguments: all but its first, the reader or writer."""
    code = inspect.unwrap(body).__code__
    named = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    given = dict(zip(named[: code.co_argcount - 1], args, strict=False)) | dict(kwargs)
    for name in named:
        if name in given and name in body.__annotations__:
            check_value(name, given[name], body.__annotations__[name])
