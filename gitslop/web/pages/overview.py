"""The overview: what needs a person, who is at work, and what is ready."""

from gitslop.errors import BadInput
from gitslop.tracker.views import listing as lists
from gitslop.tracker.views import needs
from gitslop.tracker.views.console import choices, progress, ticket_page
from gitslop.web.display import chart
from gitslop.web.pages.shared import badges_of
from gitslop.web.request import Context, Visit

_NEEDS = 4  # Of each kind, so that a heap of stale work hides no question.
_WORKING = 6
_READY = 6
_SPANS = {1: "Day", 7: "Week", 30: "Month", 365: "Year", 1825: "5 years"}


def overview(visit: Visit) -> Context:
    workspace, days = visit.workspace, visit.get("days")
    if days not in (None, *map(str, _SPANS)):
        raise BadInput(f"days can't be {days!r}; use {', '.join(map(str, _SPANS))}")
    waiting = needs.needs_a_person(workspace, limit=_NEEDS).needs
    at_work = choices.latest_at_work(workspace, _WORKING)
    details = ticket_page.details(workspace, [*(need.ticket for need in waiting), *at_work])
    working = [details[id] for id in at_work if id in details]
    trend = progress.trend(workspace, [int(days)] if days else list(_SPANS))
    return {
        "needs": waiting,
        "details": details,
        "working": working,
        "badges": badges_of(visit, working),
        "ready": lists.ready(workspace, limit=_READY),
        "spans": _SPANS,
        "trend": trend,
        "chart": chart.draw(trend),
    }
