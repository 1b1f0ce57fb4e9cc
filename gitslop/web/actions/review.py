"""Judging, checking and landing the head that a review's page showed."""

from pydantic import TypeAdapter, ValidationError

from gitslop.errors import BadInput, NotFound, Refused
from gitslop.git.worktrees.preparing import Execute
from gitslop.tracker.code.shown import Depth, Look
from gitslop.tracker.review import approving, checks, landing, pointing, reading
from gitslop.tracker.views.console import quick_search
from gitslop.web.outcomes import Done, Form
from gitslop.web.request import Visit


def _look(form: Form) -> Look:
    head, requests = form.text("head"), form.text("requests").split()
    return Look(head, Depth.SERIES, form.optional("fork"), requests)


def _head(form: Form) -> str:
    if head := form.optional("head"):
        return head
    raise BadInput("the form names no commit; open the review again")


def _ticket_id(visit: Visit, form: Form) -> str:
    for row in quick_search.rows(visit.workspace, {form.text("ref")}):
        return row.id
    raise NotFound("the form names no ticket; open the review again")


def approve(visit: Visit, form: Form) -> Done:
    head = _head(form)
    given = approving.approve(visit.workspace, form.text("ref"), seen=_look(form))
    return Done(f"Approved {given.ticket.handle} at {head[:12]}.")


def request_changes(visit: Visit, form: Form) -> Done:
    try:
        notes = TypeAdapter(list[pointing.LineNote]).validate_json(form.text("lines") or "[]")
    except ValidationError:
        raise BadInput("the notes on lines can't be read; remove them, and try again") from None
    history = reading.history_of(visit.workspace)
    text = pointing.feedback(history, form.text("head"), form.text("changes"), notes)
    given = approving.approve(visit.workspace, form.text("ref"), changes=text, seen=_look(form))
    return Done(f"Sent {given.ticket.handle} back, with your request.")


def check(visit: Visit, form: Form) -> Done:
    workspace, ticket_id, head = visit.workspace, _ticket_id(visit, form), _head(form)

    def work(execute: Execute) -> str:
        ran = checks.check(workspace, ticket_id, scratch=True, commit=head, execute=execute)
        result = ran.checks[-1]
        if not ran.passed:
            raise Refused(f"it exited with {result.exit_code} after {result.seconds:.0f} s")
        return f"The check passed in {result.seconds:.0f} s."

    visit.console.jobs.start(workspace, ticket_id, "check", head, work)
    return Done("")


def land(visit: Visit, form: Form) -> Done:
    workspace, ticket_id, head = visit.workspace, _ticket_id(visit, form), _head(form)

    def work(execute: Execute) -> str:
        done = landing.land(workspace, ticket_id, head=head, execute=execute)
        handles = ", ".join(row.handle for row in (*done.also_landed, done.ticket))
        return f"Landed {handles} on {done.base} as {done.commit[:12]}."

    visit.console.jobs.start(workspace, ticket_id, "land", head, work)
    return Done("")


def stop_job(visit: Visit, form: Form) -> Done:
    if job := visit.console.jobs.of(visit.workspace, _ticket_id(visit, form)):
        job.stopping = True
    return Done("")
