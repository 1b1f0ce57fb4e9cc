"""What the console shows of tickets beyond `show`: a ticket's page, and the cards of others."""

from collections.abc import Iterable
from typing import NamedTuple

from gitslop.model.derived import verdicts
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import IN_REVIEW
from gitslop.tracker.code import shown
from gitslop.tracker.core import past
from gitslop.tracker.core.describe import other_fields
from gitslop.tracker.core.listing import dependencies
from gitslop.tracker.core.listing.paging import page
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Plan, Question, Row, Session
from gitslop.tracker.operation import reads
from gitslop.tracker.tickets import memory
from gitslop.tracker.views import show
from gitslop.tracker.views.console import linked
from gitslop.tracker.views.history.events import EventView
from gitslop.tracker.views.show import Detail

_ANCESTORS = 4


class DetailWithGate(Detail):
    """Adds whether the head under review is approved, and has passed its check."""

    approved: bool
    passed: bool | None  # None without a check.


class TicketPage(NamedTuple):
    at: str | None
    first_known: str | None
    is_overdue: bool
    ticket: DetailWithGate
    ancestors: list[Row]  # The nearest comes last.
    other_fields: dict[str, str]
    relations: list[linked.Relation]
    questions: list[Question]
    comments: list[EventView]
    plans: list[Plan]
    scratch: str
    sessions: list[Session]
    events: list[EventView]  # The newest first.
    event_count: int


def with_gate(reader: Reader, ticket: Ticket) -> DetailWithGate:
    check = verdicts.deciding_check(ticket, reader.workspace.location.check_command)
    shown.remember(reader, ticket, shown.Depth.PAGE)
    return DetailWithGate(
        **vars(show.detail(reader, ticket)),
        approved=verdicts.is_approved(ticket),
        passed=check["exit_code"] == 0 if check else None,
    )


def _first_known(present: Reader, then: Ticket) -> str | None:
    """For a past from before an import gave the ticket its fields, the time of those fields."""
    versions = [event for event in present.view.ticket(then.id).events if "as_of" in event]
    is_unknown = versions and not any(event in then.events for event in versions)
    return min(event["at"] for event in versions) if is_unknown else None


@reads
def read(
    present: Reader, ref: str, *, at: str | None, related: int, limit: int, offset: int
) -> TicketPage:
    """`related` is the most tickets in each relation. `limit` and `offset` page the events."""
    with past.reading(present, at, around=ref) as reader:
        ticket = reader.find(ref)
        found = with_gate(reader, ticket)
        return TicketPage(
            at=at and past.now(reader),
            first_known=at and _first_known(present, ticket),
            is_overdue=bool(Selection(reader).overdue().keeping([ticket.id])),
            ticket=found,
            ancestors=reader.rows(dependencies.ancestors(reader, ticket.id, _ANCESTORS))[::-1],
            other_fields=other_fields(ticket.get),
            relations=linked.of(reader, found, related),
            questions=[Question.of(ticket, asked) for asked in ticket.questions()],
            comments=[EventView.of(e, found) for e in ticket.notes() if e.get("comment")],
            plans=Plan.versions(ticket),
            scratch=memory.scratchpad(ticket),
            sessions=[Session.of(ticket, claim) for claim in ticket.claims],
            events=[EventView.of(e, found) for e in page(ticket.events[::-1], limit, offset)],
            event_count=len(ticket.events),
        )


@reads
def details(reader: Reader, ticket_ids: Iterable[str]) -> dict[str, DetailWithGate]:
    """The details of several tickets, by id. Unknown and unreadable ones are left out."""
    rows = reader.rows(dict.fromkeys(ticket_ids))
    return {row.id: with_gate(reader, reader.view.ticket(row.id)) for row in rows}


@reads
def in_review(reader: Reader, *, limit: int, offset: int) -> list[tuple[str, DetailWithGate]]:
    """The tickets in review, each with the time when it entered review, the earliest first."""
    sql = f"SELECT state_at, id FROM tickets WHERE {IN_REVIEW} ORDER BY 1, 2 LIMIT ? OFFSET ?"
    found = reader.index.all(sql, limit, offset)
    return [(since, with_gate(reader, reader.view.ticket(id))) for since, id in found]
