"""What reviewers and checks have said of the head under review."""

from gitslop.model.events import Check
from gitslop.model.ticket import Ticket


def is_approved(ticket: Ticket) -> bool:
    """Of verdicts given at once in different clones, a request for changes wins."""
    head = ticket.get("head")
    given = [
        w.value["approved"] for w in ticket.heads("approval") if w.value and w.value["head"] == head
    ]
    return bool(given) and all(given)


def latest_check(ticket: Ticket) -> Check | None:
    results = (event["check"] for event in reversed(ticket.events) if "check" in event)
    return next((result for result in results if result["commit"] == ticket.get("head")), None)
