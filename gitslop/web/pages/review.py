"""Work in review: the queue, and one ticket's diff."""

from functools import lru_cache
from typing import NamedTuple

from starlette.responses import RedirectResponse, Response

from gitslop.errors import NotFound
from gitslop.machine import logs
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.review import reading
from gitslop.tracker.review.reading import Comparison, Pin
from gitslop.tracker.views.console import ticket_page
from gitslop.web.display import files
from gitslop.web.pages.shared import CARDS, badges_of
from gitslop.web.repositories import KnownRepository
from gitslop.web.request import Context, Visit

_FILES = 200
_OUTPUT_LINES = 200


class View(NamedTuple):
    """A part of a review's changes. Since it names commits, what it shows never changes."""

    pin: Pin
    commit: str | None = None
    since: str | None = None
    file: str | None = None
    whole: bool = False
    all_colours: bool = False
    page: int = 1


class Changes(NamedTuple):
    files: list[files.File]
    file_count: int  # In the whole comparison.
    size: int  # The pager's: of files, or of lines where there is one file.
    total: int
    lacks_colours: bool


def review(visit: Visit) -> Context:
    waiting = ticket_page.in_review(visit.workspace, **visit.paging(CARDS))
    marks = badges_of(visit, (each for _, each in waiting))
    return {"waiting": waiting, "badges": marks, "size": CARDS}


def open_review(visit: Visit) -> Response:
    """Fetch what is needed, and go to the page for the head that is under review now."""
    ticket_id, pin = reading.open_review(visit.workspace, visit.request.path_params["ref"])
    address = visit.url(f"/diff/{ticket_id}", **pin._asdict(), since=visit.get("since"))
    return RedirectResponse(address, 303)


@lru_cache(maxsize=16)
def _compared(repository: KnownRepository, view: View) -> Comparison:
    history = reading.history_of(Workspace(repository.location()))
    if view.commit:
        return reading.of_commit(history, view.commit)
    if view.since:
        return reading.since(history, view.pin, view.since)
    return reading.whole(history, view.pin)


@lru_cache(maxsize=4)
def _changes(repository: KnownRepository, view: View) -> Changes:
    changed = _compared(repository, View(*view[:3])).files
    git = Workspace(repository.location()).store.repository.git
    sheet = files.Sheet(git, all_colours=view.all_colours)
    numbered = {str(number): change for number, change in enumerate(changed, 1)}
    if view.file is None:
        chosen = list(numbered.items())[(view.page - 1) * _FILES : view.page * _FILES]
        shown = [sheet.among_others(int(number), change) for number, change in chosen]
        return Changes(shown, len(changed), _FILES, len(changed), not sheet.to_colour)
    if view.file not in numbered:
        raise NotFound(f"these changes have no file number {view.file}")
    offset = (view.page - 1) * files.LINES
    file = sheet.alone(int(view.file), numbered[view.file], offset, whole=view.whole)
    return Changes([file], len(changed), files.LINES, file.total, not sheet.to_colour)


def diff(visit: Visit) -> Context:
    pin = Pin(visit.get("head") or "", visit.get("base") or "")
    found = reading.review(visit.workspace, visit.request.path_params["ref"], pin)
    view = View(
        pin,
        commit=visit.get("commit"),
        since=visit.get("since"),
        file=visit.get("file"),
        whole=bool(visit.get("whole")),
        all_colours=bool(visit.get("colours")),
        page=visit.page,
    )
    job = visit.console.jobs.of(visit.workspace, found.ticket.id)
    changes, conflicts, remerged, trouble = None, [], [], None
    try:
        if not found.absent:
            conflicts = _compared(visit.repository, View(pin)).conflicts
            remerged = _compared(visit.repository, View(*view[:3])).conflicts
            changes = _changes(visit.repository, view)
    except NotFound as error:
        trouble = str(error)
    return {
        "review": found,
        "view": view,
        "changes": changes,
        "trouble": trouble,
        "conflicts": conflicts,
        "remerged": remerged,
        "job": job,
        "output": logs.last_lines(job.log, _OUTPUT_LINES) if job else [],
    }


def job_progress(visit: Visit) -> object:
    job = visit.console.jobs.of(visit.workspace, visit.request.path_params["ref"])
    return job, job and logs.size(job.log)
