"""Work in review."""

from gitslop.tracker.views.console import ticket_page
from gitslop.web.pages.shared import CARDS, badges_of
from gitslop.web.request import Context, Visit


def review(visit: Visit) -> Context:
    waiting = ticket_page.in_review(visit.workspace, **visit.paging(CARDS))
    marks = badges_of(visit, (each for _, each in waiting))
    return {"waiting": waiting, "badges": marks, "size": CARDS}
