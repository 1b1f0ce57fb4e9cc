from typing import Any

from gitslop.cli import rendering
from gitslop.cli.call import Call, warn
from gitslop.cli.command import emit, runs
from gitslop.cli.text import Page, Styled
from gitslop.errors import BadInput
from gitslop.model import lifecycle, typed
from gitslop.tracker.core.describe import counted
from gitslop.tracker.views import listing
from gitslop.tracker.views.listing import Duplicates, Tickets


def _render(page: Page, found: Tickets) -> None:
    if isinstance(found, Duplicates):
        for row in found.tickets:
            rendering.rows(page, [row])
            like = row.like
            page.line(f"  {rendering.QUOTE}like ", rendering.handle(like), f"  {like.name}")
    else:
        rendering.rows(page, found.tickets)
    page.line(Styled(f"{counted(found.total, 'ticket')}.", "dim"))


@runs("Looking", listing.list_tickets)
def list_(call: Call, **given: Any) -> Tickets | Duplicates:
    text = given.get("text")
    after_label = text and call.follows.get(text) == "--label"
    if text and after_label and listing.list_tickets(call.workspace, labels=[text], limit=1).total:
        raise BadInput(
            f"{text!r} is a label too; repeat --label for each, or put the text before the options"
        )
    if text and typed.word(text) in (*lifecycle.STATES, "closed", "ready", "blocked", "all"):
        warn(f"this looks for {text!r} in names; for a state, run `git slop list --state {text}`")
    return emit(call, listing.list_tickets, given, _render)
