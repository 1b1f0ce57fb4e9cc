"""`start`: claiming a ticket, so that of all who try at once exactly one succeeds."""

from contextlib import suppress
from typing import Annotated, Unpack

from gitslop.errors import BadInput, NotFound, Refused, SlopError
from gitslop.git.remote import remote_names
from gitslop.model import ids, lifecycle
from gitslop.model.arguments import Arg, OptionalRef
from gitslop.model.base import Actor, Model
from gitslop.model.derived import verdicts
from gitslop.model.events import Change, Claim, RunnerOptions
from gitslop.model.text import limits
from gitslop.model.ticket import Ticket
from gitslop.store import lock
from gitslop.store.failures import explaining_write_failures
from gitslop.tracker.code import base_branch, refresh
from gitslop.tracker.core import perform, scope
from gitslop.tracker.core.listing import selection
from gitslop.tracker.core.listing.filters import Filters, in_use
from gitslop.tracker.core.listing.selection import BY_URGENCY, Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row, Session
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import operation
from gitslop.tracker.remote import exchange, publishing

_CLAIM_WAIT = 600.0


class GitState(Model):
    branch: str | None
    commit_at_start: str | None


class Started(Model):
    ticket: Row
    session: Session
    git: GitState
    re_entry: bool
    takeover: bool


def offered(reader: Reader, filters: Filters) -> Selection:
    """The tickets that `start --next` chooses from."""
    return for_caller(reader, filters).ready()


def for_caller(reader: Reader, filters: Filters) -> Selection:
    """The tickets that are in scope and not someone else's, in any state.

    Parents and milestones are left out: they only gather other tickets.
    """
    chosen = scope.select(reader, filters)
    if not filters.get("types"):
        chosen.where("t.type IS NOT 'milestone'")
    chosen.where("NOT EXISTS (SELECT 1 FROM tickets c WHERE c.parent = t.id)")
    if filters.get("owner") is None:
        chosen.not_anothers()
    return chosen


def best(offered: Selection) -> Ticket:
    """The most urgent of the tickets."""
    for row in offered.rows(BY_URGENCY, 1):
        return offered.reader.view.ticket(row.id)
    own = scope.label(offered.reader.workspace)
    raise NotFound(
        f"no ticket is ready for you{f' in the scope {own}' if own else ''}; "
        "`git slop status` shows what work waits for"
    )


def _holder(ticket: Ticket) -> str | None:
    claim = ticket.active_claim
    return claim["session"] if claim else None


def _check_free(writer: Writer, ticket: Ticket, takeover: bool, seen: str | None) -> None:
    handle, claim = writer.handle(ticket.id), ticket.active_claim
    if seen and claim is None:
        raise Refused(f"the session on {handle} has just ended; look again before starting it")
    if ticket.state != "in_progress":
        return
    who = f"{Actor.of(claim['actor'])} (session {claim['session']})" if claim else "an import"
    if writer.holds(ticket) and not takeover:
        raise Refused(
            f"{handle} is already claimed by {who}, from this worktree; "
            f"carry on with `git slop context {handle}`"
        )
    workspace = writer.workspace
    if not takeover and claim and workspace.is_person and claim["actor"] == workspace.actor:
        raise Refused(
            f"{handle} is already claimed by {who}, on the board or in another worktree; "
            "add --takeover to go on with it here"
        )
    if not takeover:
        raise Refused(
            f"{handle} is already claimed by {who}; pick other work with `git slop start --next`, "
            "or, if that session is dead, add --takeover"
        )
    if _holder(ticket) != seen:
        raise Refused(f"{handle} has just been claimed by {who}; look again before taking it over")


def claim(
    writer: Writer,
    ticket: Ticket,
    session: str,
    *,
    move: str = "start",
    harness: str | None = None,
    head: tuple[str | None, str | None],
    runner: RunnerOptions | None = None,
) -> Ticket:
    """Record a new session on the ticket. `head` is the branch and commit that it starts from."""
    handle = writer.handle(ticket.id)
    state = lifecycle.target_of(move, ticket.state, handle)
    if reasons := selection.obstacles(writer, ticket.id):
        writer.warn(f"{handle} {' and '.join(reasons)}; starting it anyway")
    if not writer.confirmed:
        writer.warn(f"the claim on {handle} is provisional: one that reached the remote wins")
    details = Claim(confirmed=writer.confirmed)
    if ticket.claim_chain:
        details["after"] = ticket.claim_chain[-1]["session"]
    if ticket.state == "in_progress":
        details["takeover"] = True
    detected = writer.workspace.harness
    if kind := harness or (detected and detected.kind):
        details["harness"] = limits.checked_name(kind, "harness")
        if detected and detected.kind == kind and detected.session_id:
            details["harness_session"] = detected.session_id
    branch, commit = head
    if branch:
        details["branch"] = branch
    if commit:
        details["commit"] = commit
    if runner is not None:
        details["runner"] = runner
    change = Change(session=session, claim=details, set={"state": state})
    return writer.record(ticket.id, "session.started", change)


def _publishable_head(reader: Reader) -> tuple[str | None, str | None]:
    """This worktree's branch and commit. A branch that only another remote has is left out."""
    workspace = reader.workspace
    branch, commit = workspace.head()
    remotes = remote_names(workspace.location)
    having = {
        name for name in remotes if base_branch.tip(workspace, f"refs/remotes/{name}/{branch}")
    }
    ours = {workspace.remote and workspace.remote.name, base_branch.find(reader).remote}
    return (None if having and having.isdisjoint(ours) else branch), commit


def _started(reader: Reader, ticket: Ticket, re_entry: bool) -> Started:
    session = Session.active(ticket)
    assert session and ticket.active_claim
    return Started(
        ticket=reader.row(ticket.id),
        session=session,
        git=GitState(branch=session.branch, commit_at_start=session.commit_at_start),
        re_entry=re_entry,
        takeover=ticket.active_claim["claim"].get("takeover", False),
    )


def _interrupted_claim(reader: Reader, ref: str | None) -> Ticket | None:
    """The ticket that an earlier `start` here won, if it ended before the remote's answer came."""
    sessions = reader.workspace.sessions
    for row in reader.rows([reader.resolve(ref)] if ref else sessions.tickets()):
        if row.state == "in_progress" and (pending := sessions.pending_on(row.id)):
            ticket = reader.view.ticket(row.id)
            if _holder(ticket) in pending:
                return ticket
    return None


@operation
def start(
    workspace: Workspace,
    ref: OptionalRef = None,
    *,
    next: Annotated[bool, Arg("Take the best ready ticket")] = False,
    takeover: Annotated[bool, Arg("Replace a session that is dead")] = False,
    harness: Annotated[str | None, Arg("The agent's kind, where it isn't detected", "KIND")] = None,
    **filters: Unpack[Filters],
) -> Started:
    """Claim a ticket and print its context pack.

    Of all who try at once, on any clone, one succeeds and the others exit 6. --next passes over
    parents, milestones and, unless --owner names them, other people's tickets.
    """
    if next == (ref is not None):
        raise BadInput("name a ticket, or use --next, but not both")
    if (in_use(filters) and not next) or (takeover and next):
        raise BadInput("--takeover goes with a named ticket, and the filters go with --next")
    seen = None
    if ref and takeover:
        with suppress(NotFound):
            seen = perform.read(workspace, lambda r: _holder(r.view.ticket(r.resolve(ref))))
    if next:
        refresh.fetch_base(workspace)
    refresh.catch_up(workspace)
    session, sessions = ids.random_id("s"), workspace.sessions
    proposed: set[str] = set()

    def attempt(writer: Writer) -> Started:
        if won := _interrupted_claim(writer, ref):
            return _started(writer, won, re_entry=False)
        if ref is not None:
            ticket = writer.view.ticket(writer.resolve(ref))
        else:
            ticket = best(offered(writer, filters))
        _check_free(writer, ticket, takeover, seen)
        re_entry = ticket.state == "review" or bool(verdicts.change_requests(ticket))
        move = "takeover" if ticket.state == "in_progress" else "start"
        head = _publishable_head(writer)
        claimed = claim(writer, ticket, session, move=move, harness=harness, head=head)
        # Saved before the push, so that the next command can find out whether the push arrived.
        proposed.add(ticket.id)
        sessions.propose(ticket.id, session)
        return _started(writer, claimed, re_entry)

    workspace.store.required_tips()
    with explaining_write_failures(), lock.locked(sessions.guard, _CLAIM_WAIT):
        try:
            started = publishing.hand_off(workspace, attempt, claim=True)
        except SlopError as error:
            if not isinstance(error, exchange.OutcomeUnknown):
                for ticket_id in proposed:
                    sessions.forget(ticket_id, session)
            raise
        for ticket_id in proposed - {started.ticket.id}:
            sessions.forget(ticket_id, session)
        sessions.confirm(started.ticket.id, started.session.id)
    return started
