"""Which tickets and sessions belong to one agent, when several agents share a worktree."""

import json
from contextlib import suppress
from typing import NamedTuple

from gitslop.errors import SlopError
from gitslop.model.base import split_actor
from gitslop.model.derived import verdicts
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import AT_WORK, GIVEN, state_in
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation, reads
from gitslop.tracker.remote import publishing

_SUBMISSIONS_READ = 200


class SentBack(NamedTuple):
    handle: str
    name: str
    branch: str | None
    requests: list[str]
    held: bool  # It has been started again.
    surely_own: bool  # Otherwise an agent of the same name did the work.


@reads
def current_tickets(reader: Reader, harness_session: str | None) -> tuple[list[str], bool]:
    """Find the handles of the agent's tickets, and say whether they are surely its own.

    If none is known to be its own, they are all the tickets held in this worktree. Tickets in
    review count only when none is in progress.
    """
    held = reader.held_tickets()
    own = [
        ticket
        for ticket in held
        if reader.workspace.session
        or (
            harness_session
            and ticket.claim_chain[-1]["claim"].get("harness_session") == harness_session
        )
    ]
    chosen = own or held
    in_progress = [ticket for ticket in chosen if ticket.state == "in_progress"]
    return [reader.handle(ticket.id) for ticket in in_progress or chosen], bool(own)


def _submitted(reader: Reader, harness_session: str | None) -> list[tuple[Ticket, bool]]:
    """The agent's live tickets that have been up for review, and whether each is surely its own.

    A worktree forgets a session that has ended, so this goes by the last claim and the branch.
    """
    workspace, found = reader.workspace, []
    branch, namesake = workspace.head()[0], None
    with suppress(SlopError):  # Reading needs no identity.
        namesake = f"agent:{split_actor(workspace.actor)[1]}"
    sql = f"""SELECT id FROM tickets WHERE {state_in("open", "in_progress", "review")}
        AND head IS NOT NULL ORDER BY branch IS ? DESC, state_at DESC LIMIT {_SUBMISSIONS_READ}"""
    for ticket in map(reader.view.ticket, reader.index.column(sql, branch)):
        if not ticket.claim_chain or (ticket.active_claim and not reader.holds(ticket)):
            continue
        claim = ticket.claim_chain[-1]
        same_session = harness_session and claim["claim"].get("harness_session") == harness_session
        sure = bool(same_session or (branch and ticket.get("branch") == branch))
        if ticket.active_claim or (not workspace.session and (sure or claim["actor"] == namesake)):
            found.append((ticket, sure or bool(workspace.session)))
    return found


@reads
def _sent_back(reader: Reader, harness_session: str | None) -> tuple[list[SentBack], bool]:
    """Also returns whether some of the agent's work is in review."""
    found, submitted = [], _submitted(reader, harness_session)
    for ticket, sure in submitted:
        # In review, the work may have answered a request already.
        standing = verdicts.unanswered if ticket.state == "review" else verdicts.change_requests
        if requests := [verdicts.describe(each) for each in standing(ticket)]:
            handle, held = reader.handle(ticket.id), ticket.state == "in_progress"
            found.append(SentBack(handle, ticket.name, ticket.get("branch"), requests, held, sure))
    found.sort(key=lambda each: not each.surely_own)
    return found, any(ticket.state == "review" for ticket, _ in submitted)


@operation
def sent_back(workspace: Workspace, harness_session: str | None) -> list[SentBack]:
    """Find the agent's work on which changes were requested, what is surely its own first.

    If some of its work is in review, this fetches first, since reviewers work in other clones.
    """
    found, awaits_verdict = _sent_back(workspace, harness_session)
    if awaits_verdict and workspace.remote and not workspace.offline:
        with suppress(SlopError):
            publishing.fetch(workspace, workspace.remote)
            found, _ = _sent_back(workspace, harness_session)
    return found


def with_ended_session(reader: Reader, sessions: dict[str, str]) -> list[str]:
    """Given a session for each ticket id, return the ids whose session has ended.

    A session that lost its ticket doesn't count, since its agent must still be told of the loss.
    """
    sql = f"SELECT id, session FROM tickets WHERE {AT_WORK} AND id IN {GIVEN}"
    active = dict(reader.index.db.execute(sql, [json.dumps(list(sessions))]))
    return [
        id
        for id, session in sessions.items()
        if active.get(id) != session
        and not (reader.rows([id]) and reader.view.ticket(id).displaced(session))
    ]
