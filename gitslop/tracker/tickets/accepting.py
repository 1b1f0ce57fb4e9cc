"""Text from the forge that reaches no agent until a person accepts it."""

from collections.abc import Sequence
from typing import Literal

from gitslop.errors import Ambiguous, NotFound, Refused
from gitslop.model.base import Actor, Model
from gitslop.model.derived.mirror import TEXTS, Mirror, closing
from gitslop.model.events import Change, Event
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.tickets import inputs

Kind = Literal["comment", "name", "details", "state"]
_KINDS: dict[str, Kind] = {"name": "name", "details_md": "details", "state": "state"}


class Held(Model):
    id: str
    kind: Kind
    text: str
    by: Actor
    at: str


def _waiting(ticket: Ticket) -> list[Event]:
    mirror = Mirror.of(ticket)
    return mirror.held() if mirror else []


def held(reader: Reader, ticket: Ticket) -> list[Held]:
    """The texts that wait, if the caller is a person."""
    waiting = _waiting(ticket)
    return [
        Held(
            id=event["id"],
            kind=_KINDS.get(event["held"]["part"], "comment"),
            text=event["held"]["text"],
            by=Actor.of(event["actor"]),
            at=event["at"],
        )
        for event in (waiting if waiting and reader.workspace.is_person else ())
    ]


def _named(writer: Writer, ticket: Ticket, names: Sequence[str]) -> list[Event]:
    waiting, handle = _waiting(ticket), writer.handle(ticket.id)
    chosen: set[str] = set()
    for name in names:
        found = [e["id"] for e in waiting if name == "all" or (name and e["id"].startswith(name))]
        if not found:
            raise NotFound(
                f"no text that waits on {handle} is called {name!r}; it may have been edited "
                f"since. `git slop show {handle}` lists them"
            )
        if len(found) > 1 and name != "all":
            raise Ambiguous(f"{name!r} fits {', '.join(found)}; name one in full")
        chosen.update(found)
    return [event for event in waiting if event["id"] in chosen]


def decide(writer: Writer, ticket: Ticket, accept: Sequence[str], dismiss: Sequence[str]) -> None:
    """An accepted text is recorded again as the caller's own, which every version understands."""
    if not writer.workspace.is_person:
        raise Refused("only a person can accept or dismiss text from the forge; use `git slop ask`")
    dismissed = _named(writer, ticket, dismiss)
    for event in _named(writer, ticket, accept):
        if event in dismissed:
            continue
        part, text = event["held"]["part"], event["held"]["text"]
        change: Change = {"note": f"{Actor.of(event['actor'])} wrote: {text}", "comment": True}
        if part in TEXTS:
            change = inputs.change_of(ticket, {part: text or None})
        elif part == "state":
            change = closing(ticket, text) if ticket.live else {}
        writer.record(ticket.id, "issue.accepted", {**change, "decides": [event["id"]]})
    if dismissed:
        writer.record(ticket.id, "issue.dismissed", {"decides": [e["id"] for e in dismissed]})
