"""The half of an exchange that reads the merge requests of the tickets in review."""

from collections.abc import Iterator
from functools import partial

from gitslop.forge.errors import Declined
from gitslop.forge.interface import Forge
from gitslop.forge.records import Review
from gitslop.model import ids
from gitslop.model.derived import verdicts
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import state_in
from gitslop.tracker.bridge.changes import Change
from gitslop.tracker.bridge.requests import endings, feedback, report
from gitslop.tracker.bridge.requests.report import Report
from gitslop.tracker.bridge.requests.verdict_events import Verdicts
from gitslop.tracker.code import branches
from gitslop.tracker.code.linking import Code
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer

_WHAT = {
    "review.changes_requested": "sent back",
    "review.resumed": "in review again",
    "review.approved": "approved",
    "review.dismissed": "approval dismissed",
    "review.updated": "new head",
    "ticket.landed": "landed",
    "question.asked": "a question for you",
    "mr.ended": "a question for you",
    "mr.resumed": "question withdrawn",
}


def _is_watched(ticket: Ticket) -> bool:
    """Whether it is in review, or was sent back and nobody has started on it since."""
    is_sent_back = ticket.state == "open" and bool(verdicts.unanswered(ticket))
    return ticket.state == "review" or is_sent_back


def _watched(reader: Reader, page: str) -> dict[str, int]:
    """Return the number of each watched ticket's request."""
    sql = f"SELECT id FROM tickets WHERE {state_in('open', 'review')} AND mr IS NOT NULL"
    code, tickets = Code(reader), map(reader.view.ticket, reader.index.column(sql))
    numbers = {t.id: report.number_of(code, t, page) for t in tickets if _is_watched(t)}
    return {id: number for id, number in numbers.items() if number}


def _new_feedback(
    workspace: Workspace, forge: Forge, ticket_id: str, heard: Report
) -> dict[int | None, str]:
    """Return the text of each objection that is news, and under None that of the failed jobs."""

    def news(reader: Reader) -> tuple[list[Review], list[int]]:
        found = Verdicts(Code(reader), reader.view.ticket(ticket_id), heard)
        return found.new_objections(), found.new_failures()

    objections, failures = perform.read(workspace, news)
    words: dict[int | None, str] = {r.id: feedback.of_review(forge, heard, r) for r in objections}
    return {**words, None: feedback.of_jobs(forge, heard)} if failures else words


def _record(
    writer: Writer, ticket_id: str, page: str, heard: Report, words: dict[int | None, str]
) -> list[str]:
    """Record what the report means for the ticket as it is now. Returns the new events' verbs."""
    code, ticket, doubt = Code(writer), writer.view.ticket(ticket_id), None
    if not _is_watched(ticket) or report.number_of(code, ticket, page) != heard.request.number:
        return []
    before = {event["id"] for event in ticket.events}
    if heard.request.state == "open":
        sending_back = partial(Verdicts.sending_back, words=words)
        for step in (Verdicts.resuming, sending_back, Verdicts.withdrawing, Verdicts.approving):
            ticket = branches.add(writer, ticket, step(Verdicts(code, ticket, heard)))
    else:
        doubt = endings.close_or_doubt(writer, code, ticket, heard)
        ticket = writer.view.ticket(ticket_id)
    ticket = branches.add(writer, ticket, endings.asking(ticket, heard, doubt))
    return [event["verb"] for event in ticket.events if event["id"] not in before]


def follow_requests(workspace: Workspace, forge: Forge, dry_run: bool) -> Iterator[Change]:
    page = forge.repository().url
    write = perform.rehearse if dry_run else partial(perform.write_derived, wait=True)
    for id, number in perform.read(workspace, partial(_watched, page=page)).items():
        try:
            heard = report.read(workspace, forge, number)
            words = _new_feedback(workspace, forge, id, heard)
        except Declined as refusal:
            workspace.warn(f"the merge request of {ids.handle(id)} can't be read: {refusal}")
            continue
        record = partial(_record, ticket_id=id, page=page, heard=heard, words=words)
        verbs = write(workspace, record)
        if what := ", ".join(dict.fromkeys(filter(None, map(_WHAT.get, verbs)))):
            yield Change(direction="in", ticket=id, url=heard.request.url, what=what)
