"""`settle`: choosing between values that clones gave one field without seeing each other."""

from typing import Annotated, Any

from gitslop.errors import BadInput, Refused
from gitslop.model import ids, lifecycle
from gitslop.model.arguments import Arg, Ref
from gitslop.model.base import Model
from gitslop.model.events import Change
from gitslop.model.registers import Write
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import refresh
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import operation, writes
from gitslop.tracker.tickets import conflicts, inputs, plans

_OF_THE_PROJECT = ("memory.", "setting.")


class Settled(Model):
    ticket: Row | None
    field: str
    value: Any


def _chosen(ticket: Ticket, name: str, field: str, keep: int) -> Write:
    rivals = dict(ticket.conflicts())
    if field not in rivals:
        advice = f"its conflicts are {', '.join(rivals)}" if rivals else "nothing is left to do"
        raise Refused(f"{name} has no conflict over {field!r}; {advice}")
    if not 1 <= keep <= len(rivals[field]):
        raise BadInput(f"there is no value {keep}; choose 1 to {len(rivals[field])}")
    return rivals[field][keep - 1]


def obstacle(reader: Reader, ticket: Ticket, field: str, value: Any) -> str | None:
    """Say why a value that doesn't show at present can't be kept, if it can't."""
    if field == "state" and (ticket.live or value not in lifecycle.CLOSED):
        return (
            f"{reader.handle(ticket.id)} is {ticket.state}, and only its own command can make it "
            f"{value}; use start, stop, review, done, drop or reopen"
        )
    if field == "slug" and value and inputs.free_slug(reader, value) != value:
        return f"another ticket has the slug {value} now; keep a different one"
    return None


def record_settle(writer: Writer, ref: str, field: str, keep: int) -> Settled:
    shared = ref == ids.PROJECT and field.startswith(_OF_THE_PROJECT)
    ticket = writer.project() if shared else writer.find(ref)
    name = writer.handle(ticket.id)
    writer.refuse_if_displaced(ticket)
    value = _chosen(ticket, name, field, keep).value
    change: Change = {"unset": [field]} if value is None else {"set": {field: value}}
    if keep > 1 and (why := obstacle(writer, ticket, field, value)):
        raise Refused(why)
    if field == "plan" and value:
        plans.set_steps(writer, ticket, value)
    else:
        writer.record(ticket.id, "conflict.settled", change)
    return Settled(
        ticket=None if shared else writer.row(ticket.id),
        field=field,
        value=conflicts.decoded(field, value),
    )


def follow_up(workspace: Workspace, field: str) -> None:
    if field == "setting.base_branch":
        refresh.rescan(workspace)


@operation
def settle(
    workspace: Workspace,
    ref: Ref,
    field: Annotated[str, Arg("As `show` and `status` name it", "FIELD")],
    keep: Annotated[int, Arg("Keep the Nth value listed", "[N]")] = 1,
) -> Settled:
    """Choose between values that clones set at once.

    Without N it keeps the first value, which is the one that shows. For a memory or a setting, REF
    is `project`. Setting the field in any other way settles it too.
    """
    settled = writes(record_settle)(workspace, ref, field, keep)
    follow_up(workspace, field)
    return settled
