"""`redact`: taking an event's text back."""

from contextlib import suppress

from pydantic import Field

from gitslop.errors import Ambiguous, BadInput, NotFound, RemoteFailed
from gitslop.git import run
from gitslop.git.remote import REF
from gitslop.model import limits, redaction
from gitslop.model.base import Model
from gitslop.model.events import Event
from gitslop.store import codec
from gitslop.store.snapshot import Snapshot
from gitslop.tracker import journal, publishing, transactions, turns
from gitslop.tracker.reader import Reader
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer

_SHORTEST_PREFIX = len("e-") + 4
_CANDIDATES_SHOWN = 10
# Shorter texts recur by chance.
_SHORTEST_ECHO = 8


class Redacted(Model):
    event: str
    ticket: str = Field(description="A ticket's id, or `project`")
    redacted: list[str] = Field(description="The event, and those into which its text was copied")
    still_in: list[str] = Field(description="Other events of the ticket that hold the same text")
    was_published: bool = Field(description="Whether the remote's history holds the event")


def _locate(reader: Reader, prefix: str) -> tuple[str, str]:
    limits.check_texts(prefix, "event id")
    found = journal.locate(reader, prefix) if len(prefix) >= _SHORTEST_PREFIX else []
    if not found:
        raise NotFound(
            f"no event is called {prefix!r}; `git slop events --ticket REF` lists a ticket's ids"
        )
    if len(found) > 1:
        listed = "".join(f"\n  {id} of {log}" for log, id in found[:_CANDIDATES_SHOWN])
        raise Ambiguous(f"{prefix!r} fits {len(found)} events; name one in full:{listed}")
    return found[0]


def _is_published(workspace: Workspace, log_id: str, event_id: str) -> bool:
    fetched = workspace.store.tips()[1]
    try:
        events = Snapshot(workspace.store.repository, fetched).log(log_id)[0] if fetched else []
    except codec.Unreadable:
        return True
    return any(event["id"] == event_id for event in events)


def _swap(writer: Writer, log_id: str, event_id: str) -> tuple[Redacted, list[Event]]:
    log = writer.view.ticket(log_id).events
    event = next(each for each in log if each["id"] == event_id)
    texts = redaction.removable(event)
    swapped_ids = [each["id"] for each in (event, *redaction.copies(event, log))]
    if not event.get("redacted"):
        if not texts:
            raise BadInput(f"{event_id} holds no text of its own; redact the event that wrote it")
        ticket = writer.draft.add(log_id, redaction.stubs(log, swapped_ids), past_limit=True)
        note = ticket.next_event("event.redacted", writer.workspace.actor, {"redacts": swapped_ids})
        writer.draft.journal.clear()
        log = writer.draft.add(log_id, [note], past_limit=True).events
    kept = redaction.removable(next(each for each in log if each["id"] == event_id))
    if kept:
        writer.warn(
            f"a label or key of {event_id} stays, since other events of the ticket write it too; "
            "if it is secret, redact those as well"
        )
    telling = [text for text in texts - kept if len(text) >= _SHORTEST_ECHO]
    result = Redacted(
        event=event_id,
        ticket=log_id,
        redacted=swapped_ids,
        still_in=[
            other["id"]
            for other in log
            if any(text in held for held in redaction.texts(other) for text in telling)
        ],
        was_published=_is_published(writer.workspace, log_id, event_id),
    )
    return result, [each for each in log if each.get("redacted")]


def redact(workspace: Workspace, event: str) -> Redacted:
    """Remove an event's text from every view, export and clone. Published history keeps it."""
    if workspace.remote and not workspace.offline:
        with suppress(RemoteFailed):  # Publishing will say so.
            publishing.fetch(workspace, workspace.remote)
    log_id, event_id = transactions.read(workspace, lambda reader: _locate(reader, event.lower()))
    # No push of the old commits may be under way.
    with turns.network_turn(workspace):
        result, stubs = transactions.write(workspace, lambda w: _swap(w, log_id, event_id))
        workspace.store.scrub({log_id: stubs})
    # So that `git gc` can drop the old commits.
    run.attempt(workspace.location, "reflog", "expire", "--expire-unreachable=now", REF)
    if result.still_in:
        workspace.warn(f"the same text is in {', '.join(result.still_in)}; redact those too")
    publishing.try_to_publish(workspace)
    return result
