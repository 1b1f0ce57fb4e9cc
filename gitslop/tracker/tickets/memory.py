"""Notes for later sessions: a ticket's scratchpad, and the project's memory."""

from typing import Annotated

from gitslop.errors import BadInput, NotFound
from gitslop.model import ids
from gitslop.model.arguments import Arg, Limit, Offset, Ref
from gitslop.model.base import Actor, Model
from gitslop.model.text import limits
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page, page
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import operation, reads, writes
from gitslop.tracker.tickets import inputs

Key = Annotated[str, Arg("A short name for the fact", "KEY")]


class Scratchpad(Model):
    ticket: Row
    text: str


class Memory(Model):
    key: str
    text: str
    by: Actor
    at: str


class Memories(Listing):
    entry_fields = ("memories",)

    memories: list[Memory]
    total: int


def scratch_parts(ticket: Ticket) -> list[str]:
    """The scratchpad's pieces, oldest first. An append replaces nothing, so none is ever lost."""
    return [write.value for write in ticket.heads("scratch") if write.value]


def scratchpad(ticket: Ticket) -> str:
    parts = scratch_parts(ticket)
    return "\n".join([*(part.removesuffix("\n") for part in parts[:-1]), *parts[-1:]])


@reads
def _read_scratch(reader: Reader, ref: str) -> Scratchpad:
    ticket = reader.find(ref)
    return Scratchpad(ticket=reader.row(ticket.id), text=scratchpad(ticket))


@writes
def _write_scratch(writer: Writer, ref: str, text: str, append: bool) -> Scratchpad:
    ticket = writer.find(ref)
    if append:
        text = inputs.said(text, "text to append")
        ticket = writer.record(
            ticket.id, "scratch.appended", {"set": {"scratch": text}}, replacing=False
        )
    elif text != scratchpad(ticket):
        writer.refuse_if_displaced(ticket)
        ticket = writer.record(
            ticket.id, "scratch.set", {"set": {"scratch": text}} if text else {"unset": ["scratch"]}
        )
    return Scratchpad(ticket=writer.row(ticket.id), text=scratchpad(ticket))


@operation
def scratch(
    workspace: Workspace,
    ref: Ref,
    text: Annotated[str | None, Arg("The new notes; - reads stdin", "[TEXT]", stdin="text")] = None,
    *,
    append: Annotated[bool, Arg("Add to the notes that are there")] = False,
) -> Scratchpad:
    """Read or write a ticket's working notes.

    Without TEXT it prints them, and an empty TEXT clears them. Appends made at the same time, on
    any clones, are all kept.
    """
    if text is not None:
        return _write_scratch(workspace, ref, text, append)
    if append:
        raise BadInput("there is nothing to append; give the text, or - for stdin")
    return _read_scratch(workspace, ref)


def _memory(project: Ticket, key: str) -> Memory:
    kept = (write for write in project.heads(f"memory.{key}")[::-1] if write.value is not None)
    if (latest := next(kept, None)) is None:
        raise NotFound(f"nothing is remembered as {key!r}; `git slop memories` lists the keys")
    event, text = latest
    return Memory(key=key, text=str(text), by=Actor.of(event["actor"]), at=event["at"])


def memories_of(project: Ticket) -> list[Memory]:
    """The project's facts, sorted by key."""
    return [_memory(project, key) for key in project.table("memory")]


@writes
def remember(
    writer: Writer,
    key: Key,
    text: Annotated[str, Arg("The fact; - reads stdin", "TEXT", stdin="text")],
) -> Memory:
    """Add to the project's memory.

    Context packs hold it, in full where it bears on the ticket or the memory is small. The key
    role:NAME adds to `instructions --role NAME` instead.
    """
    values = {f"memory.{limits.checked_name(key, 'key')}": inputs.said(text, "memory")}
    if change := inputs.change_of(writer.project(), values):
        writer.record(ids.PROJECT, "memory.set", change)
    return _memory(writer.project(), key)


@writes
def forget(writer: Writer, key: Key) -> Memory:
    """Remove from the project's memory.

    The text stays in the tracker's history; `redact` removes it from there.
    """
    forgotten = _memory(writer.project(), limits.checked_name(key, "key"))
    writer.record(ids.PROJECT, "memory.forgotten", {"unset": [f"memory.{key}"]})
    return forgotten


@reads
def memories(
    reader: Reader,
    key: Annotated[str | None, Arg("Only this fact", "[KEY]")] = None,
    *,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Memories:
    """List the project's memory."""
    check_page(limit, offset)
    project = reader.project()
    found = memories_of(project) if key is None else [_memory(project, key)]
    return Memories(memories=page(found, limit, offset), total=len(found))
