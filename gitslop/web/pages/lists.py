"""Tickets as a list, as a board, and as suggestions."""

from gitslop.tracker.views import listing as lists
from gitslop.tracker.views.console import choices, quick_search
from gitslop.tracker.views.search import Hit, marked
from gitslop.web.pages.shared import ROWS, badges_of
from gitslop.web.request import Context, Visit

_SUGGESTIONS = 8


def tickets(visit: Visit) -> Context:
    filters = visit.arguments(lists.list_tickets, "page", "ready", "full") | visit.paging(ROWS)
    rows, total = quick_search.find(visit.workspace, ready=visit.is_on("ready"), **filters)
    hits = (row for row in rows if isinstance(row, Hit) and row.snippet not in row.name)
    return {
        "tickets": rows,
        "total": total,
        "size": ROWS,
        "snippets": {hit.id: marked(hit.snippet, filters["text"]) for hit in hits},
        "badges": {} if "at" in filters else badges_of(visit, rows),
    }


def board(visit: Visit) -> Context:
    columns = choices.board_columns(visit.workspace, **visit.arguments(choices.board_columns, "at"))
    shown = (row for column in columns for row in column.tickets)
    return {"columns": columns, "badges": badges_of(visit, shown)}


def jump(visit: Visit) -> Context:
    """The suggestions under Ctrl-K."""
    return {"tickets": quick_search.suggest(visit.workspace, visit.get("q") or "", _SUGGESTIONS)}
