"""The forms for a new ticket and for editing one, and a ticket's attachments."""

from urllib.parse import quote

from starlette.responses import Response

from gitslop.errors import NotFound
from gitslop.model.ticket import DEFAULT_PRIORITY
from gitslop.tracker.bulk import seen
from gitslop.tracker.tickets import attaching
from gitslop.web.actions import ticket_fields
from gitslop.web.request import Context, Visit


def edit(visit: Visit) -> Context:
    """Without a ticket, the form creates one. Parameters such as `parent` then fill it in."""
    if not visit.acts:
        raise NotFound("a read-only console and a past view edit nothing")
    if "ref" not in visit.request.path_params:
        given = {key: text for key in ticket_fields.NEW if (text := visit.get(key))}
        texts = {"priority": str(DEFAULT_PRIORITY), **given}
        return {"ticket": None, "fields": ticket_fields.NEW, "texts": texts}
    row, values = seen.form(visit.workspace, visit.request.path_params["ref"], visit.basis)
    texts = {key: ticket_fields.as_text(key, value) for key, value in values.items()}
    return {"ticket": row, "fields": ticket_fields.EDITED, "texts": texts}


def attachment(visit: Visit) -> Response:
    """Always a download, so that a browser runs nothing in it as part of the console."""
    asked = visit.request.path_params
    found = attaching.attachment(visit.workspace, asked["ref"], asked["name"])
    disposition = f"attachment; filename*=UTF-8''{quote(found.name, safe='')}"
    return Response(
        found.content, 200, {"Content-Disposition": disposition}, "application/octet-stream"
    )
