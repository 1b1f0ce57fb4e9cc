"""`events`: listing the newest, polling for those after a cursor, and following new ones."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr

from gitslop.model import ids
from gitslop.model.arguments import Arg, Limit, Offset
from gitslop.model.base import Actor, Model
from gitslop.model.events import Event, payload
from gitslop.tracker.core import journal, past
from gitslop.tracker.core.listing.paging import DEFAULT_LIMIT, Listing, check_page, page
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation, reads
from gitslop.tracker.remote import following, publishing
from gitslop.tracker.views.history import cursors
from gitslop.tracker.views.history.cursors import Cursor

_FOLLOWED_AT_ONCE = 5000


class EventView(Model):
    id: str
    verb: str
    actor: Actor
    session: str | None
    at: str
    ticket: str | None = Field(description="Null for settings and project memory")
    handle: str | None
    slug: str | None
    payload: dict[str, Any]

    @classmethod
    def of(cls, event: Event, row: Row | None) -> Self:
        return cls(
            id=event["id"],
            verb=event["verb"],
            actor=Actor.of(event["actor"]),
            session=event.get("session"),
            at=event["at"],
            ticket=row.id if row else None,
            handle=row.handle if row else None,
            slug=row.slug if row else None,
            payload=payload(event),
        )


class Events(Listing):
    entry_fields = ("events",)

    events: list[EventView]
    total: int = Field(description="All events of the tracker, or of the ticket")
    poll_cursor: str
    has_more: bool

    _oldest_first: bool = PrivateAttr(False)
    # In a poll: the cursor before the first event, and after each.
    _cursors: list[Cursor] = PrivateAttr(default_factory=list)

    def cut(self, keep: int) -> Self:
        shorter = super().cut(keep)
        shorter.has_more = True
        if self._cursors:
            shorter.poll_cursor = str(self._cursors[keep])
        elif self._oldest_first:
            shorter.events = self.events[len(self.events) - keep :]
        return shorter

    def shortened(self) -> Self | None:
        """In a poll, the first event without its payload, so that a huge one can't stall it."""
        if not self._cursors:
            return None
        shorter = self.cut(1)
        shorter.events = [self.events[0].model_copy(update={"payload": {}})]
        shorter.elided = ["the payload and any later events left out to fit the budget"]
        return shorter


def _loaded(reader: Reader, keys: list[tuple[str, str]]) -> list[EventView]:
    """Load events by log and id, from the latest commit: an older one may hold redacted text."""
    rows = {row.id: row for row in reader.rows({log_id for log_id, _ in keys})}
    found: dict[tuple[str, str], Event] = {}
    for log_id in {log_id for log_id, _ in keys}:
        events = past.readable_events(reader.view.snapshot, log_id)
        found.update(((log_id, event["id"]), event) for event in events)
    return [EventView.of(found[key], rows.get(key[0])) for key in keys if key in found]


def _scope(reader: Reader, ref: str | None) -> tuple[str | None, int]:
    """The ticket's id and its number of events. Without `ref`, None and the tracker's number."""
    if ref is None:
        return None, reader.index.event_count()
    ticket = reader.find(ref)
    return ticket.id, len(ticket.events)


@reads
def events(
    reader: Reader,
    *,
    ticket: Annotated[str | None, Arg("Only this ticket's", "REF")] = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    newest_first: bool = False,
) -> Events:
    """The newest events, after skipping `offset`. Poll with `poll_cursor` to get later ones."""
    check_page(limit, offset)
    log_id, total = _scope(reader, ticket)
    if log_id:
        chosen = page(reader.view.ticket(log_id).events[::-1], limit, offset)
        keys = [(log_id, event["id"]) for event in chosen]
    else:
        keys = journal.newest(reader, limit, offset)
    found = Events(
        events=_loaded(reader, keys if newest_first else keys[::-1]),
        total=total,
        poll_cursor=str(Cursor(cursors.present(reader))),
        has_more=offset + len(keys) < total,
    )
    found._oldest_first = not newest_first
    return found


@reads
def poll(
    reader: Reader,
    cursor: str | None = None,
    *,
    ticket: str | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Events:
    """The events that the cursor hasn't delivered; without one, all from the beginning."""
    check_page(limit)
    log_id, total = _scope(reader, ticket)
    start = Cursor.parse(reader, cursor) if cursor else Cursor()
    remaining = cursors.beyond(reader, start, log_id)
    news = list(islice(remaining, limit or None))
    has_more = next(remaining, None) is not None
    views = _loaded(reader, [(each.log_id, each.event["id"]) for each in news])
    found = Events(
        events=views,
        total=total,
        poll_cursor=str(news[-1].after if has_more else Cursor(cursors.present(reader))),
        has_more=has_more,
    )
    after = {(each.log_id, each.event["id"]): each.after for each in news}
    found._cursors = [start, *(after[each.ticket or ids.PROJECT, each.id] for each in views)]
    return found


@operation
def follow(
    workspace: Workspace,
    cursor: str | None,
    *,
    ticket: str | None = None,
    fetch_every: float = following.FETCH_EVERY,
) -> Iterator[Events]:
    """Yield the events beyond the cursor as they arrive, for ever, and fetch now and then."""
    ticket = ticket and reads(Reader.resolve)(workspace, ticket)  # A slug may change.

    def fetch() -> None:
        assert workspace.remote
        publishing.fetch(workspace, workspace.remote)

    for _ in following.changes(workspace, fetch, fetch_every):
        has_more = True
        while has_more:
            found = poll(workspace, cursor, ticket=ticket, limit=_FOLLOWED_AT_ONCE)
            cursor, has_more = found.poll_cursor, found.has_more
            if found.events:
                yield found
