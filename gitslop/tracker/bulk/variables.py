"""The variables of `apply --var`: `${NAME}` stands for a value, and `$${NAME}` for itself."""

import re
from collections.abc import Mapping
from typing import Any

from gitslop.errors import BadInput
from gitslop.model.text import credentials, limits

_NAME = r"[^\W\d][\w-]*"
_VARIABLE = re.compile(rf"(\$?)\$\{{({_NAME})\}}")


def parsed(assignments: list[str]) -> dict[str, str]:
    """Read words of the form NAME=VALUE."""
    found: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not (equals and re.fullmatch(_NAME, name)):
            raise BadInput(f"write --var NAME=VALUE, not {credentials.masked(assignment)!r:.60}")
        if found.setdefault(name, value) != value:
            raise BadInput(f"--var {name} is given twice; keep one")
    return found


class Variables:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self.unused = set(values)

    def _value(self, match: re.Match[str]) -> str:
        escaped, name = match.groups()
        if escaped:
            return match[0][1:]
        if name not in self._values:
            raise BadInput(
                f"{match[0]} has no value; give --var {name}=VALUE, or write ${match[0]} to keep it"
            )
        self.unused.discard(name)
        return self._values[name]

    def filled(self, value: Any) -> Any:
        """Copy JSON-like data with the variables in its texts replaced."""
        if isinstance(value, dict):
            return {key: self.filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.filled, value))
        if not isinstance(value, str):
            return value
        size = len(value)

        def within_limit(match: re.Match[str]) -> str:
            nonlocal size
            size += len(text := self._value(match)) - len(match[0])
            if size > limits.TEXT_BYTES:
                raise BadInput("with its variables, a text is over the limit of 1 MiB")
            return text

        return _VARIABLE.sub(within_limit, value)
