"""`/api/`: the JSON that the commands print, with their flags as parameters."""

from collections.abc import Callable

from gitslop.errors import NotFound
from gitslop.model.base import Model
from gitslop.tracker import (
    diff,
    events,
    graph,
    listing,
    memory,
    questions,
    search,
    show,
    status,
    why,
)
from gitslop.tracker.workspace import Workspace
from gitslop.web import parameters
from gitslop.web.visit import Visit

_KNOWN: dict[str, Callable[..., Model]] = {
    "/api/status": status.status,
    "/api/ready": listing.ready,
    "/api/tickets": listing.list_tickets,
    "/api/tickets/{ref:path}": show.show,
    "/api/why/{ref:path}": why.why,
    "/api/search": search.search,
    "/api/questions": questions.questions,
    "/api/memories": memory.memories,
    "/api/events": events.events,
    "/api/diff": diff.diff,
    "/api/graph": graph.graph,
}


def missing(workspace: Workspace, ref: str) -> Model:
    raise NotFound(f"there is no /api/{ref}; there are {', '.join(_KNOWN)}".replace(":path", ""))


ROUTES = _KNOWN | {"/api/{ref:path}": missing}


def answer(visit: Visit, operation: Callable[..., Model]) -> str:
    given = visit.request.query_params.multi_items()
    if "ref" in visit.request.path_params:
        given.append(("ref", visit.request.path_params["ref"]))
    return operation(visit.workspace, **parameters.arguments(operation, given)).model_dump_json()
