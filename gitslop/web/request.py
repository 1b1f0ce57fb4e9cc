"""One request for a page, and the addresses and commands that the page gives out."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from markupsafe import Markup, escape
from starlette.requests import Request

from gitslop.errors import BadInput
from gitslop.tracker import parameters
from gitslop.tracker.core.describe import visible
from gitslop.tracker.core.workspace import Workspace
from gitslop.web import query
from gitslop.web.console import Console
from gitslop.web.display import text
from gitslop.web.outcomes import Form, Outcome
from gitslop.web.repositories import KnownRepository

Context = dict[str, Any]

_SHOW_ALL = Markup(' <a class="show-all" href="{}">Show all</a>')


@dataclass
class Visit:
    request: Request
    console: Console
    repository: KnownRepository
    outcome: Outcome | None = None  # Of the action that led here.
    version: str = ""
    basis: str = ""  # What the page shows, for its forms; see tracker/bulk/seen.py.
    refusal_is_shown: bool = False
    advice: list[str] = field(default_factory=list)  # The warnings of its reads.
    prefix: str = field(init=False)

    def __post_init__(self) -> None:
        self.prefix = self.console.prefix(self.repository)

    @cached_property
    def workspace(self) -> Workspace:
        workspace = self.console.workspace(self.repository)
        workspace.warn = self.advice.append
        return workspace

    @property
    def acts(self) -> bool:
        """Whether the page has forms. Otherwise it shows commands to copy."""
        return not self.console.read_only and not self.get("at")

    @cached_property
    def address(self) -> str:
        query = self.request.url.query
        return quote(self.request.scope["path"]) + (f"?{query}" if query else "")

    def refused(self, form_id: str) -> Form | None:
        """What was sent in the form of that id, if it has just been refused."""
        sent = self.outcome.refused if self.outcome else None
        return sent if sent and sent.text("_form") == form_id else None

    def refusal_in(self, form_id: str) -> Outcome | None:
        """The refusal for that form to show. One that no form takes is shown by the page."""
        if not self.refused(form_id):
            return None
        self.refusal_is_shown = True
        return self.outcome

    def typed(self, form_id: str, name: str, otherwise: object = "") -> str:
        sent = self.refused(form_id)
        return sent.text(name) if sent else "" if otherwise is None else str(otherwise)

    def get(self, key: str) -> str | None:
        return self.request.query_params.get(key, "").strip() or None

    def is_on(self, key: str) -> bool:
        """Whether a switch is set. `0`, `false` and `no` leave it off."""
        return bool(query.arguments({key: query.SWITCH}, [(key, self.get(key) or "")]).get(key))

    def all(self, key: str) -> list[str]:
        return [value for value in self.request.query_params.getlist(key) if value]

    def arguments(self, function: Callable[..., Any], *ignored: str) -> dict[str, Any]:
        given = self.request.query_params.multi_items()
        wanted = (each for each in given if each[0] not in ignored)
        return query.arguments(parameters.of(function), wanted)

    @cached_property
    def filters(self) -> dict[str, Any]:
        """The filters in the address, for a page that has other parameters too."""
        flags = {each.flag(name) for name, each in query.FILTERS.items()}
        given = self.request.query_params.multi_items()
        return query.arguments(query.FILTERS, (each for each in given if each[0] in flags))

    @cached_property
    def page(self) -> int:
        number = self.get("page") or "1"
        if not re.fullmatch("[1-9][0-9]{0,8}", number):
            raise BadInput(f"there is no page {number!r}; pages are numbered from 1")
        return int(number)

    def paging(self, size: int) -> dict[str, Any]:
        return {"limit": size, "offset": (self.page - 1) * size}

    def url(self, path: str, **query: object) -> str:
        """The address of a page of this repository. In a view of the past, it has the same `at`."""
        return self.prefix + path + _query_string({"at": self.get("at")} | query)

    def ticket_url(self, ticket_id: str, **query: object) -> str:
        return self.url(f"/tickets/{ticket_id}", **query)

    def varied(self, **changes: object) -> str:
        """This page's address with some parameters changed. Paging starts again, unless given."""
        query = {key: self.all(key) for key in self.request.query_params if key != "page"}
        return _query_string(query | changes) or "?"

    def unfiltered(self) -> str:
        return _query_string({"at": self.get("at")}) or "?"

    # A page cuts long texts and lists to stay small, unless it is asked for in full.

    def in_full(self) -> str:
        return self.varied(full=1, page=self.get("page"))

    def most(self, usual: int) -> int:
        return sys.maxsize - 1 if self.is_on("full") else usual

    def _show_all(self, was_cut: bool) -> Markup:
        return _SHOW_ALL.format(self.in_full()) if was_cut else Markup()

    def cut(self, whole: str, size: int) -> Markup:
        part = text.clipped(whole, self.most(size))
        return escape(text.shown(part)) + self._show_all(part != whole)

    def prose(self, whole: str, size: int) -> Markup:
        part = text.clipped(whole, self.most(size))
        return text.markdown(part, self.ticket_url("{}")) + self._show_all(part != whole)

    def forget_command(self) -> str:
        return visible(shlex.join(["git", "slop", "web", "--forget", str(self.repository.path)]))

    def command(self, *words: object) -> str:
        return self.directed(shlex.join(["git", "slop", *map(str, words)]))

    def directed(self, command: str) -> str:
        """The command, with `git -C PATH` unless the console was started in this repository."""
        if self.prefix or self.console.started_elsewhere:
            where = shlex.quote(str(self.repository.path))
            command = command.replace("git slop", f"git -C {where} slop", 1)
        return visible(command)


def _query_string(query: dict[str, Any]) -> str:
    encoded = urlencode({key: value for key, value in query.items() if value is not None}, True)
    return f"?{encoded}" if encoded else ""
