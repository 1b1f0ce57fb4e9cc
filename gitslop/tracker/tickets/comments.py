"""`comment`. core/unread.py keeps track of which comments the worker has seen."""

from typing import Annotated

from gitslop.model.arguments import Arg, Ref
from gitslop.model.base import Actor, Model
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.unread import Inbox, News
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import reads, writes
from gitslop.tracker.tickets import inputs


class Commented(Model):
    ticket: Row
    id: str
    worker: Actor | None


@writes
def comment(
    writer: Writer,
    ref: Ref,
    text: Annotated[str, Arg("The message; - reads stdin", "TEXT", stdin="text")],
) -> Commented:
    """Send a message to whoever works, or will work, on a ticket.

    The worker's next command on that ticket shows it. If it is a person's, their `review` or `done`
    stops once to show it.
    """
    note = inputs.said(text, "comment")
    ticket = writer.record(writer.find(ref).id, "ticket.commented", {"note": note, "comment": True})
    row, claim = writer.row(ticket.id), ticket.active_claim
    if not ticket.live:
        writer.warn(f"{row.handle} is {row.state}, so no worker gets this unless it is reopened")
    return Commented(
        ticket=row, id=ticket.events[-1]["id"], worker=claim and Actor.of(claim["actor"])
    )


@reads
def unread(reader: Reader, ref: str) -> list[News]:
    """Return the news that the caller's session hasn't seen, for a runner to pass to its agent."""
    ticket = reader.view.ticket(reader.resolve(ref))
    if not reader.holds(ticket):
        return []
    return Inbox(reader.workspace, ticket).unread(reader.handle(ticket.id))


@reads
def mark_read(reader: Reader, ref: str, passed_on: list[News]) -> None:
    """Record that the caller's session has been shown this news."""
    ticket = reader.view.ticket(reader.resolve(ref))
    if reader.holds(ticket):
        Inbox(reader.workspace, ticket).mark(id for news in passed_on for id in news.events)
