"""`land`: merging what has passed the gate, and closing its tickets."""

import random
import time
from contextlib import ExitStack, suppress
from typing import NamedTuple

from pydantic import Field

from gitslop.errors import NotFound, Refused, RemoteFailed
from gitslop.git import refusals
from gitslop.git.remote import BranchPush
from gitslop.git.worktrees.preparing import Execute
from gitslop.model.arguments import Ref
from gitslop.model.derived import verdicts
from gitslop.store import lock
from gitslop.store.failures import explaining_write_failures
from gitslop.tracker.code import base_branch, branches, fetching, hints, landings, refresh, requests
from gitslop.tracker.code.landings import FoundLanding
from gitslop.tracker.code.linking import Code
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row, Session
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import operation
from gitslop.tracker.remote import publishing
from gitslop.tracker.review import checks, gate, merging
from gitslop.tracker.review.merging import Cleared
from gitslop.tracker.tickets.closing import Moved

_ATTEMPTS = 40
_LONGEST_PAUSE = 10.0
_QUEUE_WAIT = 24 * 3600.0


class Declined(RemoteFailed):
    """A hook or rule of the remote keeps this clone from pushing to the base branch."""


class _Overtaken(Exception):
    """The ticket or the base branch has changed since the gate was passed."""


class Landed(Moved):
    commit: str
    base: str
    also_landed: list[Row] = Field(description="The tickets below it in a stack")


def _through_gate(workspace: Workspace, ticket_id: str, unblocked: set[str]) -> Cleared | None:
    """Catch up with the code, and judge. `unblocked` gains what a landing found here releases."""

    def follow_branch(writer: Writer) -> str | None:
        ticket = writer.view.ticket(ticket_id)
        later = branches.later_on_own_branch(Code(writer), ticket, unpushed=True)
        head: str | None = branches.add(writer, ticket, later).get("head")
        return head if ticket.state == "review" else None

    if head := perform.write_derived(workspace, follow_branch, wait=True):
        with suppress(Refused):  # The gate says so, beside all else that is missing.
            checks.require_commit(workspace, head)
        fetching.reach_fork(workspace, head)
    scanned = refresh.scan(workspace)
    if ticket_id in scanned.closed:
        unblocked.update(scanned.unblocked)
    return perform.read(workspace, lambda reader: gate.cleared(reader, ticket_id))


def _close(writer: Writer, ticket_id: str, head: str, commit: str) -> bool:
    """Record that this head has landed. Returns whether that finished the ticket."""
    ticket, handle = writer.view.ticket(ticket_id), writer.handle(ticket_id)
    if ticket.state == "review" and ticket.get("head") == head:
        landed = Code(writer).history.get(commit)
        assert landed is not None
        landing = FoundLanding(landed, "fast-forward" if commit == head else "merge")
        event = landings.event_for(ticket, landing, writer.workspace.actor)
        ticket = branches.add(writer, ticket, [event])
        if ticket.state == "review":
            writer.warn(f"{handle} stays in review for its work on {ticket.get('branch')}")
    elif ticket.state != "done":
        writer.warn(f"{handle} changed while it was landing, and stays {ticket.state}")
    return ticket.state == "done"


def _conclude(
    writer: Writer, ticket_id: str, cleared: Cleared | None, commit: str, unblocked: set[str]
) -> Landed:
    ticket, also = writer.view.ticket(ticket_id), []
    if cleared:
        also = [id for id, head in cleared.stacked.items() if _close(writer, id, head, commit)]
        _close(writer, ticket_id, cleared.head, commit)
        unchecked = commit != cleared.head and not writer.workspace.location.check_command
        if unchecked and verdicts.deciding_check(ticket, None):
            writer.warn("the base had moved, and without slop.check the merge wasn't checked")
    ticket = writer.view.ticket(ticket_id)
    return Landed(
        ticket=writer.row(ticket_id),
        session=Session.of(ticket, ticket.claim_chain[-1]) if ticket.claim_chain else None,
        unblocked=sorted({*unblocked, *writer.propagate()}),
        commit=commit or ticket.get("landing")["commit"],
        base=base_branch.find(writer).name,
        also_landed=writer.rows(also),
    )


@operation
def land(
    workspace: Workspace,
    ref: Ref,
    *,
    head: str | None = None,  # For the console, which lands only the commit that its page showed.
    execute: Execute = checks.show_output,
) -> Landed:
    """Merge approved work into the base branch.

    The head must be approved and have passed its check. Other tickets' work in the branch must be
    approved too. If the base branch has moved, the merged result is checked first. It rewrites no
    history, and leaves uncommitted work alone.
    """
    location = workspace.location
    workspace.author  # noqa: B018  Without an identity, fail before the push.
    if workspace.offline and base_branch.of(workspace).remote:
        raise RemoteFailed("land needs the network; leave out --offline and unset SLOP_OFFLINE")
    earlier = known_head = None
    with suppress(NotFound):
        earlier, known_head = perform.read(workspace, lambda reader: _as_known(reader, ref))
    # Lands of one clone take turns, or each would make the others merge and check again.
    with ExitStack() as turn:
        with explaining_write_failures():
            turn.enter_context(lock.locked(location.state_dir / "land.lock", _QUEUE_WAIT))
        listing = fetching.fetch_and_list(workspace, known_head)
        ticket_id = perform.read(workspace, lambda reader: _to_land(reader, ref, earlier))
        if listed := requests.follow(workspace, ticket_id, listing):
            perform.read(workspace, lambda r: gate.refuse_if_withdrawn(r, ticket_id, listed))
        landed = _push_through(workspace, ticket_id, head, execute)
        is_published = not publishing.has_unpublished(workspace)
        refresh.catch_up(workspace)  # So that a force-push which undoes it is scanned.
    if is_published:  # Otherwise that has just failed, with a warning.
        refresh.publish_leftovers(workspace)
    hints.update(workspace)
    return landed


def _landed_as(reader: Reader, ref: str) -> str | None:
    ticket = reader.view.ticket(reader.resolve(ref))
    return ticket.get("landing", {}).get("commit") if ticket.state == "done" else None


def _as_known(reader: Reader, ref: str) -> tuple[str | None, str | None]:
    """Return the commit that the ticket has landed as, and its head under review."""
    ticket = reader.view.ticket(reader.resolve(ref))
    return _landed_as(reader, ref), ticket.get("head") if ticket.state == "review" else None


def _to_land(reader: Reader, ref: str, earlier: str | None) -> str:
    """Return the ticket's id. Refuse if it was known to have landed before this command began."""
    ticket = reader.find(ref)
    if earlier and earlier == _landed_as(reader, ticket.id):
        raise Refused(f"{reader.handle(ticket.id)} has already landed, as {earlier[:12]}")
    return ticket.id


def _push_through(
    workspace: Workspace, ticket_id: str, head: str | None, execute: Execute
) -> Landed:
    """Merge and push, retrying if the base moves. If someone else landed it, only say so."""
    unblocked: set[str] = set()
    for attempt in range(_ATTEMPTS):
        cleared = _through_gate(workspace, ticket_id, unblocked)
        if cleared is None:
            landed = publishing.write(
                workspace, lambda writer: _conclude(writer, ticket_id, None, "", unblocked)
            )
            refresh.publish_leftovers(workspace)
            return landed
        if head not in (None, cleared.head):
            raise Refused(f"the review has moved on to {cleared.head[:12]}; read that first")
        began = time.monotonic()
        commit = merging.merged(workspace, ticket_id, cleared, execute)
        with suppress(_Overtaken):
            return _Push(workspace, ticket_id, cleared, commit, unblocked).run()
        time.sleep(random.uniform(0, min((time.monotonic() - began) * attempt, _LONGEST_PAUSE)))
    raise RemoteFailed("others kept landing first; try again")


class _Push(NamedTuple):
    """One try at moving the base branch to `commit`, and recording that."""

    workspace: Workspace
    ticket_id: str
    cleared: Cleared
    commit: str
    unblocked: set[str]

    def run(self) -> Landed:
        workspace = self.workspace
        is_together = publishing.can_take_along(workspace, self.cleared.base.remote)
        # A check takes time, in which the ticket or the base may have changed.
        was_checked = self.commit != self.cleared.head and workspace.location.check_command
        if is_together:
            if was_checked:
                self._require_cleared()  # As to the remote's changes, the push finds out.
            with suppress(RemoteFailed, _Overtaken):
                return self._together()
        if is_together or was_checked:
            fetching.fetch_all(workspace)
            self._require_cleared()
        self._move_base()
        return publishing.hand_off(workspace, self._record)

    def _require_cleared(self) -> None:
        if _through_gate(self.workspace, self.ticket_id, self.unblocked) != self.cleared:
            raise _Overtaken

    def _record(self, writer: Writer) -> Landed:
        return _conclude(writer, self.ticket_id, self.cleared, self.commit, self.unblocked)

    def _together(self) -> Landed:
        """Send the code and the record of its landing in one push, which takes both or neither."""

        def record_if_cleared(writer: Writer) -> Landed:
            now = None
            with suppress(Refused):  # It is judged again, once the code is fetched too.
                now = gate.cleared(writer, self.ticket_id)
            if now != self.cleared:
                raise _Overtaken
            return self._record(writer)

        base = self.cleared.base
        code = BranchPush(base.name, base.commit, self.commit)
        return publishing.hand_off(self.workspace, record_if_cleared, along=code)

    def _move_base(self) -> None:
        workspace, base = self.workspace, self.cleared.base
        outcome = merging.advance(workspace.location, base, self.commit)
        if outcome.code == 0:
            return
        fetching.fetch_base_unless(workspace, None)
        if base_branch.tip(workspace, base.ref) != base.commit:
            raise _Overtaken
        if paths := refusals.unpushed_submodules(outcome.stderr):
            raise RemoteFailed(
                f"nothing has landed: the work needs unpushed commits of the submodule "
                f"{', '.join(paths)}; push them from there, and land again"
            )
        if base.remote:
            failure = Declined if " declined" in outcome.stderr else RemoteFailed
            raise failure(f"the push to {base.remote} failed: {outcome.stderr}")
        raise Refused(f"{base.name} can't move, and nothing was changed: {outcome.stderr}")
