"""`attach`: keeping a file with a ticket, and reading it back."""

import hashlib
from typing import Any, cast

from pydantic import ConfigDict, Field

from gitslop.errors import BadInput, NotFound
from gitslop.model import attachments
from gitslop.model.arguments import Ref
from gitslop.model.base import Actor, Model
from gitslop.model.events import Change, Event
from gitslop.model.text import credentials, limits
from gitslop.model.ticket import Ticket
from gitslop.store.tree import layout
from gitslop.tracker.core import screening
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import reads, writes

_NAMES_SHOWN = 20


class Attachment(Model):
    id: str = Field(description="Its event, which `redact` takes")
    name: str
    size: int | None = Field(description="In bytes; null if only its event has reached this clone")
    by: Actor
    at: str


class Attached(Model):
    ticket: Row
    attachment: Attachment


class AttachedFile(Attachment):
    model_config = ConfigDict(ser_json_bytes="base64")
    content: bytes = Field(description="In JSON, as URL-safe base64")


def _described(reader: Reader, ticket: Ticket, event: Event, name: str) -> Attachment:
    snapshot = reader.view.snapshot
    content = snapshot.content(layout.attachment_path(ticket.id, event["id"]))
    size = None if content is None else snapshot.repository.size(content)
    return Attachment(
        id=event["id"], name=name, size=size, by=Actor.of(event["actor"]), at=event["at"]
    )


def of_ticket(reader: Reader, ticket: Ticket) -> list[Attachment]:
    """List the ticket's attachments, the oldest first. `redact` leaves an empty file."""
    named = (
        (event, attachments.name_in(event)) for event in ticket.events if "attachment" in event
    )
    found = (_described(reader, ticket, event, name) for event, name in named if name)
    return [attachment for attachment in found if attachment.size != 0]


def _file(reader: Reader, ticket: Ticket, attachment: Attachment) -> bytes | None:
    snapshot = reader.view.snapshot
    content = snapshot.content(layout.attachment_path(ticket.id, attachment.id))
    return None if content is None else snapshot.repository.read(content)


@writes
def attach(writer: Writer, ref: Ref, content: bytes, *, name: str) -> Attached:
    """Keep these bytes with a ticket, under a safe form of the name."""
    if not content:
        raise BadInput("the file is empty, so there is nothing to attach")
    if len(content) > attachments.LARGEST:
        raise BadInput("the file is over the limit of 5 MiB; shorten it, or link to it")
    ticket = writer.find(ref)
    if not writer.workspace.allow_secret:
        # The name as given, since cutting it short could hide a credential from the check.
        for place, text in (("file's name", name), ("file", attachments.text_in(content))):
            if credential := next(credentials.found(text), None):
                raise screening.refusal(credential, place)
    name = attachments.safe_name(limits.checked_name(name, "file's name"))
    namesakes = [each for each in of_ticket(writer, ticket) if each.name == name]
    if not namesakes or _file(writer, ticket, namesakes[-1]) != content:
        # By the digest, `redact` finds the same file on other tickets.
        stored: dict[str, Any] = {"name": name, "sha256": hashlib.sha256(content).hexdigest()}
        ticket = writer.record(ticket.id, "ticket.attached", cast(Change, {"attachment": stored}))
        path = layout.attachment_path(ticket.id, ticket.events[-1]["id"])
        writer.transaction.add_files({path: content})
        namesakes = of_ticket(writer, ticket)
    return Attached(ticket=writer.row(ticket.id), attachment=namesakes[-1])


@reads
def attachment(reader: Reader, ref: Ref, name: str) -> AttachedFile:
    """Return the newest attachment of that name, or the one with that event id."""
    ticket = reader.find(ref)
    held = of_ticket(reader, ticket)
    fitting = [each for each in held if each.id == name or each.name == attachments.safe_name(name)]
    if not fitting:
        names = ", ".join([*dict.fromkeys(each.name for each in held)][-_NAMES_SHOWN:])
        raise NotFound(
            f"{reader.handle(ticket.id)} has no attachment {name!r}; it has {names or 'none'}"
        )
    content = _file(reader, ticket, fitting[-1])
    if content is None:
        raise NotFound(
            f"only the name of {fitting[-1].name} is in this clone; "
            f"the file comes once {fitting[-1].by} has run `git slop sync`"
        )
    return AttachedFile(**vars(fitting[-1]), content=content)
