"""The pages. Each function reads a bounded amount, for the template that has its name."""

from collections.abc import Callable, Iterable
from typing import Any

from gitslop.errors import BadInput, NotFound
from gitslop.tracker.core.rows import Row
from gitslop.tracker.tickets import questions as asking
from gitslop.tracker.views import events, needs
from gitslop.tracker.views import graph as graphs
from gitslop.tracker.views import listing as lists
from gitslop.tracker.views.console import badges, choices, progress, quick_search, ticket_page
from gitslop.tracker.views.search import Hit, marked
from gitslop.web import chart, layers
from gitslop.web.request import Visit
from gitslop.web.timeline import sentence

Context = dict[str, Any]

_ROWS = 50
_CARDS = 15
_PARENTS = 10
_NEEDS = 4  # Of each kind, so that a heap of stale work hides no question.
_WORKING = 6
_READY = 6
_RELATED = 12
_EVENTS = 30
_NODES = 60
_WHOLE_GRAPH = 1000  # With more live tickets, the graph opens on one of them.
_REACH = 300  # Links followed each way from the focus.
_SUGGESTIONS = 8
_SPANS = {1: "Day", 7: "Week", 30: "Month", 365: "Year", 1825: "5 years"}


def _badges(visit: Visit, tickets: Iterable[Row | None]) -> dict[str, badges.Badges]:
    return badges.of(visit.workspace, [each.id for each in tickets if each])


def overview(visit: Visit) -> Context:
    workspace, days = visit.workspace, visit.get("days")
    if days not in (None, *map(str, _SPANS)):
        raise BadInput(f"days can't be {days!r}; use {', '.join(map(str, _SPANS))}")
    waiting = needs.needs_a_person(workspace, limit=_NEEDS).needs
    at_work = choices.latest_at_work(workspace, _WORKING)
    details = ticket_page.details(workspace, [*(need.ticket for need in waiting), *at_work])
    working = [details[id] for id in at_work if id in details]
    trend = progress.trend(workspace, [int(days)] if days else list(_SPANS))
    return {
        "needs": waiting,
        "details": details,
        "working": working,
        "badges": _badges(visit, working),
        "ready": lists.ready(workspace, limit=_READY),
        "spans": _SPANS,
        "trend": trend,
        "chart": chart.draw(trend),
    }


def tickets(visit: Visit) -> Context:
    filters = visit.arguments(lists.list_tickets, "page", "ready") | visit.paging(_ROWS)
    rows, total = quick_search.find(visit.workspace, ready=bool(visit.get("ready")), **filters)
    hits = (row for row in rows if isinstance(row, Hit) and row.snippet not in row.name)
    return {
        "tickets": rows,
        "total": total,
        "size": _ROWS,
        "snippets": {hit.id: marked(hit.snippet, filters["text"]) for hit in hits},
        "badges": {} if "at" in filters else _badges(visit, rows),
    }


def ticket(visit: Visit) -> Context:
    found = ticket_page.read(
        visit.workspace,
        visit.request.path_params["ref"],
        at=visit.get("at"),
        related=visit.most(_RELATED),
        **visit.paging(_EVENTS),
    )
    return {"file": found, "entries": list(map(sentence, found.events)), "size": _EVENTS}


def board(visit: Visit) -> Context:
    columns = choices.board_columns(visit.workspace, **visit.arguments(choices.board_columns))
    shown = (row for column in columns for row in column.tickets)
    return {"columns": columns, "badges": _badges(visit, shown)}


def tree(visit: Visit) -> Context:
    size = _ROWS if visit.get("root") else _PARENTS
    forest = progress.forest(visit.workspace, visit.get("root"), **visit.paging(size))
    shown = list(forest.branches)
    for branch in shown:
        shown += branch.children
    marks = _badges(visit, (branch.ticket for branch in shown))
    return {"forest": forest, "size": size, "badges": marks}


def graph(visit: Visit) -> Context:
    focus = visit.get("focus")
    opening = None if focus else choices.graph_focus(visit.workspace, _WHOLE_GRAPH)
    if centre := focus or opening:
        found, cut = graphs.around(
            visit.workspace, centre, limit=_NODES, reach=_REACH, **visit.filters
        )
    else:
        found, cut = graphs.graph(visit.workspace, limit=_NODES, **visit.filters), False
    # Of siblings that block each other, only the last needs an arrow to their parent.
    parents = {node.id: node.parent for node in found.nodes}
    followed = {e.source for e in found.edges if parents[e.source] == parents[e.target]}
    edges = [e for e in found.edges if e.critical or e.kind != "child" or e.source not in followed]
    # Where there are too many to read, the critical ones stay, and they are drawn on top.
    edges = sorted(edges, key=lambda edge: edge.critical)[-3 * _NODES :]
    linked = {found.focus, *(id for edge in edges for id in (edge.source, edge.target))}
    nodes = sorted((n for n in found.nodes if n.id in linked), key=lambda n: not n.critical)
    pairs = [(edge.source, edge.target) for edge in edges]
    return {
        "graph": found,
        "opening": opening,
        "cut": cut,
        "nodes": nodes,
        "edges": edges,
        "drawing": layers.lay_out([node.id for node in nodes], pairs, found.critical_path),
        "box": (layers.WIDTH, layers.HEIGHT),
    }


def review(visit: Visit) -> Context:
    waiting = ticket_page.in_review(visit.workspace, **visit.paging(_CARDS))
    marks = _badges(visit, (each for _, each in waiting))
    return {"waiting": waiting, "badges": marks, "size": _CARDS}


def questions(visit: Visit) -> Context:
    found = asking.questions(
        visit.workspace, all=bool(visit.get("all")), **visit.paging(_CARDS), **visit.filters
    )
    return {"found": found, "size": _CARDS}


def timeline(visit: Visit) -> Context:
    found = events.events(visit.workspace, newest_first=True, **visit.paging(_ROWS))
    rows = quick_search.rows(visit.workspace, {each.ticket for each in found.events if each.ticket})
    return {
        "entries": list(map(sentence, found.events)),
        "tickets": {row.id: row for row in rows},
        "total": found.total,
        "size": _ROWS,
    }


def jump(visit: Visit) -> Context:
    """The suggestions under Ctrl-K."""
    return {"tickets": quick_search.suggest(visit.workspace, visit.get("q") or "", _SUGGESTIONS)}


def missing(visit: Visit) -> Context:
    raise NotFound(f"there is no page at {visit.request.url.path}")


ROUTES: dict[str, Callable[[Visit], Context]] = {
    "/": overview,
    "/tickets": tickets,
    "/tickets/{ref:path}": ticket,
    "/board": board,
    "/tree": tree,
    "/graph": graph,
    "/review": review,
    "/questions": questions,
    "/timeline": timeline,
    "/jump": jump,
    "/{anything:path}": missing,
}
