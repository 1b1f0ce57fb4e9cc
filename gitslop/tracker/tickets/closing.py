"""Ending work on a ticket, and taking it up again: `stop`, `done`, `drop`, `reopen`.

Each has a form `record_NAME` that takes a `Writer`, for operations that move several tickets.
"""

from typing import Annotated, Any

from gitslop.errors import BadInput, Refused
from gitslop.model import lifecycle
from gitslop.model.arguments import Arg, Note, Ref
from gitslop.model.base import Actor, Model
from gitslop.model.events import Change
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.rows import Row, Session
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import each, hands_off
from gitslop.tracker.tickets import conflicts, duplicates

Outcome = Annotated[
    str | None, Arg("What it delivered, for the tickets that follow", "TEXT", stdin="text")
]


class Moved(Model):
    ticket: Row
    session: Session | None
    unblocked: list[str]


def find_to_move(writer: Writer, ref: str) -> Ticket:
    """Find the ticket, and refuse a caller whose session has lost it. Anyone else may move it."""
    ticket = writer.find(ref)
    writer.refuse_if_displaced(ticket)
    return ticket


def find_to_hand_in(writer: Writer, ref: str) -> Ticket:
    """`find_to_move` for finished work. It refuses its worker once, to show a person's comment."""
    ticket = find_to_move(writer, ref)
    if unread := [news.text for news in writer.tell_news(ticket) if news.must_be_read]:
        writer.warnings[:] = [warning for warning in writer.warnings if warning not in unread]
        raise Refused(
            f"{writer.handle(ticket.id)} has a comment that you haven't seen, so nothing was "
            "recorded. Act on it, and then repeat this command.\n" + "\n".join(unread)
        )
    return ticket


def move(
    writer: Writer, ticket: Ticket, verb: str, values: dict[str, Any], more: Change | None = None
) -> Moved:
    """Record the `state` in `values`, and end the active session unless work goes on."""
    change: Change = {**(more or {}), "set": {k: v for k, v in values.items() if v is not None}}
    claim = ticket.active_claim
    if claim and values["state"] not in lifecycle.WORKING:
        change["ends"] = claim["session"]
    after = writer.record(ticket.id, verb, change)
    return Moved(
        ticket=writer.row(ticket.id),
        session=Session.of(after, claim) if claim else None,
        unblocked=writer.propagate(),
    )


def _warn_if_held_elsewhere(writer: Writer, ticket: Ticket) -> None:
    claim = ticket.active_claim
    if claim and not writer.holds(ticket):
        writer.warn(
            f"{writer.handle(ticket.id)} was in the hands of {Actor.of(claim['actor'])} "
            f"(session {claim['session']}), not of this worktree"
        )


def _noting(note: str | None) -> Change:
    return {"note": note} if note else {}


def record_stop(writer: Writer, ref: Ref, *, note: Note = None) -> Moved:
    """Hand tickets back.

    Each becomes open again, and keeps its plan and notes.
    """
    ticket = find_to_move(writer, ref)
    state = lifecycle.target_of("stop", ticket.state, writer.handle(ticket.id))
    _warn_if_held_elsewhere(writer, ticket)
    return move(writer, ticket, "session.stopped", {"state": state}, _noting(note))


def _is_left_to_runner(writer: Writer, ticket: Ticket) -> bool:
    """Whether the caller is a runner's agent, whose `done` must wait until its work is delivered.

    The agent may yet crash, and other runners would start the dependants without its work.
    """
    session = writer.session_on(ticket) or ""
    return writer.holds(ticket) and writer.workspace.sessions.is_left_to_runner(session)


def _note_outcome(writer: Writer, ticket: Ticket, note: str | None, outcome: str | None) -> Moved:
    """`done` without the change of state, which a landing has made or a runner will make."""
    change = _noting(note)
    if outcome:
        change["set"] = {"outcome": outcome}
    if change:
        writer.record(ticket.id, "ticket.noted", change)
    return Moved(ticket=writer.row(ticket.id), session=Session.active(ticket), unblocked=[])


def record_done(writer: Writer, ref: Ref, *, note: Note = None, outcome: Outcome = None) -> Moved:
    """Close tickets as done.

    An open ticket that turned out to be finished needs no `start` first.
    """
    ticket = find_to_hand_in(writer, ref)
    handle = writer.handle(ticket.id)
    if ticket.state == "done" and ticket.get("landing"):
        return _note_outcome(writer, ticket, note, outcome)
    if _is_left_to_runner(writer, ticket):
        writer.warn(
            f"the runner closes {handle} once you have finished; commit your work, and exit"
        )
        return _note_outcome(writer, ticket, note, outcome or "Finished by its agent.")
    sql = "SELECT has_live_descendants FROM tickets WHERE id = ?"
    if ticket.state == "open" and writer.index.value(sql, ticket.id):
        raise Refused(f"{handle} has unfinished children; see `git slop list --subtree {handle}`")
    state = lifecycle.target_of("done", ticket.state, handle)
    _warn_if_held_elsewhere(writer, ticket)
    worked_on = ticket.state == "in_progress" or (ticket.state == "open" and ticket.get("head"))
    if worked_on and not ticket.get("adhoc"):
        writer.warn(f"{handle} skipped review; next time run `git slop review` before `done`")
    values = {"state": state, "outcome": outcome or None}
    return move(writer, ticket, "ticket.done", values, _noting(note))


def record_drop(
    writer: Writer,
    ref: Ref,
    *,
    reason: Annotated[str, Arg("Why not", "TEXT", stdin="text")] = "",
    duplicate_of: Annotated[str | None, Arg("The ticket that stays", "REF")] = None,
) -> Moved:
    """Close tickets that won't be done.

    With --duplicate-of, whatever waited for them waits for that ticket instead.
    """
    if not reason.strip() and duplicate_of is None:
        raise BadInput("the reason is empty; say why with --reason, or give --duplicate-of REF")
    ticket = find_to_move(writer, ref)
    state = lifecycle.target_of("drop", ticket.state, writer.handle(ticket.id))
    _warn_if_held_elsewhere(writer, ticket)
    more: Change = {}
    if duplicate_of is not None:
        kept = duplicates.hand_over(writer, ticket, duplicate_of)
        more = {"add": {"relates_to": [kept]}}
        reason = f"Duplicate of {writer.handle(kept)}. {reason}".strip()
    return move(writer, ticket, "ticket.dropped", {"state": state, "reason": reason}, more)


stop = hands_off(record_stop)
stop_each = hands_off(each(record_stop))
done = hands_off(record_done)
done_each = hands_off(each(record_done))
drop = hands_off(record_drop)
drop_each = hands_off(each(record_drop))


def record_reopen(writer: Writer, ref: Ref, *, note: Note = None) -> Row:
    """Open closed tickets again."""
    ticket = writer.find(ref)
    state = lifecycle.target_of("reopen", ticket.state, writer.handle(ticket.id))
    more = forgetting_last_round(ticket) | _noting(note)
    moved = move(writer, ticket, "ticket.reopened", {"state": state}, more)
    for cycle in conflicts.of_cycles(writer, ticket.id):
        raise Refused(
            f"that would make tickets wait for each other for ever: {cycle.detail}. "
            f"First run `{cycle.fix}`"
        )
    return moved.ticket


def forgetting_last_round(ticket: Ticket) -> Change:
    """Clear what described the earlier round of work, which must not close or gate the next."""
    past = ["outcome", "reason", "landing", "reverted", "approval", "head", "mr", "request"]
    past += [f"pending.{sha}" for sha in ticket.keys_of("pending")]
    stale = [key for key in past if ticket.get(key) is not None]
    return {"unset": stale} if stale else {}


reopen = hands_off(record_reopen)
reopen_each = hands_off(each(record_reopen))
