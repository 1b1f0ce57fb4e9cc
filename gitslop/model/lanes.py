"""What the tracker knows of a runner's lane, so that another runner can finish its work."""

from gitslop.model import verdicts
from gitslop.model.events import RunnerOptions
from gitslop.model.ticket import Ticket

WORKING = "working"


def after_review(options: RunnerOptions) -> str:
    """A name for what a runner with these options does with a ticket that it has put in review."""
    return " ".join(step for step in ("reviewer", "land") if options.get(step))


def stage(ticket: Ticket) -> str | None:
    """What the lane that holds the ticket still has to do: `WORKING`, or `after_review`.

    Returns None if no lane holds it, or its lane has left it to a person.
    """
    claim = ticket.active_claim
    if claim is None or (options := claim["claim"].get("runner")) is None:
        return None
    if ticket.state == "in_progress":
        return WORKING
    if not options.get("land") and verdicts.approved_head(ticket):
        return None
    return after_review(options) or None
