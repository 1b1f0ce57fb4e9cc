"""What a ticket and its issue last exchanged, and what follows from that for either side.

Events with the field `issue` record it, without any text. For each part (the name, the details,
the state and each comment) they name our event, and give a digest of what the forge had then:

    e1  set name = "Fix login"
    e2  issue.parts.name = {ours = e1, theirs = 5d1f…}    the forge has "Fix login"
    e3  set name = "Fix logout"

Our side has changed, since e3 differs from e1. Theirs has if the title's digest is no longer 5d1f….
The two values are never compared with each other, so a forge that cuts our text causes no echo.
"""

import hashlib
from typing import Any, Literal, NamedTuple

from gitslop.model import ids, lifecycle
from gitslop.model.events import Change, Event, Exchanged, member_key, writes
from gitslop.model.registers import Write
from gitslop.model.text.redaction import PLACEHOLDER, is_blank
from gitslop.model.ticket import Ticket

TEXTS = ("name", "details_md")
# The forge doesn't say who edited an issue.
FORGE_ACTOR = "agent:forge"
# What agents get in place of the text of a ticket that `awaits_person`.
UNACCEPTED = "(an outsider's text, which no person has accepted)"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def label_digest(label: str) -> str:
    return digest(label.casefold())


def issue_state(state: object) -> Literal["open", "closed", "not_planned"]:
    return "closed" if state == "done" else "not_planned" if state == "dropped" else "open"


def marker(event: Event) -> str:
    """The name by which we know the issue or comment again that was made for this event."""
    return ids.derived_id("m", event["id"])


def is_of_issues(source: str) -> bool:
    """Whether an import with this source read a forge's issues."""
    return source.partition(":")[0] == "github"


def _opens(change: Change) -> bool:
    return dict(writes(change)).get("state", "draft") not in ("draft", *lifecycle.CLOSED)


def awaits_person(ticket: Ticket) -> bool:
    """Whether an outsider opened or reopened its issue, and nobody has opened it here since."""
    undone: set[str] = set()
    for event, _ in reversed(ticket.history("state")):
        if event.get("outsider"):
            return True
        if _opens(event) and "source" not in event and event["id"] not in undone:
            break
        if "undoes" in event:
            undone.update(event.get("replaces", ()))
    return False


def lets_agents_in(ticket: Ticket, change: Change) -> bool:
    return _opens(change) and awaits_person(ticket)


def closing(ticket: Ticket, state: str) -> Change:
    """The change that makes the ticket done or dropped, since its issue was closed."""
    change: Change = {"set": {"state": "done"}}
    if state == "dropped":
        change = {"set": {"state": "dropped", "reason": "Closed as not planned"}}
    if claim := ticket.active_claim:
        change["ends"] = claim["session"]
    return change


def own_comments(ticket: Ticket) -> list[Event]:
    """The comments that belong on the issue. A worker's notes have other verbs."""
    return [e for e in ticket.notes() if e["verb"] == "ticket.commented" and "source" not in e]


class Unsent(NamedTuple):
    """What the issue lacks."""

    creation: bool
    values: dict[str, Any]  # The name, details and state.
    labels: dict[str, bool]  # Whether to add or remove each.
    comments: list[Event]


class Mirror:
    def __init__(self, ticket: Ticket, start: int) -> None:
        """`start` is the position of the event that tied the ticket to its present issue."""
        self.ticket, self.start = ticket, ticket.events[start]
        self.claim: Event | None = None  # Its clone is sending, or died while it was.
        self.parts: dict[str, Exchanged] = {}
        self._stored: dict[str, Any] = {}
        for event in ticket.events[start:]:
            if issue := event.get("issue"):
                self._stored |= issue
                self.parts |= issue.get("parts", {})
                if "sender" in issue:
                    self.claim = event if issue["sender"] else None
        self.repository: str = self._stored["repository"]
        self.number: int | None = self._stored.get("number")
        self.updated: str = self._stored.get("updated", "")
        self.gone: str = self._stored.get("gone", "")
        self.labels = set(self._stored.get("labels", ()))
        self.ignored_labels = set(self._stored.get("ignored_labels", ()))
        self.was_published = self.start["verb"] == "issue.requested"

    @classmethod
    def of(cls, ticket: Ticket) -> "Mirror | None":
        starts = [n for n, e in enumerate(ticket.events) if "repository" in e.get("issue", ())]
        return cls(ticket, starts[-1]) if starts else None

    @property
    def url(self) -> str | None:
        added = (e.get("add", {}).get("aliases", ()) for e in self.ticket.events if "issue" in e)
        urls = [alias for aliases in added for alias in aliases if "://" in alias]
        return urls[-1] if urls and self.number else None

    def could_be_ours(self, author: str) -> bool:
        """Whether a clone ever set out to send as this user. Anyone can copy a marker."""
        claims = (event["issue"] for event in self.ticket.events if "issue" in event)
        return any(claim.get("user") in ("", author) for claim in claims)

    def shown(self, key: str) -> Write | None:
        return next(reversed(self.ticket.heads(key)), None)

    def exchanged(self, key: str) -> Write | None:
        ours = self.parts.get(key, {}).get("ours")
        return next((w for w in self.ticket.history(key) if w.event["id"] == ours), None)

    def claimed(self, key: str) -> Write | None:
        """The write that showed when the claim was made, and so may have been sent."""
        if self.claim is None:
            return None
        before = [event for event in self.ticket.events if event["clock"] < self.claim["clock"]]
        return next(reversed(Ticket(self.ticket.id, before).heads(key)), None)

    def has_changed(self, key: str) -> bool:
        """Whether the value here differs from the one that was last exchanged."""
        now, then = self.shown(key), self.exchanged(key)
        if now is None or is_of_issues(now.event.get("source", "")):
            return False
        if key == "state":
            return issue_state(now.value) != issue_state(then and then.value)
        return bool(now.value != (then and then.value))

    def held(self) -> list[Event]:
        """The texts from the forge that wait for a person. An edit takes the place of its text."""
        waiting = {part.get("held") for part in self.parts.values()}
        waiting -= {id for event in self.ticket.events for id in event.get("decides", ())}
        return [event for event in self.ticket.events if event["id"] in waiting and "held" in event]

    def unsent_labels(self) -> dict[str, bool]:
        sides = (
            side for e in self.ticket.events for side in (e.get("add", {}), e.get("remove", {}))
        )
        ever = {label_digest(name): name for side in sides for name in side.get("labels", ())}
        ours = {label_digest(name): name for name in self.ticket.members("labels")}
        # A redacted label is in no event any more, and stays on the issue.
        differing = (ours.keys() ^ self.labels) & ever.keys() - self.ignored_labels
        differing.discard(label_digest(str(self.ticket.get("scope", ""))))  # Nobody chose it.
        return {ours.get(each, ever[each]): each in ours for each in sorted(differing)}

    def label_changed_since_claim(self, name: str) -> bool:
        history = self.ticket.history(member_key("labels", name))
        return bool(self.claim and history and history[-1].event["clock"] > self.claim["clock"])

    def unsent(self) -> Unsent:
        ticket, creation = self.ticket, self.number is None
        if self.gone or (creation and ticket.name == PLACEHOLDER):
            return Unsent(False, {}, {}, [])
        # Until a person has chosen, the forge keeps its own value.
        undecided = {each.key for each in ticket.conflicts() if each.key in TEXTS}
        undecided |= {event["held"]["part"] for event in self.held()}
        values = {
            key: ticket.get(key, "")
            for key in (*TEXTS, "state")
            if creation or (self.has_changed(key) and key not in undecided)
            if ticket.get(key) != PLACEHOLDER
        }
        sent = {part.get("ours") for part in self.parts.values()}
        comments = [e for e in own_comments(ticket) if e["id"] not in sent and not is_blank(e)]
        return Unsent(creation, values, self.unsent_labels(), comments)

    def names(self) -> dict[str, list[str]]:
        """What the index finds the ticket by."""
        known_as = [f"{self.repository}#{self.number}"] if self.number else []
        is_due = self.claim or any(self.unsent())
        return {
            "issue": known_as + [marker(self.start)] * self.was_published,
            "unaccepted": [self.ticket.id] * awaits_person(self.ticket),
            "unsent": [self.repository] if is_due else [],
            "held": [event["id"] for event in self.held()[-1:] if self.ticket.live],
        }
