"""An operation's parameters, read from its signature, and the check of what a caller passes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Self, Union, Unpack, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gitslop.errors import BadInput
from gitslop.model import typed
from gitslop.model.arguments import Arg

REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    type: Any
    arg: Arg | None
    default: Any = REQUIRED
    positional: bool = False

    @classmethod
    def annotated(cls, annotation: Any, default: Any, positional: bool = False) -> Self:
        kind, *marks = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
        arg = next((mark for mark in marks if isinstance(mark, Arg)), None)
        return cls(Any if kind is inspect.Parameter.empty else kind, arg, default, positional)

    @property
    def item_type(self) -> Any:
        """That of each value if the parameter takes a list, and else None."""
        options = (
            get_args(self.type) if get_origin(self.type) in (UnionType, Union) else [self.type]
        )
        lists = (option for option in options if get_origin(option) in (list, Sequence))
        return next((get_args(option)[0] for option in lists), None)

    def flag(self, name: str) -> str:
        """What the command line and the JSON API call it."""
        return (self.arg and self.arg.flag) or name.replace("_", "-")


@cache
def of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """All but the first. `**fields: Unpack[SomeTypedDict]` gives one for each key."""
    found: dict[str, Parameter] = {}
    for each in list(inspect.signature(function).parameters.values())[1:]:
        if get_origin(each.annotation) is Unpack:
            keys = get_args(each.annotation)[0].__annotations__
            found |= {name: Parameter.annotated(kind, None) for name, kind in keys.items()}
        elif each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            positional = each.kind is not each.KEYWORD_ONLY
            found[each.name] = Parameter.annotated(each.annotation, each.default, positional)
    return found


@cache
def _checker(annotation: Any) -> TypeAdapter[Any]:
    # Inside a list, because pydantic takes no configuration for a bare model.
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return TypeAdapter(list[annotation], config=config)


def _plainly_fits(value: object, annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _plainly_fits(value, parts[0])
    if origin in (UnionType, Union):
        return any(_plainly_fits(value, part) for part in parts)
    if origin in (list, Sequence) and isinstance(value, list | tuple) and isinstance(value, origin):
        return all(type(item) is parts[0] or _plainly_fits(item, parts[0]) for item in value)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    return annotation in (Any, type(value))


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


def check_fields(given: Mapping[str, Any], annotations: Mapping[str, Any]) -> dict[str, Any]:
    """Check the fields, and return them with each value in its proper form, as 1 for `P1`."""
    found = {}
    for name, value in given.items():
        if name not in annotations:
            raise BadInput(f"there is no field {name!r}; the fields are {', '.join(annotations)}")
        found[name] = typed.value(name, value, annotations[name])
        check_value(name, found[name], annotations[name])
    return found


def _checked(name: str, value: object, parameter: Parameter) -> object:
    if value is None and parameter.type is bool:
        return False
    if value is None and parameter.default == ():
        return ()
    if isinstance(value, tuple) and parameter.item_type:
        value = list(value)
    if value is not parameter.default:
        value = typed.value(name, value, parameter.type)
        check_value(name, value, parameter.type)
    return value


def checked_call(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Any, Any]:
    """Check and return the arguments that follow the function's first.

    A tuple passes for a list, and None for a flag that is off or an empty sequence.
    """
    known = of(function)
    positional = [
        _checked(name, value, known[name]) for name, value in zip(known, args, strict=False)
    ]
    named = {name: _checked(name, kwargs[name], known[name]) for name in kwargs if name in known}
    return (*positional, *args[len(positional) :]), {**kwargs, **named}
