"""What the tracker takes from someone who can't push it: from a branch, or from a fork's copy.

Such events may add to tickets and change them. They decide nothing that the team relies on: who
holds a ticket, what may land, what is finished, and how the project is set up.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, cast

from gitslop.errors import BadInput, SlopError
from gitslop.model import fields, ids, lifecycle, validation
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.derived import mirror
from gitslop.model.events import SET_FIELDS, Event, position, writes
from gitslop.model.text import credentials, limits, slugs
from gitslop.model.ticket import Ticket
from gitslop.store.tree import codec, layout
from gitslop.store.tree.snapshot import Snapshot, changed_files, readable_log
from gitslop.tracker.core.describe import brief
from gitslop.tracker.core.writer import Writer

_LOG_ID = re.compile(f"{ids.TICKET_ID}|{ids.PROJECT}")
_EVENT_ID = re.compile(f"e-[{ids.ALPHABET}]{{{ids.LENGTH}}}")
# A clock near the largest integer would leave no number for the ticket's next event.
_HIGHEST_CLOCK = 2**32
_LANDING_KEYS = ("landing", "reverted")
_OF_THE_BRIDGE = ("issue", "held", "decides", "outsider")
_OPEN_TABLES = ("answer", "commit", "found", "meta", "pending", "request", "tick", "work")


class Verdict(NamedTuple):
    log: str
    offered: Event
    taken: Event | None  # What is stored for it, which may be a weaker event.
    remark: str | None  # Why it is left out, or how it was weakened.

    @property
    def id(self) -> str:
        return self.offered["id"]

    def __str__(self) -> str:
        return f"{brief(self.offered['verb'])} on {ids.handle(self.log)}: {self.remark}"


def well_formed(log_id: str, value: Any) -> Event:
    """Return the value as an event that a command could have written, or raise `ValueError`."""
    (event,) = validation.checked([value])
    if not (_LOG_ID.fullmatch(log_id) and _EVENT_ID.fullmatch(event["id"])):
        raise ValueError("it has an invalid id")
    if event["clock"] not in range(_HIGHEST_CLOCK):
        raise ValueError("its clock is out of range")
    values = event.get("set", {})
    try:
        limits.check_texts(event)
        if "name" in values:
            limits.checked_name(values["name"])
        if "slug" in values and not event.get("redacted"):
            slugs.checked(values["slug"])
        # JSON has values that TOML would change, such as null.
        if codec.decode_log(codec.encode_log([event]))[0] != [event]:
            raise ValueError("it holds a value that can't be stored")
    except (BadInput, codec.Unreadable, OverflowError) as error:
        raise ValueError(brief(str(error), 200)) from None
    return event


def logs_beyond(copy: Snapshot, other: Snapshot) -> Iterator[tuple[str, list[Event] | None]]:
    """Yield each log of `copy` that differs from the other's. A damaged one has no events."""
    for path, _, entry in changed_files(copy.repository, other.tree, copy.tree):
        log_id, name = layout.locate(path)
        if log_id and entry and name == layout.LOG:
            log = readable_log(copy.repository, entry)
            yield log_id, log[0] if log else None


def _is_open_key(log_id: str, key: str) -> bool:
    if log_id == ids.PROJECT:
        return key.startswith("memory.") and not key.startswith("memory.role:")
    if key in fields.VALUES:
        return key not in ("approval", *_LANDING_KEYS)
    return key.partition(":")[0] in SET_FIELDS or key.partition(".")[0] in _OPEN_TABLES


def _is_landing(event: Event) -> bool:
    """Whether it only says what a scan found. Each clone finds that in its own base branch."""
    about_landing = "rests_on" in event or any(key in _LANDING_KEYS for key, _ in writes(event))
    return about_landing and event["actor"] == TRACKER_ACTOR


def _displaces(held: Ticket, claim: Event) -> bool:
    """Whether the claim is a second one of a session, or would end a confirmed session's work."""
    confirmed = [other for other in held.claims if other["claim"]["confirmed"]]
    at_work = held.active_claim if held.state == "in_progress" else None
    return any(other["session"] == claim.get("session") for other in held.claims) or any(
        other["id"] in claim.get("replaces", ())
        or (other is at_work and other["session"] == claim["claim"].get("after"))
        for other in confirmed
    )


def _forbidden(held: Ticket, known: set[str], event: Event) -> str | None:
    """Name what the event does that only a clone with write access may do."""
    closes = {w.event["id"] for w in held.history("state") if w.value in lifecycle.CLOSED}
    keys = [key for key, _ in writes(event)]
    if "state" in keys and not closes.isdisjoint(event.get("replaces", ())):
        return "reopen a ticket"
    if event["verb"].startswith("issue.") or not event.keys().isdisjoint(_OF_THE_BRIDGE):
        return "speak for the forge"
    if mirror.lets_agents_in(held, event):
        return "open an outsider's issue to agents"
    if "check" in event:
        return "record a check"
    if "rests_on" in event:
        return "land work"
    if not known.isdisjoint(event.get("redacts", ())):
        return "redact what the team has"
    if "claim" in event and _displaces(held, event):
        return "take over a claim"
    return next((f"set {brief(key)}" for key in keys if not _is_open_key(held.id, key)), None)


def stand_in_id(close_id: str) -> str:
    return ids.derived_id("e", close_id, "unconfirmed")


def _instead_of_closing(close: Event) -> tuple[Event, str]:
    """Return an event that leaves the close to a person. With its own id, it hides no original."""
    values, stand_in = dict(close["set"]), close.copy()
    stand_in["id"] = stand_in_id(close["id"])
    stand_in.pop("ends", None)
    if values.pop("state") == "done":
        stand_in |= {"verb": "review.requested", "set": {**values, "state": "review"}}
        return stand_in, "it arrives as a request for review"
    question = f"Drop this ticket? {values.pop('reason', '')}".strip()
    stand_in |= {"verb": "question.asked", "set": values, "question": {"text": question}}
    return stand_in, "it arrives as a question"


def _verdict(held: Ticket, known: set[str], event: Event) -> Verdict:
    if action := _forbidden(held, known, event):
        return Verdict(held.id, event, None, f"only a clone that can push the tracker may {action}")
    taken, remark = cast(Event, credentials.masked_within(event)), None
    if taken != event:
        remark = "a credential in it is masked"
    if "claim" in taken:
        taken["claim"]["confirmed"] = False
        taken["claim"].pop("runner", None)  # It would tell our runners to take over and land.
    # A ticket that the team has never seen may arrive closed.
    if known and taken.get("set", {}).get("state") in lifecycle.CLOSED:
        taken, remark = _instead_of_closing(taken)
    return Verdict(held.id, event, taken, remark)


def judged(held: Ticket, offered: Iterable[Event]) -> list[Verdict]:
    """Judge the well-formed events that `held` lacks. None can replace an event that it has."""
    known = {event["id"] for event in held.events}
    new = {e["id"]: e for e in offered if e["id"] not in known and not _is_landing(e)}
    verdicts = (_verdict(held, known, event) for event in sorted(new.values(), key=position))
    return [each for each in verdicts if each.taken is None or each.taken["id"] not in known]


def lacks_ticket(tracker: Snapshot, log_id: str, offered: Iterable[Event]) -> bool:
    """Whether the events are about a ticket that neither they nor the tracker have created."""
    is_named = any("name" in event.get("set", {}) for event in offered)
    return not (is_named or log_id == ids.PROJECT or tracker.content(layout.log_path(log_id)))


def _take(writer: Writer, log_id: str, offered: list[Event]) -> list[Verdict]:
    verdicts: list[Verdict] = []
    try:
        verdicts = judged(writer.view.ticket(log_id), offered)
        writer.transaction.add(log_id, [each.taken for each in verdicts if each.taken])
    except SlopError as error:  # The log is full, or damaged.
        refused = [each.offered for each in verdicts] or offered
        return [Verdict(log_id, event, None, str(error)) for event in refused]
    return verdicts


def take(writer: Writer, offered: Mapping[str, list[Event]]) -> list[Verdict]:
    """Add to each log what it may take of its well-formed events."""
    verdicts = [each for id, events in offered.items() for each in _take(writer, id, events)]
    # Not `writer.propagate`: links that form a cycle together are kept, as in a merge.
    writer.index.propagate()
    return verdicts
