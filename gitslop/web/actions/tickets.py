"""Creating and changing tickets, one at a time or several at once."""

from typing import Any, cast

from gitslop.errors import BadInput, Refused
from gitslop.model import fields
from gitslop.model.events import State
from gitslop.tracker.bulk import seen
from gitslop.tracker.bulk import undo as undoing
from gitslop.tracker.core.describe import counted
from gitslop.tracker.operation import Batch
from gitslop.tracker.tickets import attaching, editing
from gitslop.web.actions import ticket_fields
from gitslop.web.outcomes import Done, Form
from gitslop.web.request import Visit

# What the list can do to the selected tickets, besides moving them.
CHANGES = {
    "priority": "Set priority",
    "+labels": "Add labels",
    "-labels": "Remove labels",
    "owner": "Set owner",
    "parent": "Set parent",
    "type": "Set type",
    "due": "Set due date",
    "defer": "Defer until",
}


def new(visit: Visit, form: Form) -> Done:
    given = ticket_fields.changed(form, {})
    given.pop("name", None)
    row = editing.new(visit.workspace, form.text("name"), draft="draft" in form, **given)
    return Done(f"Created {row.handle}.", visit.ticket_url(row.id), can_undo=True)


def edit(visit: Visit, form: Form) -> Done:
    row, before = seen.form(visit.workspace, form.text("ref"), form.basis)
    changed = seen.edit(visit.workspace, row.id, form.basis, ticket_fields.changed(form, before))
    message = f"Saved {row.handle}." if changed else "Nothing was changed."
    return Done(message, visit.ticket_url(row.id), can_undo=True)


def _reported(visit: Visit, batch: Batch, message: str) -> Done:
    """A ticket that was refused is a warning, and all of them a refusal."""
    errors = [f"{each.ref}: {each.error}" for each in batch.results if each.error]
    if not batch.succeeded:
        raise Refused("\n".join(errors) if errors[1:] else batch.results[0].error)
    for error in errors:
        visit.workspace.warn(f"left as it was: {error}")
    only = batch.results[0].result.handle if len(batch.results) == 1 else None
    return Done(message.format(only or counted(batch.succeeded, "ticket")), can_undo=True)


def _move(visit: Visit, form: Form, refs: list[str], state: str, note: str | None) -> Done:
    batch = seen.move_each(visit.workspace, refs, form.basis, cast(State, state), note)
    return _reported(visit, batch, f"Moved {{}} to {state.replace('_', ' ')}.")


def move(visit: Visit, form: Form) -> Done:
    """The button that was pressed names the ticket and the state."""
    ref, _, state = form.required("move").partition(" ")
    return _move(visit, form, [ref], state, form.optional("note"))


def change_several(visit: Visit, form: Form) -> Done:
    refs, change, value = form.all("ticket"), form.required("change"), form.optional("value")
    if not refs:
        raise BadInput("no ticket is selected; tick some in the list")
    if change not in CHANGES:
        return _move(visit, form, refs, change, value)
    given: dict[str, Any]
    if change.endswith("labels"):
        given = {
            "labels": [change[0] + each for each in ticket_fields.items(form.required("value"))]
        }
    elif value is None and (clearing := fields.ARGUMENTS[change].cleared_by):
        given = {clearing: True}
    else:
        given = {change: value or ""}
    batch = seen.update_each(visit.workspace, refs, form.basis, **given)
    return _reported(visit, batch, "Changed {}.")


def attach(visit: Visit, form: Form) -> Done:
    if form.upload is None:
        raise BadInput("choose a file to attach")
    name, content = form.upload
    kept = attaching.attach(visit.workspace, form.text("ref"), content, name=name)
    return Done(f"Attached {kept.attachment.name} to {kept.ticket.handle}.")


def undo(visit: Visit, form: Form) -> Done:
    undone = undoing.undo(visit.workspace, form.required("commit"))
    for each in undone.left:
        visit.workspace.warn(f"{each.handle}: {each.why}")
    return Done(f"Took back the change to {counted(len(undone.tickets), 'ticket')}.")
