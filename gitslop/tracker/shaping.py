"""Creating and changing tickets."""

from collections.abc import Sequence
from typing import Any, Unpack

from gitslop.errors import BadInput, Refused
from gitslop.model import ids, lifecycle, limits, slugs
from gitslop.model.base import Model
from gitslop.model.events import EDGE_FIELDS, State
from gitslop.model.ticket import DEFAULT_PRIORITY, Ticket
from gitslop.tracker import fields
from gitslop.tracker.fields import Changes, Fields
from gitslop.tracker.operation import each, hands_off, writes
from gitslop.tracker.rows import Row
from gitslop.tracker.writer import Writer


class Split(Model):
    parent: Row
    children: list[Row]


def _edge_targets(writer: Writer, ticket: Ticket, field: str, refs: list[str]) -> dict[str, bool]:
    # An edge to a ticket that can't be read can still be removed, by its full id.
    targets = {
        ref if ticket.has(field, ref) else writer.resolve(ref): add
        for ref, add in fields.signed(refs).items()
    }
    if targets.get(ticket.id):
        raise Refused(f"a ticket can't have a {field} link to itself; name another ticket")
    return targets


def _set_member(writer: Writer, ticket_id: str, field: str, member: str, present: bool) -> None:
    if change := fields.change_of(writer.view.ticket(ticket_id), {}, {field: {member: present}}):
        writer.record(ticket_id, "ticket.updated", change)


def _write(
    writer: Writer, ticket: Ticket, verb: str, given: dict[str, Any], base: dict[str, Any]
) -> None:
    members = {
        field: _edge_targets(writer, ticket, field, given.get(field, []))
        for field in (*EDGE_FIELDS, "blocks")
    }
    blocks = members.pop("blocks")
    members["labels"] = {
        limits.checked_name(label, "label"): add
        for label, add in fields.signed(given.get("labels", [])).items()
    }
    change = fields.change_of(ticket, base | fields.values(writer, ticket, given), members)
    if "state" in base:
        change.setdefault("set", {})["state"] = base["state"]
    if "progress" in given:
        if not given["progress"].strip():
            raise BadInput("the progress note is empty; say what happened")
        change["note"] = given["progress"]
    if change:
        writer.record(ticket.id, "ticket.noted" if list(change) == ["note"] else verb, change)
    # A block is stored on the ticket that waits, and a relation on either.
    for other, add in blocks.items():
        _set_member(writer, other, "blocked_by", ticket.id, add)
    for other, add in members["relates_to"].items():
        if not add and writer.rows([other]):
            _set_member(writer, other, "relates_to", ticket.id, False)


def create(writer: Writer, name: str, *, draft: bool = False, **given: Unpack[Fields]) -> Row:
    """Create a ticket."""
    ticket = Ticket(ids.random_id("t"), [])
    found = fields.expanded(given) | {"name": limits.checked_name(name)}
    if removal := next((label for label in found.get("labels", ()) if label[:1] == "-"), None):
        raise BadInput(f"the label {removal!r} begins with -, which means removal; drop the -")
    base = {"state": "draft" if draft else "open", "priority": DEFAULT_PRIORITY}
    if "slug" not in found:
        base["slug"] = fields.free_slug(writer, slugs.from_name(name))
    _write(writer, ticket, "ticket.created", found, base)
    return writer.row(ticket.id)


def _state_to_write(writer: Writer, ticket: Ticket, wanted: State) -> dict[str, Any]:
    if wanted == ticket.state and any(c.key == "state" for c in ticket.conflicts()):
        writer.refuse_if_displaced(ticket)
        return {"state": wanted}
    if wanted not in ("draft", "open"):
        raise BadInput(
            "--state takes draft or open; for the others use start, review, done or drop"
        )
    command = "draft" if wanted == "draft" else "undraft"
    lifecycle.target_of(command, ticket.state, writer.handle(ticket.id))
    return {} if wanted == ticket.state else {"state": wanted}


def change(writer: Writer, ref: str, **given: Unpack[Changes]) -> Row:
    """Change a ticket's fields, or add a progress note."""
    found = fields.expanded(given)
    if (
        all(value is False for key, value in found.items() if key != "adhoc")
        and "adhoc" not in found
    ):
        raise BadInput("nothing to change; see `git slop help update` for the fields")
    ticket = writer.find(ref)
    base = _state_to_write(writer, ticket, found["state"]) if "state" in found else {}
    _write(writer, ticket, "ticket.updated", found, base)
    return writer.row(ticket.id)


new = writes(create)
update = writes(change)
update_each = writes(each(change))


@writes
def split(writer: Writer, ref: str, names: Sequence[str]) -> Split:
    """Create children of a ticket, with its priority and labels."""
    parent = writer.find(ref)
    if isinstance(names, str) or not names:
        raise BadInput("give a list of names, one for each new ticket")
    labels = [f"+{label}" for label in parent.members("labels")]
    children = [
        create(writer, name, parent=parent.id, priority=parent.priority, labels=labels)
        for name in names
    ]
    return Split(parent=writer.row(parent.id), children=children)


@writes
def draft(writer: Writer, ref: str) -> Row:
    """Take an open ticket out of `ready` until it is better defined."""
    return change(writer, ref, state="draft")


@hands_off
def undraft(writer: Writer, ref: str) -> Row:
    """Make a draft an open ticket."""
    return change(writer, ref, state="open")
