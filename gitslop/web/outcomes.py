"""What was sent in a form and what came of it, kept in memory for the page that follows."""

import hashlib
import re
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

from gitslop.errors import BadInput

_KEPT = 200
_PROSE = ("name", "details", "acceptance", "text", "why", "note", "reason", "changes")


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass
class Form:
    """A form's fields. Those that begin with `_` are the console's own; see forms.html."""

    fields: list[tuple[str, str]]
    upload: Upload | None = None

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def all(self, name: str) -> list[str]:
        """The field's values. Browsers send each line break as CRLF, which becomes LF again."""
        return [re.sub("\r\n?", "\n", value) for key, value in self.fields if key == name]

    def text(self, name: str) -> str:
        return next(reversed(self.all(name)), "")

    def optional(self, name: str) -> str | None:
        return self.text(name).strip() or None

    def required(self, name: str) -> str:
        if given := self.optional(name):
            return given
        raise BadInput(f"the field {name} is empty; fill it in")

    @property
    def basis(self) -> str:
        """The state of the tracker that the page showed."""
        return self.text("_basis")

    def number(self, name: str) -> int | None:
        given = self.optional(name)
        if given and not re.fullmatch("[0-9]{1,9}", given):
            raise BadInput(f"{name} should be a number, not {given!r:.60}")
        return int(given) if given else None

    def typed(self) -> list[str]:
        """What was written in the fields that are for prose."""
        return [text for name in _PROSE if (text := self.optional(name))]

    def digest(self) -> str:
        return hashlib.sha256(repr((self.fields, self.upload)).encode()).hexdigest()


class Done(NamedTuple):
    """What an action reports."""

    message: str
    go_to: str | None = None  # An address, in place of the page that held the form.
    can_undo: bool = False  # Whether to offer `undo` for what it wrote.


@dataclass
class Outcome:
    done: Done  # If it was refused, the message says why.
    warnings: list[str]
    refused: Form | None = None
    commit: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Outcomes:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_request: dict[object, Future[Outcome]] = {}
        self._by_id: dict[str, Outcome] = {}

    def get(self, id: str) -> Outcome | None:
        return self._by_id.get(id)

    def once(self, request: object, act: Callable[[], Outcome]) -> Outcome:
        """Act, unless an equal request is under way or has succeeded: then share its outcome."""
        own: Future[Outcome] = Future()
        with self._lock:
            first = self._by_request.setdefault(request, own)
        if first is own:
            outcome = act()
            with self._lock:
                self._by_id[outcome.id] = outcome
                if outcome.refused:
                    del self._by_request[request]
                for old in list(self._by_id)[:-_KEPT]:
                    del self._by_id[old]
                for key, kept in list(self._by_request.items())[:-_KEPT]:
                    if kept.done():
                        del self._by_request[key]
            own.set_result(outcome)
        return first.result()
