"""The gate: `approve`, and `land`, which merges what is approved and checked."""

import random
import time
from contextlib import ExitStack, suppress

from gitslop.errors import BadInput, NeedsOwnProcess, NotFound, Refused, RemoteFailed
from gitslop.model import lifecycle, messages
from gitslop.model.base import Actor
from gitslop.model.events import Approval
from gitslop.model.ticket import Ticket
from gitslop.store import lock
from gitslop.store.failures import explaining_write_failures
from gitslop.store.view import Draft
from gitslop.tracker import (
    base_branch,
    branches,
    checks,
    ending,
    follow,
    landings,
    merging,
    publishing,
    requests,
    transactions,
    verdicts,
)
from gitslop.tracker.checks import Execute
from gitslop.tracker.checks import check as check
from gitslop.tracker.ending import Moved
from gitslop.tracker.linking import Code
from gitslop.tracker.merging import Cleared
from gitslop.tracker.merging import Conflict as Conflict
from gitslop.tracker.merging import MergeFailsCheck as MergeFailsCheck
from gitslop.tracker.merging import NeedsRework as NeedsRework
from gitslop.tracker.operation import hands_off, reads
from gitslop.tracker.reader import Reader
from gitslop.tracker.rows import Session
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer

_ATTEMPTS = 40
_LONGEST_PAUSE = 10.0
_QUEUE_WAIT = 24 * 3600.0


class Landed(Moved):
    commit: str
    base: str


@reads
def _head_as_known(reader: Reader, ref: str) -> str | None:
    head: str | None = reader.view.ticket(reader.resolve(ref)).get("head")
    return head


@hands_off
def _judge(
    writer: Writer, ref: str, seen: str | None, changes: str | None, automatic: bool
) -> Moved:
    ticket = writer.find(ref)
    handle, head, claim = writer.handle(ticket.id), ticket.get("head"), ticket.active_claim
    sent_back = lifecycle.target_of("approve", ticket.state, handle)
    approval = Approval(head=head or "", approved=changes is None)
    if automatic:
        approval["automatic"] = True
    if changes is not None:
        writer.refuse_if_displaced(ticket)
        values = {"state": sent_back, "approval": approval | {"text": changes}}
        return ending.move(writer, ticket, "review.changes_requested", values)
    if head is None:
        raise Refused(
            f"{handle} has no commit under review; run `git slop review` where its work is"
        )
    if seen not in (None, head):
        raise Refused(
            f"{handle} has moved on to {head[:12]} since this clone last heard of it; "
            f"look at `git slop series {handle}`, then approve again"
        )
    if claim and claim["actor"] == writer.workspace.actor and not automatic:
        raise Refused(
            f"{Actor.of(claim['actor'])} did the work on {handle}, and so can't approve it; "
            "ask someone else"
        )
    ticket = writer.record(ticket.id, "review.approved", {"set": {"approval": approval}})
    return Moved(ticket=writer.row(ticket.id), session=Session.active(ticket), unblocked=[])


def approve(
    workspace: Workspace, ref: str, *, changes: str | None = None, automatic: bool = False
) -> Moved:
    """Approve the head under review, or send the ticket back with `changes`.

    `automatic` is for a runner, which approves the work of its own sessions.
    """
    if isinstance(changes, str) and not changes.strip():
        raise BadInput("the changes are empty; say what must change")
    seen = None
    with suppress(NotFound):
        seen = _head_as_known(workspace, ref)
    return _judge(workspace, ref, seen, changes, automatic)


def _missing(reader: Reader, ticket: Ticket) -> list[str]:
    """What keeps the gate shut."""
    handle, missing = reader.handle(ticket.id), []
    if not verdicts.is_approved(ticket):
        older = " (an earlier head was)" if ticket.get("approval", {}).get("approved") else ""
        missing.append(f"it isn't approved{older}: a reviewer runs `git slop approve {handle}`")
    latest = verdicts.latest_check(ticket)
    if latest and latest["exit_code"]:
        missing.append(f"its latest check failed: fix that, and run `git slop check {handle}`")
    elif latest is None and checks.configured(reader.workspace.location):
        missing.append(f"it has no check: run `git slop check {handle}`")
    return missing


def _through_gate(workspace: Workspace, ticket_id: str) -> Cleared | None:
    """None if the ticket has landed meanwhile."""

    def follow_branch(draft: Draft) -> None:
        writer = Writer(workspace, draft)
        ticket = draft.ticket(ticket_id)
        branches.add(
            writer, ticket, branches.later_on_own_branch(Code(writer), ticket, unpushed=True)
        )

    def judge(reader: Reader) -> Cleared | None:
        ticket, handle = reader.view.ticket(ticket_id), reader.handle(ticket_id)
        if ticket.state == "done" and ticket.get("landing"):
            return None
        lifecycle.target_of("land", ticket.state, handle)
        if (head := ticket.get("head")) is None:
            raise Refused(
                f"{handle} has no commit to land; run `git slop review` where its work is"
            )
        if missing := _missing(reader, ticket):
            listed = "".join(f"\n  {each}" for each in missing)
            raise Refused(f"{handle} can't land at {head[:12]}:{listed}")
        code = Code(reader)
        if code.history.contains(code.base_tip, code.history.get(head)):
            raise Refused(
                f"{handle} has no commit that {code.base.name} lacks; "
                f"if it is finished, run `git slop done {handle}`"
            )
        # No free text: a name such as "Fixes t-..." would close that ticket.
        message = f"Merge {handle} {ticket.slug}\n\n{messages.TRAILER}: {ticket.id}\n"
        return Cleared(head, code.base, message)

    workspace.store.write_derived(follow_branch, wait=True)
    follow.scan(workspace)
    return transactions.read(workspace, judge)


def _close(writer: Writer, ticket_id: str, head: str, commit: str) -> Landed:
    ticket = writer.view.ticket(ticket_id)
    if ticket.state == "review" and ticket.get("head") == head:
        how = "fast-forward" if commit == head else "merge"
        event = landings.close_event(ticket, commit, how, writer.workspace.actor)
        ticket = branches.add(writer, ticket, [event])
        unchecked = commit != head and not checks.configured(writer.workspace.location)
        if unchecked and verdicts.latest_check(ticket):
            writer.warn("the base had moved, and without slop.check the merge wasn't checked")
    elif ticket.state != "done":
        writer.warn(
            f"{writer.handle(ticket_id)} changed while it was landing, and stays {ticket.state}"
        )
    writer.settle()
    free = writer.select(
        "WHERE NOT blocked AND state < 4 AND id IN "
        "(SELECT src FROM edges WHERE dst = ? AND kind = 'blocked_by') ORDER BY id",
        ticket_id,
    )
    return Landed(
        ticket=writer.row(ticket_id),
        session=Session.of(ticket, ticket.line[-1]) if ticket.line else None,
        unblocked=[row.id for row in free],
        commit=commit or ticket.get("landing")["commit"],
        base=base_branch.find(writer).name,
    )


def land(workspace: Workspace, ref: str, *, execute: Execute = checks.show_output) -> Landed:
    """Merge a ticket's approved head into the base branch, and close the ticket."""
    location = workspace.location
    if location.confined:
        raise NeedsOwnProcess
    workspace.author  # noqa: B018  Without an identity, fail before the push.
    if workspace.offline and base_branch.of(workspace).remote:
        raise RemoteFailed("land needs the network; leave out --offline and unset SLOP_OFFLINE")
    earlier = None
    with suppress(NotFound):
        earlier = transactions.read(workspace, lambda reader: _landing(reader, ref))
    # Lands of one clone take turns, or each would make the others merge and check again.
    with ExitStack() as turn:
        with explaining_write_failures():
            turn.enter_context(lock.locked(location.state_dir / "land.lock", _QUEUE_WAIT))
        follow.fetch_all(workspace)
        ticket_id = transactions.read(workspace, lambda reader: _to_land(reader, ref, earlier))
        requests.refresh(workspace, ticket_id)
        head, commit = _push_through(workspace, ticket_id, execute)
        landed = publishing.hand_off(workspace, lambda w: _close(w, ticket_id, head, commit))
    follow.publish_leftovers(workspace)
    follow.tidy(workspace)
    return landed


def _landing(reader: Reader, ref: str) -> str | None:
    ticket = reader.view.ticket(reader.resolve(ref))
    return ticket.get("landing", {}).get("commit") if ticket.state == "done" else None


def _to_land(reader: Reader, ref: str, earlier: str | None) -> str:
    """A landing that this command is the first to notice isn't an error, but an earlier one is."""
    ticket = reader.find(ref)
    if earlier and earlier == _landing(reader, ticket.id):
        raise Refused(f"{reader.handle(ticket.id)} has already landed, as {earlier[:12]}")
    return ticket.id


def _push_through(workspace: Workspace, ticket_id: str, execute: Execute) -> tuple[str, str]:
    """The head that landed, and the commit with which. Both are empty if another landed it."""
    for attempt in range(_ATTEMPTS):
        cleared = _through_gate(workspace, ticket_id)
        if cleared is None:
            return "", ""
        began, base = time.monotonic(), cleared.base
        commit = merging.merged(workspace, ticket_id, cleared, execute)
        was_checked = commit != cleared.head and checks.configured(workspace.location)
        if was_checked:
            # A check takes time, in which the ticket or the base may have changed.
            follow.fetch_all(workspace)
        if not was_checked or _through_gate(workspace, ticket_id) == cleared:
            outcome = merging.advance(workspace.location, base, commit)
            if outcome.code == 0:
                return cleared.head, commit
            follow.fetch_code(workspace, base, base.refspec)
            if base_branch.tip(workspace, base.ref) == base.commit:
                if base.remote:
                    raise RemoteFailed(f"the push to {base.remote} failed: {outcome.stderr}")
                raise Refused(f"{base.name} can't move, and nothing was changed: {outcome.stderr}")
        time.sleep(random.uniform(0, min((time.monotonic() - began) * attempt, _LONGEST_PAUSE)))
    raise RemoteFailed("others kept landing first; try again")
