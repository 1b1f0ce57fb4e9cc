"""What a ticket's own events ask of people: its questions, conflicts and last failure.

The index keeps these, so that they are counted and chosen without reading any log.
"""

import unicodedata
from typing import NamedTuple

from gitslop.model.base import split_actor
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket

# In place of a name: whoever owns the ticket or works on it.
ITS_PEOPLE = ""


class Entry(NamedTuple):
    ticket: str
    kind: str  # conflict, failure, question, or past_question once it no longer waits
    item: str  # An event's id, or the key that is in conflict.
    person: str  # Whose it is. An item has an entry for each person.
    since: str


def person(actor: str) -> str:
    """The form in which names are compared: without kind or case."""
    return unicodedata.normalize("NFC", split_actor(actor)[1]).casefold()


def _ends_failure(event: Event) -> bool:
    """Whether the work has moved on since a failure, or a person has responded to it."""
    values = event.get("set", {})
    return (
        ("check" in event and not event["check"]["exit_code"])
        or event["verb"] == "session.excused"  # The runner's set-up was at fault.
        or "head" in values
        or values.get("state") in ("review", "done", "dropped")
        or any(key.startswith("answer.") for key in values)
        or ("comment" in event and split_actor(event["actor"])[0] == "human")
    )


def last_failure(ticket: Ticket) -> Event | None:
    """The failed attempt of a runner, or failed check of work in review, that still stands."""
    reviewed = ticket.get("head") if ticket.state == "review" else None
    for event in ticket.events[::-1]:
        check = event.get("check")
        if "failure" in event or (check and check["exit_code"] and check["commit"] == reviewed):
            return event
        if _ends_failure(event):
            break
    return None


def entries(ticket: Ticket) -> list[Entry]:
    found = []
    for key, writes in ticket.conflicts():
        since = max(write.event["at"] for write in writes)
        people = {ITS_PEOPLE, *(person(write.event["actor"]) for write in writes)}
        found += [Entry(ticket.id, "conflict", key, each, since) for each in people]
    for asked in ticket.questions():
        waits = ticket.live and ticket.get(f"answer.{asked['id']}") is None
        kind, to = "question" if waits else "past_question", asked["question"].get("to", ITS_PEOPLE)
        found.append(Entry(ticket.id, kind, asked["id"], person(to), asked["at"]))
    if ticket.live and ticket.claims and (failed := last_failure(ticket)):
        found.append(Entry(ticket.id, "failure", failed["id"], ITS_PEOPLE, failed["at"]))
    return found
