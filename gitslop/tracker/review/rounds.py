"""Sending work back with feedback. A program may do so only a few times before a person is asked.

A program's verdict has a `round`, which counts from the last time that a person had a say here.
So has a request for changes that came from the forge.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import cast

from gitslop.git import permissions
from gitslop.git.location import Location
from gitslop.model import lifecycle
from gitslop.model.derived import verdicts
from gitslop.model.events import Change, StoredApproval
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import shown
from gitslop.tracker.code.shown import Look
from gitslop.tracker.core.describe import brief
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.tickets import closing
from gitslop.tracker.tickets.closing import Moved

ROUNDS = 3
_QUOTED = 300


def current(ticket: Ticket) -> int:
    """The round that the next verdict by a program belongs to."""
    number = 1
    for event in reversed(ticket.events):
        verdict = event.get("set", {}).get("approval")
        is_a_persons = verdict and not verdict["approved"] and "round" not in verdict
        if is_a_persons or "question" in event or event["verb"] == "ticket.reopened":
            break
        number += bool(verdict and not verdict["approved"] and "state" in event["set"])
    return number


def request_for(ticket: Ticket, feedback: str, *, bounded: bool) -> StoredApproval:
    """A request for changes to the head. `bounded` is for programs, and for the forge."""
    request = StoredApproval(head=ticket.get("head", ""), approved=False, text=feedback)
    if bounded:
        request["round"] = current(ticket)
    return request


def last_question(request: StoredApproval) -> Change | None:
    """The question that holds the ticket after its last round.

    Record it in the same commit as the request, so that no runner takes the ticket in between.
    """
    if request.get("round", 0) < ROUNDS:
        return None
    text = (
        f"The work was sent back {request['round']} times, the last time with: "
        f"{brief(request['text'], _QUOTED)}\nWhat should be done? An answer starts new rounds."
    )
    return {"question": {"text": text}}


def send_back(writer: Writer, ticket: Ticket, feedback: str, *, bounded: bool) -> Moved:
    """Take the ticket out of review, so that its next worker gets the feedback."""
    state = lifecycle.target_of("approve", ticket.state, writer.handle(ticket.id))
    request = request_for(ticket, feedback, bounded=bounded)
    values = {"state": state, "approval": request}
    moved = closing.move(writer, ticket, "review.changes_requested", values)
    if question := last_question(request):
        writer.record(ticket.id, "question.asked", question)
    return moved


def refused_heads(ticket: Ticket) -> list[str]:
    """The commits that were sent back, and that no runner may put forward again.

    An answer given after a program's request may have overruled it, so that request doesn't count.
    """
    answers = (ticket.heads(f"answer.{asked['id']}") for asked in ticket.questions())
    answered_at = max((write.event["clock"] for each in answers for write in each), default=0)
    return [
        request["head"]
        for event, request in verdicts.change_requests(ticket)
        if "round" not in request or event["clock"] > answered_at
    ]


def verdict_on(ticket: Ticket, head: str, since: int = 0) -> StoredApproval | None:
    """A program's verdict on that commit, if it still stands and came after that clock."""
    for event, verdict in ticket.heads("approval")[::-1]:
        if verdict and "round" in verdict and verdict["head"] == head and event["clock"] > since:
            return cast(StoredApproval, verdict)
    return None


def _assignment(worktree: Location) -> Path:
    return worktree.git_dir / "slop-reviewing"


def assign(worktree: Location, ticket: Ticket, head: str) -> None:
    """Make every verdict from this worktree a program's, and one on that commit alone.

    It is a file because an agent's MCP server may not get the runner's variables.
    """
    look = Look(head, requests=shown.known_requests(ticket))
    permissions.write_lines(_assignment(worktree), [json.dumps(look)])


def assigned(worktree: Location) -> Look | None:
    """What a runner gave its reviewer to read, if this is that reviewer's worktree."""
    with suppress(FileNotFoundError):
        return Look(*json.loads(_assignment(worktree).read_bytes()))
    return None
