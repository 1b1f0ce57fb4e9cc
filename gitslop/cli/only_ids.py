"""`--ids`, which every listing that can be sorted takes."""

from collections.abc import Callable
from typing import Any

from gitslop.cli.call import Call
from gitslop.cli.text import Page
from gitslop.model.arguments import Arg
from gitslop.tracker.core.listing.paging import Ids
from gitslop.tracker.parameters import Parameter

_FLAG = Parameter(bool, Arg("Print only full ids; all of them, unless --limit is given"), False)


def added_to(known: dict[str, Parameter]) -> dict[str, Parameter]:
    """A listing's parameters with `ids`. The limit loses its default, to tell if it was given."""
    return known | {"ids": _FLAG, "limit": known["limit"]._replace(type=int | None, default=None)}


def render(page: Page, found: Ids) -> None:
    for id in found.ids:
        page.line(id)


def emit(call: Call, operation: Callable[..., Any], given: dict[str, Any]) -> Any:
    from gitslop.tracker.views import listing

    budget = given.pop("budget", None)
    found = listing.ids_of(call.workspace, operation, **{"limit": 0, **given})
    shown = call.emit_listing(found, render, budget)
    call.note_cut(len(shown.ids), shown.total, given.get("offset", 0))
    return shown
