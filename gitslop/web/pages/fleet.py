"""What this clone's runners are doing, what agents have cost, and what needs a person."""

from starlette.responses import JSONResponse, Response

from gitslop.machine import logs, runners
from gitslop.tracker.core.describe import visible
from gitslop.tracker.views import needs
from gitslop.tracker.views.console import costs, quick_search
from gitslop.web.request import Context, Visit

_OUTPUT_LINES = 40
_DEAREST = 20


def fleet(visit: Visit) -> Context:
    location = visit.workspace.location
    running = runners.running(location)
    lanes = [lane for runner in running for lane in runner.lanes]
    rows = quick_search.rows(visit.workspace, {lane.ticket for lane in lanes})
    return {
        "runners": running,
        "tickets": {row.id: row for row in rows},
        "output": {
            lane.ticket: logs.last_lines(log, _OUTPUT_LINES, of_agent=True)
            for lane in lanes
            if (log := lane.log_path(location))
        },
        "costs": costs.costs(visit.workspace, **visit.paging(_DEAREST)),
        "size": _DEAREST,
    }


def lanes_progress(visit: Visit) -> object:
    location = visit.workspace.location
    running = runners.running(location)
    paths = (lane.log_path(location) for runner in running for lane in runner.lanes)
    return running, [logs.size(path) for path in paths if path]


def notices(visit: Visit) -> Response:
    """Everything that needs a person, as notify.js tells of it."""
    return JSONResponse(
        [
            {
                "key": need.key,
                "title": visible(f"{need.kind.capitalize()}: {need.name or need.handle}"),
                "body": visible(need.text),
                "url": visit.url(
                    f"/{'review' if need.kind == 'review' else 'tickets'}/{need.ticket}"
                    if need.name
                    else "/"
                ),
            }
            for need in needs.needs_a_person(visit.workspace, limit=0).needs
        ]
    )
