"""One ticket's page."""

from gitslop.tracker.views.console import ticket_page
from gitslop.web.display.timeline import sentence
from gitslop.web.pages.shared import badges_of
from gitslop.web.request import Context, Visit

_RELATED = 12
_EVENTS = 30


def ticket(visit: Visit) -> Context:
    # Each page of a timeline repeats the whole ticket, which would make a snapshot swell.
    size = visit.most(_EVENTS) if visit.console.snapshot_at else _EVENTS
    found = ticket_page.read(
        visit.workspace,
        visit.request.path_params["ref"],
        at=visit.get("at"),
        related=visit.most(_RELATED),
        **visit.paging(size),
    )
    badge = badges_of(visit, [found.ticket]).get(found.ticket.id) if visit.acts else None
    return {
        "file": found,
        "badge": badge,
        "entries": list(map(sentence, found.events)),
        "size": size,
    }
