"""The title and description of a ticket's merge request."""

from collections.abc import Iterator

from pygit2 import Commit

from gitslop.forge.interface import Forge
from gitslop.model.text import credentials, messages
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge import inert
from gitslop.tracker.code import base_branch, linking
from gitslop.tracker.code.linking import Code


def _paragraphs(ticket: Ticket) -> Iterator[str]:
    """Yield what the ticket asks for and delivers. Notes, plans and comments stay here."""
    if ticket.get("summary") != ticket.name:
        yield ticket.get("summary", "")
    yield ticket.get("details_md", "")
    if criteria := ticket.get("acceptance"):
        yield "Acceptance:\n" + "\n".join(f"- {each}" for each in criteria)
    if outcome := ticket.get("outcome"):
        yield f"Outcome: {outcome}"


def _harmless(text: str) -> str:
    return inert.closing_no_ticket(credentials.masked(text))


def title_and_body(code: Code, ticket: Ticket, head: Commit, forge: Forge) -> tuple[str, str]:
    """Describe the work by its ticket, or by its commits if the tickets may be more private."""
    if base_branch.may_show_titles(code.reader.workspace, code.base):
        title, body = ticket.name, "\n\n".join(filter(None, _paragraphs(ticket)))
    else:
        subjects = [linking.subject(commit) for commit in code.own(ticket, head) or [head]]
        title, body = subjects[0] or ticket.id, "\n".join(f"- {each}" for each in subjects[1:])
    trailer = f"\n\n{messages.TRAILER}: {ticket.id}"
    body = inert.body(_harmless(body), forge.body_limit - len(trailer)) + trailer
    return inert.title(_harmless(title), forge.title_limit), body.lstrip("\n")
