"""The address of each page."""

from collections.abc import Callable

from starlette.responses import Response

from gitslop.errors import NotFound
from gitslop.web.pages import editing, fleet, history, lists, overview, relations, review, ticket
from gitslop.web.pages.shared import rewound
from gitslop.web.request import Context, Visit


def missing(visit: Visit) -> Context:
    raise NotFound(f"there is no page at {visit.request.url.path}")


ROUTES: dict[str, Callable[[Visit], Context | Response]] = {
    "/": overview.overview,
    "/tickets": lists.tickets,
    "/tickets/{ref:path}": ticket.ticket,
    "/new": editing.edit,
    "/edit/{ref:path}": editing.edit,
    "/attachments/{ref}/{name}": editing.attachment,
    "/board": rewound(lists.board),
    "/tree": rewound(relations.tree),
    "/graph": rewound(relations.graph),
    "/review": review.review,
    "/review/{ref:path}": review.open_review,
    "/diff/{ref}": review.diff,
    "/fleet": fleet.fleet,
    "/notices": fleet.notices,
    "/questions": rewound(history.questions),
    "/timeline": history.timeline,
    "/jump": lists.jump,
    "/{anything:path}": missing,
}

# What a page shows besides the tracker. It is updated whenever that changes too.
ALSO_FOLLOWS: dict[object, Callable[[Visit], object]] = {
    review.diff: review.job_progress,
    fleet.fleet: fleet.lanes_progress,
}
# The pages that can show the past. The others aren't told of `at`.
WITH_A_PAST = {"tickets", "ticket", "board", "tree", "graph", "questions", "timeline", "jump"}
