"""What the runner reads from the tracker and writes to it.

No output of an agent or a check goes in here: it could hold anything.
"""

import json
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from gitslop.errors import NotFound, SlopError
from gitslop.model import limits
from gitslop.model.base import Actor
from gitslop.model.events import Change, Usage
from gitslop.model.ticket import Ticket
from gitslop.runner import branches
from gitslop.runner.providers import Provider
from gitslop.store import layout
from gitslop.store.waits import AT_WORK, GIVEN
from gitslop.tracker import claiming, ending, publishing, readiness, transactions, turns
from gitslop.tracker.operation import hands_off, reads
from gitslop.tracker.reader import Reader
from gitslop.tracker.readiness import BY_URGENCY, Selection, number
from gitslop.tracker.rows import Row
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer

RETRIES = 3
_SHOWN = 5
# What an attempt may need to record.
_ROOM_BYTES = 64 * 1024
_SPEC = ("name", "summary", "details_md", "acceptance", "context")


class Lost(SlopError):
    """The ticket is no longer this session's. The message says what became of it."""


class Job(NamedTuple):
    row: Row
    session: str
    branch: str


class Standing(NamedTuple):
    """A ticket as one session finds it."""

    ticket: Ticket
    session: str
    obstacles: list[str]
    full: bool  # Its log takes little more than changes of state.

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
        if ticket.line[-1]["session"] != self.session:
            return f"taken over by {Actor.of(ticket.line[-1]['actor'])}"
        if last.get("session") == self.session and "landing" not in last.get("set", {}):
            return None
        what = {"done": "finished", "dropped": "dropped"}.get(ticket.state, "stopped")
        return f"{what} by {Actor.of(last['actor'])}"

    @property
    def spec(self) -> frozenset[str]:
        """The events by which others have written the spec."""
        events = (write.event for key in _SPEC for write in self.ticket.history(key))
        return frozenset(event["id"] for event in events if event.get("session") != self.session)

    @property
    def asked(self) -> bool:
        return any(event.get("session") == self.session for event in self.ticket.questions())

    @property
    def declared_done(self) -> bool:
        """Whether the agent of this attempt ran `done`, and so left the close to its lane."""
        ours = (e for e in reversed(self.ticket.events) if e.get("session") == self.session)
        attempt = takewhile(lambda event: "failure" not in event, ours)
        return any("outcome" in event.get("set", {}) for event in attempt)

    @property
    def at_work(self) -> bool:
        return self.ticket.state == "in_progress" and not self.declared_done

    @property
    def wait(self) -> str:
        return f"It {' and '.join(self.obstacles) or 'had a question, which is now answered'}."

    @property
    def failures(self) -> int:
        """Since a person last had a say: a question, a request for changes, or a reopening."""
        count = 0
        for event in reversed(self.ticket.events):
            approval = event.get("set", {}).get("approval", {"approved": True})
            if "question" in event or event["verb"] == "ticket.reopened":
                break
            if not approval["approved"]:
                break
            count += "failure" in event
        return count


def _standing(reader: Reader, job: Job) -> Standing:
    ticket = reader.view.ticket(job.row.id)
    return Standing(
        ticket, job.session, readiness.obstacles(reader, ticket.id), _is_full(reader, job)
    )


def _is_full(reader: Reader, job: Job) -> bool:
    snapshot = reader.view.snapshot
    log = snapshot.content(layout.log_path(job.row.id)) or b""
    return snapshot.repository.size(log) > limits.LOG_WRITE_BYTES - _ROOM_BYTES


standing = reads(_standing)


def _ours(reader: Reader, job: Job) -> Standing:
    found = _standing(reader, job)
    if found.loss:
        raise Lost(found.loss)
    return found


def queue(reader: Reader, labels: list[str], busy: Collection[str]) -> Selection:
    """What a lane may take."""
    return claiming.offered(reader, labels).where(f"t.id NOT IN {GIVEN}", json.dumps(list(busy)))


class Survey(NamedTuple):
    basis: object
    ready: int
    next_up: list[Row]
    asking: int
    questions: list[tuple[Row, str]]
    finished_parents: bool
    stale_after: float


@reads
def survey(reader: Reader, labels: list[str], busy: list[str], last: Survey | None) -> Survey:
    # Time alone changes nothing but deferrals, and those show in the tally of ready tickets.
    basis = (reader.view.snapshot.commit, Selection(reader).ready().total(), busy)
    if last and last.basis == basis:
        return last
    ready, awaiting = queue(reader, labels, busy), Selection(reader).awaiting_input()
    questions = [
        (row, asked["question"]["text"])
        for row in awaiting.rows(BY_URGENCY, _SHOWN)
        for asked in reader.view.ticket(row.id).open_questions()[:1]
    ]
    return Survey(
        basis,
        ready.total(),
        ready.rows(BY_URGENCY, _SHOWN),
        awaiting.total(),
        questions,
        bool(finished_parents(reader, labels)),
        reader.settings.duration("stale_after").total_seconds(),
    )


@reads
def next_up(reader: Reader, provider: Provider, labels: list[str], limit: int) -> list[Job]:
    rows = queue(reader, labels, []).rows(BY_URGENCY, limit)
    return [Job(r, "", branches.name_for(reader.view.ticket(r.id), provider.branch)) for r in rows]


@reads
def row(reader: Reader, job: Job) -> Row:
    return reader.row(job.row.id)


def publish(workspace: Workspace) -> None:
    remote = workspace.remote
    if remote and transactions.read(
        workspace, lambda r: publishing.unpublished(workspace, r.index)
    ):
        publishing.exchange(workspace, remote)


def take(
    workspace: Workspace, provider: Provider, labels: list[str], busy: Collection[str], session: str
) -> Job:
    """Claim the best ready ticket. `NotFound` if another runner got the last."""

    def attempt(writer: Writer) -> Job:
        for row in queue(writer, labels, busy).rows(BY_URGENCY, 1):
            ticket = writer.view.ticket(row.id)
            job = Job(row, session, branches.name_for(ticket, provider.branch))
            _claim(writer, ticket, job, provider)
            return job
        raise NotFound("no ticket is ready")

    return publishing.hand_off(workspace, attempt, claim=True)


def _claim(writer: Writer, ticket: Ticket, job: Job, provider: Provider) -> None:
    if not writer.confirmed:
        raise turns.Unreachable("can't reach the remote, which must confirm each claim")
    claiming.claim(writer, ticket, job.session, harness=provider.name, head=(job.branch, None))


def take_again(workspace: Workspace, job: Job, provider: Provider, session: str) -> Job:
    """Claim a ticket whose own agent stopped or closed it, because there is more to do."""
    renewed = job._replace(session=session)

    def attempt(writer: Writer) -> None:
        if not _standing(writer, renewed).held:  # An earlier try may have arrived unanswered.
            _claim(writer, _ours(writer, job).ticket, renewed, provider)

    publishing.hand_off(workspace, attempt, claim=True)
    return renewed


@reads
def job_of(reader: Reader, sessions: list[str], provider: Provider) -> Job | None:
    """The ticket that one of these sessions still holds."""
    for row in reader.select(f"WHERE {AT_WORK} AND session IN {GIVEN}", json.dumps(sessions)):
        ticket = reader.view.ticket(row.id)
        return Job(row, ticket.line[-1]["session"], branches.name_for(ticket, provider.branch))
    return None


def _record(writer: Writer, job: Job, verb: str, change: Change) -> Ticket:
    if _is_full(writer, job):  # Its lane is about to set it aside.
        return writer.view.ticket(job.row.id)
    return writer.record(job.row.id, verb, {**change, "session": job.session})


def record_usage(workspace: Workspace, job: Job, usage: Usage) -> None:
    """It travels with the hand-off that ends the attempt."""
    transactions.write(workspace, lambda w: _record(w, job, "session.used", {"usage": usage}))


@hands_off
def note(writer: Writer, job: Job, text: str) -> None:
    _ours(writer, job)
    _record(writer, job, "ticket.noted", {"note": text})


@hands_off
def close(writer: Writer, job: Job) -> None:
    ending.move(writer, _ours(writer, job).ticket, "ticket.done", {"state": "done"})


@hands_off
def keep_alive(writer: Writer, jobs: list[Job]) -> None:
    for job in jobs:
        if _standing(writer, job).held:
            _record(writer, job, "session.alive", {})


@hands_off
def fail(writer: Writer, job: Job, reason: str, *, rework: bool) -> int:
    """Count a failed attempt, and return the count. `rework` takes the ticket out of review."""
    found = _ours(writer, job)
    change = Change(failure=reason)
    if rework and found.ticket.state == "review":
        change["set"] = {"state": "in_progress"}
    _record(writer, job, "session.failed", change)
    return found.failures + 1


@hands_off
def hand_back(writer: Writer, job: Job, text: str, question: str | None = None) -> None:
    found = _ours(writer, job)
    ticket = found.ticket
    if question:
        ticket = _record(writer, job, "question.asked", {"question": {"text": question}})
    if found.held:
        noted = Change(note=text, session=job.session)
        state = "draft" if found.full else "open"
        ending.move(writer, ticket, "session.stopped", {"state": state}, noted)


def finished_parents(reader: Reader, labels: list[str]) -> list[Row]:
    """Those whose last child has closed. One reopened since then stays open."""
    later = "SELECT 1 FROM tickets c WHERE c.parent = t.id AND c.state_at >= t.state_at"
    parents = Selection(reader).ready().where(f"EXISTS ({later})").rows(BY_URGENCY, 0)
    return [parent for parent in parents if not labels or _labelled(reader, parent, labels)]


def _labelled(reader: Reader, parent: Row, labels: list[str]) -> bool:
    """Whether it, or a ticket below it, has all the labels."""
    subtree = (
        "WITH RECURSIVE below(id) AS (SELECT ? UNION "
        "SELECT c.id FROM tickets c, below WHERE c.parent = below.id) SELECT id FROM below"
    )
    return bool(Selection(reader).matching(labels).where(f"t.id IN ({subtree})", parent.id).total())


@hands_off
def close_parents(writer: Writer, labels: list[str]) -> list[Row]:
    closed = []
    delivered = f"SELECT 1 FROM tickets WHERE parent = ? AND state = {number('done')}"
    while parents := finished_parents(writer, labels):
        for parent in parents:
            if writer.index.value(delivered, parent.id):
                moved = ending.finish(writer, parent.id, outcome="All its children are closed.")
            else:
                moved = ending.abandon(writer, parent.id, reason="All its children were dropped.")
            closed.append(moved.ticket)
    return closed
