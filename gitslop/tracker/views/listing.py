"""Lists of tickets: `ready` and `list`."""

from collections.abc import Callable
from typing import Annotated, Any, Unpack

from gitslop.model.arguments import Arg, At, Limit, Offset
from gitslop.tracker import parameters
from gitslop.tracker.core import past, scope
from gitslop.tracker.core.listing.filters import Filters, select
from gitslop.tracker.core.listing.ordering import Sort
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Ids, Listing, check_page
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import reads
from gitslop.tracker.remote import publishing
from gitslop.tracker.views import duplicate_pairs


class Ready(Listing):
    entry_fields = ("ready", "resumable")

    ready: list[Row]
    resumable: list[Row]
    total: int
    resumable_total: int
    scope: str | None
    last_fetch_at: str | None


class Tickets(Listing):
    entry_fields = ("tickets",)

    tickets: list[Row]
    total: int


class Duplicates(Tickets):
    tickets: list[duplicate_pairs.Duplicate]  # type: ignore[assignment]


def _ready(reader: Reader, filters: Filters, include_awaiting: bool = False) -> Selection:
    return scope.select(reader, filters).ready(include_awaiting=include_awaiting)


@reads
def ready(
    reader: Reader,
    *,
    resumable: Annotated[bool, Arg("Also list stale work")] = False,
    include_awaiting: Annotated[bool, Arg("Also list tickets with an open question")] = False,
    sort: Sort = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    **filters: Unpack[Filters],
) -> Ready:
    """List the tickets that can be started now.

    A ticket is ready when it is open and nothing holds it: no live blocker or descendant, no open
    question, no deferral, and no blocked or deferred ancestor. The most urgent come first, then the
    oldest. With slop.scope in git's configuration, only those that have that label.
    """
    check_page(limit, offset)
    rows, total = _ready(reader, filters, include_awaiting).page(limit, offset, sort)
    stale, stale_total = (
        scope.select(reader, filters).stale().page(limit, offset, sort) if resumable else ([], 0)
    )
    return Ready(
        ready=rows,
        resumable=stale,
        total=total,
        resumable_total=stale_total,
        scope=scope.label(reader.workspace),
        last_fetch_at=publishing.last_fetch_at(reader.workspace),
    )


@reads
def list_tickets(
    reader: Reader,
    text: Annotated[str | None, Arg("Part of a name or slug", "[TEXT]", flag="q")] = None,
    *,
    at: At = None,
    duplicates: Annotated[bool, Arg("Only likely duplicates, each with its original")] = False,
    sort: Sort = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    **filters: Unpack[Filters],
) -> Tickets | Duplicates:
    """List tickets.

    Sorted by state, priority and age, unless --sort says otherwise.
    """
    check_page(limit, offset)
    with past.reading(reader, at) as then:
        chosen = select(then, filters).named(text)
        if duplicates:
            found = duplicate_pairs.find(then)
            rows, total = chosen.among(found).page(limit, offset, sort)
            return Duplicates(tickets=duplicate_pairs.paired(then, rows, found), total=total)
        rows, total = chosen.page(limit, offset, sort)
        return Tickets(tickets=rows, total=total)


@reads
def _plain_ids(
    reader: Reader,
    only_ready: bool,
    sort: str | None = None,
    limit: int = 0,
    offset: int = 0,
    **filters: Unpack[Filters],
) -> Ids:
    check_page(limit, offset)
    chosen = _ready(reader, filters) if only_ready else select(reader, filters)
    ids, total = chosen.page_of_ids(limit, offset, sort)
    return Ids(ids=ids, total=total)


def ids_of(workspace: Workspace, listing: Callable[..., Any], /, **given: Any) -> Ids:
    """The ids that a listing has. With only filters, `list` and `ready` needn't build rows."""
    if listing in (list_tickets, ready) and given.keys() <= parameters.of(_plain_ids).keys():
        return _plain_ids(workspace, listing is ready, **given)
    found = listing(workspace, **given)
    return Ids(ids=found.ticket_ids(), total=found.total)
