"""Finding tickets by words and filters together, or from the first letters that someone types."""

from collections.abc import Sequence
from typing import Unpack

from gitslop.model import ids, lifecycle
from gitslop.model.text import slugs
from gitslop.store.caches.conditions import AT_WORK, IS_CLOSED
from gitslop.tracker.core import past
from gitslop.tracker.core.listing.filters import Filters
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads
from gitslop.tracker.views import search
from gitslop.tracker.views.console import choices

# Each key press reads only the names of the most urgent tickets. Search finds the others.
_NAMES_READ = 3000
_BEGINS = "BETWEEN ?1 AND ?1 || char(0x10FFFF)"

rows = reads(Reader.rows)


@reads
def find(
    present: Reader,
    /,
    text: str | None = None,
    *,
    at: str | None = None,
    ready: bool = False,
    sort: str | None = None,
    limit: int,
    offset: int,
    **filters: Unpack[Filters],
) -> tuple[Sequence[Row], int]:
    """A page of `list`, and the total. With `text`, they are the hits of `search`."""
    with past.reading(present, at) as reader:
        chosen = choices.filtered(reader, filters)
        if ready:
            chosen.ready()
        # The search index knows only the present. In the past, words are looked for in names.
        if text and not at:
            found = search.among(chosen, text, limit, offset, sort)
            return found.results, found.total
        return chosen.named(text).page(limit, offset, sort)


def slugs_beginning(reader: Reader, prefix: str, limit: int) -> list[str]:
    """For a shell's completion. Those of live tickets come first."""
    sql = f"SELECT slug FROM tickets WHERE slug {_BEGINS} ORDER BY state LIMIT ?2"
    return reader.index.column(sql, prefix, limit)


@reads
def suggest(reader: Reader, typed: str, limit: int) -> list[Row]:
    """Tickets for a typed text: an exact match, ids and slugs that begin with it, then names.

    Live tickets come before closed ones, unless the text is a closed one's handle.
    """
    start = slugs.normal(typed)
    if not start:
        return reader.select(f"WHERE {AT_WORK} ORDER BY active_at DESC LIMIT ?", limit)
    found = reader.rows(reader.candidates(typed)[:limit])
    beginnings = [("slug", start)]
    if ids.TICKET_PREFIX.fullmatch(whole := f"t-{start.removeprefix('t-')}"):
        beginnings.insert(0, ("id", whole))
    for column, text in beginnings:
        # The inner query reads only an index, which has the state.
        begun = f"SELECT id, state FROM tickets WHERE {column} {_BEGINS} LIMIT {_NAMES_READ}"
        first = f"SELECT id FROM ({begun}) ORDER BY {IS_CLOSED} LIMIT ?2"
        found += reader.rows(reader.index.column(first, text, limit))
    named = Selection(reader).where(
        f"""t.id IN (SELECT id FROM tickets WHERE {AT_WORK} UNION ALL
        SELECT * FROM (SELECT id FROM tickets ORDER BY state, priority LIMIT {_NAMES_READ}))"""
    )
    for word in typed.split()[:limit]:
        named.named(word)
    found += named.rows(f"t.{IS_CLOSED}, t.priority", limit)
    found.sort(
        key=lambda row: row.state not in lifecycle.LIVE and start not in (row.id, row.handle)
    )
    return list({row.id: row for row in found}.values())[:limit]
