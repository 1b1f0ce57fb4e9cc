"""The address of each page."""

from collections.abc import Callable

from gitslop.errors import NotFound
from gitslop.web.pages import history, lists, overview, relations, review, ticket
from gitslop.web.request import Context, Visit


def missing(visit: Visit) -> Context:
    raise NotFound(f"there is no page at {visit.request.url.path}")


ROUTES: dict[str, Callable[[Visit], Context]] = {
    "/": overview.overview,
    "/tickets": lists.tickets,
    "/tickets/{ref:path}": ticket.ticket,
    "/board": lists.board,
    "/tree": relations.tree,
    "/graph": relations.graph,
    "/review": review.review,
    "/questions": history.questions,
    "/timeline": history.timeline,
    "/jump": lists.jump,
    "/{anything:path}": missing,
}
