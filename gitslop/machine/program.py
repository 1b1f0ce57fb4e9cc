"""A program to start: its command line, further variables, and the text for its stdin."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Program(NamedTuple):
    arguments: Sequence[str]
    env: Mapping[str, str] = {}
    input: str = ""


def shell(command: str) -> list[str]:
    """Only for commands from the user's own git config, which git too would give to a shell."""
    return ["sh", "-c", command]
