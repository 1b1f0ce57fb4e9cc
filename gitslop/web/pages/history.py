"""Questions with their decisions, and the timeline."""

from gitslop.tracker.tickets import questions as asking
from gitslop.tracker.views.console import as_of, quick_search
from gitslop.tracker.views.history import events
from gitslop.web.display.timeline import sentence
from gitslop.web.pages.shared import CARDS, ROWS
from gitslop.web.request import Context, Visit


def questions(visit: Visit) -> Context:
    found = asking.questions(
        visit.workspace, all=visit.is_on("all"), **visit.paging(CARDS), **visit.filters
    )
    return {"found": found, "size": CARDS}


def timeline(visit: Visit) -> Context:
    later = as_of.events_since(visit.workspace, visit.get("at"))
    offset = later + visit.paging(ROWS)["offset"]
    found = events.events(visit.workspace, newest_first=True, limit=ROWS, offset=offset)
    rows = quick_search.rows(visit.workspace, {each.ticket for each in found.events if each.ticket})
    return {
        "entries": list(map(sentence, found.events)),
        "tickets": {row.id: row for row in rows},
        "total": found.total - later,
        "size": ROWS,
    }
