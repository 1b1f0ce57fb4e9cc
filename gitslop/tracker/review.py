"""`review`: putting a ticket's work up for review."""

from gitslop.errors import Refused
from gitslop.git.remote import without_credentials
from gitslop.model import lifecycle, limits
from gitslop.tracker import ending
from gitslop.tracker.ending import Moved
from gitslop.tracker.operation import hands_off
from gitslop.tracker.writer import Writer


@hands_off
def review(writer: Writer, ref: str, *, mr: str | None = None) -> Moved:
    """Put a ticket's work up for review. Its session stays active."""
    ticket = ending.find_to_move(writer, ref)
    handle = writer.handle(ticket.id)
    state = lifecycle.target_of("review", ticket.state, handle)
    branch, head = writer.workspace.head() if writer.holds(ticket) else (None, None)
    if ticket.state == "review" and mr is None and head in (None, ticket.get("head")):
        raise Refused(f"{handle} is already in review at this commit; add --mr URL, or commit more")
    link = mr and without_credentials(limits.checked_name(mr, "merge request"))
    values = {"state": state, "mr": link, "head": head, "branch": branch}
    return ending.move(writer, ticket, "review.requested", values)
