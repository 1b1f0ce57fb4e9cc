"""A merge request that is over: its ticket closes if all its work landed, or a person is asked."""

from gitslop.model.events import Change, Event
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge.requests.report import Report
from gitslop.tracker.code import branches, landings, linking, scan_position
from gitslop.tracker.code.landings import FoundLanding
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.code.scan import Scan
from gitslop.tracker.core.writer import Writer

_ASKED, _WITHDRAWN = "mr.ended", "mr.resumed"


def _with_later_work(code: Code, ticket: Ticket, report: Report) -> Ticket:
    """Return the ticket with its head at the last of its commits that are known here."""
    for tip in filter(None, map(code.history.get, (report.request.head, report.branch_tip))):
        ticket = branches.extended(ticket, branches.moved_head(code, ticket, tip))
    return branches.extended(ticket, branches.later_on_own_branch(code, ticket, unpushed=True))


def _was_merged_whole(code: Code, ticket: Ticket, report: Report) -> bool:
    history, work, sha = code.history, Submission.under_review(ticket), ticket.get("head")
    if work is None or sha == report.request.head:
        return True
    head, merged = history.get(sha), history.get(report.request.head)
    merge = history.get(report.request.merge_commit)
    return bool(
        history.contains(merged, head)
        # The request had this head once, and was amended or rebased before the merge.
        or (merged and work.pushed == sha and branches.is_later(code, ticket, merged))
        or (merge and head and history.merge_gives(merge, merge, head))
    )


def close_or_doubt(writer: Writer, code: Code, ticket: Ticket, report: Report) -> str | None:
    """Close the ticket if its request has landed. Returns any question for a person."""
    request, base, handle = report.request, code.base.name, writer.handle(ticket.id)
    if request.state == "closed":
        return (
            f"{request.url} was closed without a merge. What should be done? Reopen it there, or "
            f"run `git slop drop {handle}` or `git slop approve {handle} --changes TEXT`."
        )
    merge = code.history.get(request.merge_commit)
    if merge is None or not code.history.contains(code.base_tip, merge):
        if request.base == base:
            return None  # It was merged after the last fetch.
        return (
            f"{request.url} was merged into {request.base}, and that hasn't reached {base}. "
            f"Is the ticket finished without that? Then run `git slop done {handle}`."
        )
    if landings.is_spent(code, ticket, merge):
        return None
    latest = _with_later_work(code, ticket, report)
    if not _was_merged_whole(code, latest, report):
        return (
            f"{request.url} was merged without the ticket's later work. Is that still needed? "
            f"Then run `git slop review {handle} --open`, and if not, `git slop done {handle}`."
        )
    ticket = branches.add(writer, ticket, latest.events[len(ticket.events) :])
    scan = Scan(writer, scan_position.position(writer.workspace.location))
    scan.take_landing(ticket, FoundLanding(landings.merged(code, merge).commit, "request"))
    return None


def asking(ticket: Ticket, report: Report, doubt: str | None) -> list[Event]:
    """Return the events that make `doubt` the one open question about the ticket's request."""
    request, events = report.request, list[Event]()
    # A request may be closed again after it was reopened.
    reopenings = sum(event["verb"] == _WITHDRAWN for event in ticket.events)

    def question() -> Event:
        change: Change = {"question": {"text": doubt or ""}}
        source = f"{request.number} {request.state} {reopenings}"
        return linking.derived(branches.extended(ticket, events), _ASKED, change, source)

    for asked in ticket.open_questions():
        if asked["verb"] == _ASKED and not (doubt and asked["id"] == question()["id"]):
            change: Change = {"set": {f"answer.{asked['id']}": {"text": "It no longer applies."}}}
            events.append(linking.derived(ticket, _WITHDRAWN, change, asked["id"]))
    reopenings += len(events)
    if doubt and all(event["id"] != question()["id"] for event in ticket.events):
        events.append(question())
    return events
