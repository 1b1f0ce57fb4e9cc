"""What the tracker knows of a runner's lane, so that another runner can finish its work."""

from gitslop.model import ids
from gitslop.model.derived import verdicts
from gitslop.model.events import Claim, RunnerOptions
from gitslop.model.ticket import Ticket

WORKING = "working"


def after_review(options: RunnerOptions) -> str:
    """A name for what a runner with these options does with a ticket that it has put in review."""
    return " ".join(step for step in ("reviewer", "land") if options.get(step))


def _options(ticket_id: str, claim: Claim) -> RunnerOptions | None:
    """The options of the runner that made the claim, or None if `start` did.

    Runners that aren't upgraded record none. Only they claim a ticket's branch before it exists.
    """
    is_unborn = ids.handle(ticket_id) in claim.get("branch", "") and "commit" not in claim
    return claim.get("runner", RunnerOptions() if is_unborn and claim["confirmed"] else None)


def stage(ticket: Ticket) -> str | None:
    """What the lane that holds the ticket still has to do: `WORKING`, or `after_review`.

    Returns None if no lane holds it, or its lane has left it to a person.
    """
    claim = ticket.active_claim
    if claim is None or (options := _options(ticket.id, claim["claim"])) is None:
        return None
    if ticket.state == "in_progress":
        return WORKING
    if not options.get("land") and verdicts.approved_head(ticket):
        return None
    return after_review(options) or None
