"""`status`: the counts, what needs a person, and who is doing what."""

from pydantic import Field

from gitslop.model import lifecycle
from gitslop.model.arguments import Limit
from gitslop.model.base import Model
from gitslop.store.caches.conditions import number
from gitslop.tracker.core.listing.need_rows import NeedRows
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Question, Row
from gitslop.tracker.operation import reads
from gitslop.tracker.remote import publishing, suspects
from gitslop.tracker.tickets.conflicts import Conflict
from gitslop.tracker.views import needs
from gitslop.tracker.views.needs import Item, Kind, Mine, Problem, Work


class Awaiting(Row):
    questions: list[Question]


class Derived(Model):
    ready: int
    blocked: int
    in_progress: int
    stale: int
    awaiting_input: int
    conflicts: int
    problems: int


class Status(Listing):
    """`mine` narrows all but `counts`, `derived.ready` and `derived.blocked`."""

    entry_fields = (
        *("awaiting_input", "problems", "conflicts", "failures", "review", "overdue"),
        *("in_progress", "stale"),
    )

    project: str | None
    counts: dict[str, int]
    derived: Derived
    needs: dict[Kind, int] = Field(description="How many items of each kind need a person")
    awaiting_input: list[Awaiting]
    in_progress: list[Work]
    review: list[Work]
    stale: list[Work]
    overdue: list[Work]
    conflicts: list[Conflict]
    failures: list[Problem]
    problems: list[Problem]
    remote: str | None
    unpublished: int
    held_back: list[str] = Field(description="Unpublished events that may hold a redacted secret")
    last_fetch_at: str | None


def _by_ticket(reader: Reader, questions: list[Item]) -> list[Awaiting]:
    asked: dict[str, list[Question]] = {}
    for item in questions:
        asked.setdefault(item.ticket, []).append(item.detail)
    return [Awaiting(**dict(row), questions=asked[row.id]) for row in reader.rows(asked)]


@reads
def status(reader: Reader, *, mine: Mine = False, limit: Limit = DEFAULT_LIMIT) -> Status:
    """Show the counts, what needs a person, and who is doing what.

    Open questions, problems, conflicts and failures come first, then review, overdue work and work
    in progress. In each list the longest wait leads, and --limit applies to each.
    """
    check_page(limit)
    workspace = reader.workspace
    by_state = dict(reader.index.db.execute("SELECT state, sum(tickets) FROM tally GROUP BY state"))
    counts: dict[str, int] = {state: by_state.get(number(state), 0) for state in lifecycle.STATES}
    found = needs.by_kind(reader, mine, limit)
    in_progress = needs.at_work(reader, mine, "in_progress")
    stale_reviews = needs.at_work(reader, mine, "review").stale()
    stale = [*found["stale"].details, *needs.work(stale_reviews, "t.active_at", limit)]
    return Status(
        project=reader.settings.get("project"),
        counts={**counts, "total": sum(counts.values())},
        derived=Derived(
            ready=Selection(reader).ready().total(),
            blocked=Selection(reader).blocked().total(),
            in_progress=in_progress.total(),
            stale=found["stale"].total + stale_reviews.total(),
            awaiting_input=NeedRows(reader, "question", mine=mine).tickets_total(),
            conflicts=found["conflict"].total,
            problems=found["problem"].total,
        ),
        needs={kind: each.total for kind, each in found.items()},
        awaiting_input=_by_ticket(reader, found["question"].items),
        in_progress=needs.work(in_progress, "t.active_at", limit),
        review=found["review"].details,
        stale=stale[: limit or None],
        overdue=found["overdue"].details,
        conflicts=found["conflict"].details,
        failures=found["failure"].details,
        problems=found["problem"].details,
        remote=workspace.remote.name if workspace.remote else None,
        unpublished=publishing.unpublished(workspace, reader.index),
        held_back=suspects.recorded(workspace),
        last_fetch_at=publishing.last_fetch_at(workspace),
    )
