"""Events as lines of a commit message, for a clone that may push only its own branch.

Each line is one event as JSON, with the log that it belongs to:

    Slop-Event: {"log": "t-·7k2m9x4qhd3b", "verb": "ticket.noted", "note": "Fix·es #·12", ...}

A message is read by forges and their bots too, and a squash copies it to the base branch. So a dot
breaks up whatever they would act on. Reading takes every dot out; a real one is escaped.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from gitslop.model.events import Event

KEY = "Slop-Event"
SUBJECT = "Carry ticket events"
MESSAGE_BYTES = 64 * 1024
# A squash joins several messages.
READ_BYTES = 16 * MESSAGE_BYTES

_HEADING = f"{SUBJECT}\n\ngit slop adds these to the tickets when it sees this commit.\n\n"
_DOT = "·"
_LINE = re.compile(rf"^[ \t]*{KEY}: (.*)\n?", re.MULTILINE)
# What comes before the dot.
_ACTED_ON = re.compile(
    r"[#@!](?=\w)|/(?:issues|pulls?|merge_requests)/"  # Issues, requests and people
    r"|\bt-|(?<=[a-z])-(?=\d)"  # Tickets, and keys such as PROJ-12
    r"|\b(?:clos|fix|resolv|reopen|implement)(?=(?:e[sd]?|s|ing)?:? +\S*[-_#!/\d])"
    r"|[\[*](?=skip|ci\b|no[ _]ci|actions)"  # [skip ci]
    r"|<(?=!--)",  # A comment would hide the rest of a squash's message.
    re.IGNORECASE,
)
_FIRST = ("verb", "actor")


def _printable(character: str) -> str:
    if character == _DOT or not character.isprintable():
        return json.dumps(character)[1:-1].replace("\x7f", r"\u007f")
    return character


def line(log_id: str, event: Event) -> str:
    fields: dict[str, Any] = {"log": log_id, **dict.fromkeys(_FIRST), **event}
    text = "".join(map(_printable, json.dumps(fields, ensure_ascii=False, default=str)))
    return f"{KEY}: {_ACTED_ON.sub(lambda found: found[0] + _DOT, text)}\n"


def room() -> int:
    """Return how many bytes of lines fit in one message."""
    return MESSAGE_BYTES - len(_HEADING)


def message(lines: Iterable[str]) -> str:
    return _HEADING + "".join(lines)


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def without_lines(text: str) -> str:
    return _LINE.sub("", text) if KEY in text else text


def parsed(text: str) -> tuple[str, Any]:
    """Return the log and the unchecked event of one of `lines_of`, or raise `ValueError`."""
    if len(text.encode()) > MESSAGE_BYTES:
        raise ValueError(f"it is over the limit of {MESSAGE_BYTES // 1024} KiB")
    try:
        fields = json.loads(text.replace(_DOT, ""))
    except (ValueError, RecursionError):
        raise ValueError("it isn't JSON") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("log"), str):
        raise ValueError("it names no ticket")
    return fields.pop("log"), fields
