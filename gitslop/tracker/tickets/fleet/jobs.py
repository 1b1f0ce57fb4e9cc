"""A job is a ticket that a runner has claimed. This reads what has become of it since."""

from typing import NamedTuple

from gitslop.errors import SlopError
from gitslop.model import lifecycle
from gitslop.model.base import Actor
from gitslop.model.events import Change, Event
from gitslop.model.text import limits
from gitslop.model.ticket import Ticket
from gitslop.store.tree import layout
from gitslop.tracker.core.listing import selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.unread import SPEC_KEYS
from gitslop.tracker.operation import reads

# The room in a ticket's log that one attempt may need.
_ROOM_BYTES = 64 * 1024
AFTER_FAILURES = "What should be done differently? An answer starts a new round of attempts."
_FRESH_STARTS = ("ticket.reopened", "session.excused")


class Lost(SlopError):
    """The ticket is no longer this session's. The message says what became of it."""


class Job(NamedTuple):
    row: Row  # As it was when it was claimed.
    session: str
    branch: str


class JobState(NamedTuple):
    """A ticket as the job's session finds it now."""

    ticket: Ticket
    row: Row
    session: str
    obstacles: list[str]
    full: bool  # Its log has room for little more than changes of state.

    @property
    def held(self) -> bool:
        claim = self.ticket.active_claim
        return claim is not None and claim["session"] == self.session

    @property
    def loss(self) -> str | None:
        """How the ticket was taken away. An agent that stops or closes it hasn't lost it."""
        ticket, last = self.ticket, self.ticket.state_event
        if self.held or not last:
            return None
        if ticket.claim_chain[-1]["session"] != self.session:
            return f"taken over by {Actor.of(ticket.claim_chain[-1]['actor'])}"
        if last.get("session") == self.session and "landing" not in last.get("set", {}):
            return None
        what = {"done": "finished", "dropped": "dropped"}.get(ticket.state, "stopped")
        return f"{what} by {Actor.of(last['actor'])}"

    @property
    def spec_events(self) -> frozenset[str]:
        """The ids of the events in which anyone but this session wrote the spec."""
        events = (write.event for key in SPEC_KEYS for write in self.ticket.history(key))
        return frozenset(event["id"] for event in events if event.get("session") != self.session)

    @property
    def asked(self) -> bool:
        return any(event.get("session") == self.session for event in self.ticket.questions())

    @property
    def resumes_after_question(self) -> bool:
        """Whether the session before this one ended because its agent had asked something."""
        ticket = self.ticket
        before = ticket.claim_chain[-1]["claim"].get("after")
        ends = [event["clock"] for event in ticket.events if before and event.get("ends") == before]
        return any(
            asked["clock"] < end < answer.event["clock"]
            for asked in ticket.questions()
            if asked.get("session") == before and not is_after_failures(asked)
            for answer in ticket.heads(f"answer.{asked['id']}")
            for end in ends
        )

    def wrote(self, key: str) -> Event | None:
        """The event by which this session gave the field its present value, if it did."""
        for event, value in self.ticket.heads(key)[-1:]:
            if value is not None and event.get("session") == self.session:
                return event
        return None

    @property
    def declared_done(self) -> bool:
        """Whether the agent ran `done`, which under a runner only notes the outcome."""
        event = self.wrote("outcome")
        return event is not None and event["verb"] == "ticket.noted"

    @property
    def declared_finished(self) -> bool:
        return self.ticket.state in ("review", "done", "dropped") or self.declared_done

    @property
    def retraction(self) -> Change:
        """The change that takes back the agent's `review`, `done` or `drop`."""
        change, rework = Change(), lifecycle.MOVES["rework"]
        if declared := [key for key in ("outcome", "reason") if self.wrote(key)]:
            change["unset"] = declared
        if self.ticket.state in rework.sources:
            change["set"] = {"state": rework.target}
        return change

    @property
    def at_work(self) -> bool:
        return self.ticket.state == "in_progress" and not self.declared_done

    @property
    def why_waiting(self) -> str:
        return f"It {' and '.join(self.obstacles) or 'had a question, which is now answered'}."

    @property
    def failures(self) -> int:
        """Failed attempts since the last question, request for changes, reopening or excuse."""
        count = 0
        for event in reversed(self.ticket.events):
            approved = event.get("set", {}).get("approval", {}).get("approved", True)
            if "question" in event or event["verb"] in _FRESH_STARTS or not approved:
                break
            count += "failure" in event
        return count


def is_after_failures(asked: Event) -> bool:
    """Whether a runner asked this question, when it gave up."""
    return asked["question"]["text"].endswith(AFTER_FAILURES)


def log_is_full(reader: Reader, ticket_id: str) -> bool:
    snapshot = reader.view.snapshot
    log = snapshot.content(layout.log_path(ticket_id)) or b""
    return snapshot.repository.size(log) > limits.LOG_WRITE_BYTES - _ROOM_BYTES


def read_state(reader: Reader, job: Job) -> JobState:
    id = job.row.id
    ticket, obstacles = reader.view.ticket(id), selection.obstacles(reader, id)
    return JobState(ticket, reader.row(id), job.session, obstacles, log_is_full(reader, id))


state = reads(read_state)


def state_unless_lost(reader: Reader, job: Job) -> JobState:
    found = read_state(reader, job)
    if found.loss:
        raise Lost(found.loss)
    return found


def has_own_work(ticket: Ticket) -> bool:
    return any(ticket.get(key) for key in ("branch", "head", "mr"))
