"""What reviewers and checks have said of the head under review."""

import hashlib
import os
from functools import cache

from gitslop.model.base import Actor
from gitslop.model.events import StoredCheck
from gitslop.model.registers import Write
from gitslop.model.ticket import Ticket


def change_requests(ticket: Ticket) -> list[Write]:
    """Return the requests for changes that no later verdict had seen, oldest first."""
    return [w for w in ticket.heads("approval") if w.value and not w.value["approved"]]


def was_sent_back(ticket: Ticket, head: str | None) -> bool:
    """Return whether a request for changes to that head still stands."""
    return any(request.value["head"] == head for request in change_requests(ticket))


def describe(request: Write) -> str:
    return f"{Actor.of(request.event['actor'])} asked for changes: {request.value.get('text', '')}"


def unanswered(ticket: Ticket) -> list[Write]:
    """Return the requests for changes that no later claim or review has seen."""
    unseen = {write.event["id"] for write in ticket.heads("state")}
    return [write for write in change_requests(ticket) if write.event["id"] in unseen]


def standing(ticket: Ticket) -> Write | None:
    """Return the verdict that counts: a request for changes beats an approval that missed it."""
    approvals = [write for write in ticket.heads("approval") if write.value]
    approvals.sort(key=lambda write: write.value["head"] == ticket.get("head"))
    return next(reversed(change_requests(ticket) or approvals), None)


def approved_head(ticket: Ticket) -> str | None:
    verdict = standing(ticket)
    return verdict.value["head"] if verdict and verdict.value["approved"] else None


def is_approved(ticket: Ticket) -> bool:
    head = ticket.get("head")
    return head is not None and head == approved_head(ticket)


@cache
def digest(command: str) -> str:
    """Hash `slop.check` for the tracker. The hash is slow and short, to protect secrets in it."""
    text = os.fsencode(command)
    return hashlib.scrypt(text, salt=b"slop.check", n=2**13, r=8, p=1, dklen=4).hex()


def deciding_check(ticket: Ticket, required: str | None) -> StoredCheck | None:
    """Return the check that opens or shuts the gate. `required` is this clone's `slop.check`.

    Any command can shut the gate by failing last, but no other one makes up for `slop.check`.
    """

    def is_required(check: StoredCheck) -> bool:
        if required is None:
            return "digest" in check
        return (
            check["digest"] == digest(required)
            if "digest" in check
            else check["command"] == required
        )

    results = (event["check"] for event in reversed(ticket.events) if "check" in event)
    of_head: list[StoredCheck] = [
        result for result in results if result["commit"] == ticket.get("head")
    ]
    latest = of_head[0] if of_head else None
    of_required = next((check for check in of_head if is_required(check)), None)
    if latest and latest["exit_code"]:
        return latest
    return of_required if required else of_required or latest
